"""What every `import` of annotations does once they are read: write the table, and say what was taken as what."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from logipar.cli import options, output
from logipar.cli.text_tables import aligned
from logipar.data.tables.csv_text import csv_text
from logipar.errors import InputError, at
from logipar.progress import log
from logipar.text import counted

if TYPE_CHECKING:
    from logipar.data.importers.annotations.marks import Recording
    from logipar.data.importers.annotations.meanings import Meanings

_BEFORE_FORMULA_SIGN = r"^(?=[=+@-])"
_ROLE_WORDS = {"state": "state", "fact": "fact", "ignore": "left out"}
_TRUTH_WORDS = {1.0: "", 0.0: " (false)"}
_MAX_LEFT_OUT_SHOWN = 5  # for each tier, as free text has any number of labels


class Choices(NamedTuple):
    """The flags that say what labels mean."""

    state: list[str] | None = None
    fact: list[str] | None = None
    ignore: list[str] | None = None
    rename: list[str] | None = None
    otherwise: str | None = None
    unmarked_unknown: bool = False
    skip_conflicts: bool = False


def write_table(table: Any, out: Path) -> None:
    for view in [column for column in table if column.startswith("view:")]:
        # `csv_text` would put an apostrophe before a path that looks like a formula, and so break it.
        table[view] = table[view].str.replace(_BEFORE_FORMULA_SIGN, "./", regex=True)
    output.emit(csv_text(table), out)


def write_recordings(file: Path, recordings: list["Recording"], out: Path, choices: Choices) -> None:
    from logipar.data.importers.annotations.meanings import Wishes, decide_meanings
    from logipar.data.importers.annotations.moments import Gaps, moments_table

    if not any(recording.marks for recording in recordings):
        raise InputError(f"{file} holds no label. Annotate some footage, and save or export it again.")
    renamed = options.named_values("--rename", choices.rename or [])
    wishes = Wishes(choices.state or (), choices.fact or (), choices.ignore or (), renamed)
    with at(file):
        meanings = decide_meanings(recordings, wishes)
    print(_account(recordings, meanings), flush=True)
    if all(meaning.role == "ignore" for meaning in meanings.values()):
        raise InputError(f"{file}: no label is left to import. Name some with --state or --fact.")
    gaps = Gaps(choices.otherwise or "", choices.unmarked_unknown, choices.skip_conflicts)
    table = moments_table(recordings, meanings, gaps, out.parent)
    write_table(table, out)

    if any(meaning.role == "fact" for meaning in meanings.values()) and not choices.unmarked_unknown:
        log.info("A fact is false where it is not marked, unless it is ever marked as false. See --unmarked-unknown.")
    if len(set(table.get("label", ())) - {""}) < 2:
        log.warning("There are fewer than two states. See --state and --otherwise.")
    log.info("%s has %s of %s.", out, counted(len(table), "row"), counted(len(recordings), "recording"))


def _account(recordings: list["Recording"], meanings: "Meanings") -> str:
    counts = Counter((mark.tier, mark.label) for recording in recordings for mark in recording.marks)
    left_out: Counter[str] = Counter()
    rows = []
    for role, word in _ROLE_WORDS.items():
        for (tier, label), meaning in meanings.items():
            if meaning.role != role:
                continue
            left_out[tier.name] += role == "ignore"
            if left_out[tier.name] <= _MAX_LEFT_OUT_SHOWN:
                name = "" if role == "ignore" else meaning.name
                truth = _TRUTH_WORDS.get(meaning.truth, " (unknown)") if role == "fact" else ""
                rows.append((tier.name, label, word, name + truth, counts[tier, label]))
    return aligned(("Tier", "Label", "Taken as", "Name", "Marks"), rows, left=4)
