"""Refutations as moments tables, for `verify --counterexamples`."""

from pathlib import Path

import numpy as np
import pandas as pd

from logipar.data.features.fact_values import fact_values
from logipar.data.tables.csv_text import csv_text, is_formula
from logipar.data.tables.moments import read_moments
from logipar.data.tables.timelines import timelines
from logipar.errors import InputError
from logipar.evaluation.verification import Verification
from logipar.files import write_text
from logipar.model.parts import ModelParts
from logipar.progress import log

# A spreadsheet takes what follows it for text, and `predict` strips it. An apostrophe would change the cell's value.
_NO_BREAK_SPACE = "\xa0"


def write_counterexamples(model: ModelParts, verification: Verification, folder: Path) -> None:
    for name in [*verification.proofs, *verification.undecided]:
        proof = verification.proofs.get(name)
        file = folder / f"{name}.csv"
        if proof is not None and proof.timeline is not None:
            table = pd.DataFrame(proof.timeline, dtype=object)
            write_text(file, csv_text(table.rename(columns=_as_text).map(_as_text)))
            if _is_read_as_meant(model, file, table):
                log.info("`logipar predict` shows the failure of %s on the last row of %s.", name, file)
            else:
                log.warning(
                    "%s has the timeline that refutes %s, but `predict` reads it otherwise. The rules may read a "
                    "column with a reserved name, such as `subject`, or text that looks like a number.",
                    file,
                    name,
                )
        elif file.exists():
            log.warning("%s is left from an earlier run, and does not refute %s now.", file, name)
        elif proof is not None and proof.counterexample is not None:
            log.warning("%s is not written: a table cannot hold its soft scene. --json gives the facts.", file)


def _as_text(cell: object) -> object:
    return f"{_NO_BREAK_SPACE}{cell}" if is_formula(cell) else cell


def _is_read_as_meant(model: ModelParts, file: Path, table: pd.DataFrame) -> bool:
    """Whether the file gives the model one timeline, with the same facts as the table."""
    rules = model.rules
    reading = model.manifest.reading
    try:
        meant = read_moments(table, usual_features=list(rules.columns))
        found = read_moments(file, usual_features=reading.features if reading else ())
        meant_values = fact_values(rules, meant, meant.facts)
        found_values = fact_values(rules, found, found.facts)
    except InputError:
        return False
    return len(timelines(found)) <= 1 and np.array_equal(meant_values, found_values, equal_nan=True)
