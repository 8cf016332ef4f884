"""RuleSet, the one object that prediction, explanation, export and proof all use."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, overload

import numpy as np

from logipar.errors import InputError, at
from logipar.files import model_path, own_file, protect_model, read_text, require_readable, write_text
from logipar.ruleset import document
from logipar.ruleset.base import RuleSetBase
from logipar.ruleset.columns import column_truths
from logipar.ruleset.inputs import Facts, as_rows, as_scene, shaped_like
from logipar.ruleset.parts import Literal, Tracking
from logipar.ruleset.posterior import scores, softmax, winners
from logipar.ruleset.validation import check_rule_set
from logipar.ruleset.words import describe_rules


@dataclass(frozen=True, kw_only=True)
class RuleSet(RuleSetBase):
    """States, facts, weighted rules and constraints. It is immutable: edit it with `dataclasses.replace`."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "states", tuple(self.states))
        object.__setattr__(self, "facts", tuple(self.facts))
        object.__setattr__(self, "rules", tuple(self.rules))
        object.__setattr__(self, "alarms", tuple(self.alarms))
        object.__setattr__(self, "at_most_one", tuple(tuple(group) for group in self.at_most_one))
        object.__setattr__(self, "implies", tuple(tuple(map(Literal.parse, pair)) for pair in self.implies))
        check_rule_set(self)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "RuleSet":
        """Read a rules file, or the rules.toml in a model's folder or in "starter"."""
        file = model_path(path)
        if file.is_dir():
            protect_model(file)
            file = own_file(file, "rules.toml")
        text = read_text(file)
        with at(file):
            return cls(**document.parse(text), source=text)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a rules file, with the comments of the file that these rules were loaded from."""
        file = Path(path)
        text = self._as_toml()
        require_readable(file, text)
        write_text(file, text)

    def _as_toml(self) -> str:
        is_unedited = bool(self.source) and RuleSet(**document.parse(self.source)) == self
        if is_unedited and document.states_its_format(self.source):
            return self.source
        # Imported here so that reading rules does not pay for importing tomlkit.
        from logipar.ruleset.rewrite import rewrite

        return rewrite(self.source, document.unparse_for_saving(self))

    @overload
    def posterior(self, facts: Facts) -> dict[str, float]: ...
    @overload
    def posterior(self, facts: np.ndarray) -> np.ndarray: ...
    def posterior(self, facts: Any) -> dict[str, float] | np.ndarray:
        """The probability of each state.

        {fact: confidence or None} gives {state: probability}. A (row, fact) array, with NaN for unknown, gives a
        (row, state) array.
        """
        probability = softmax(scores(self, as_rows(self, facts)))
        return shaped_like(self, facts, probability)

    def classify(self, facts: Facts) -> str:
        """The state with the highest score. A tie goes to the one listed first."""
        scene = as_scene(self, facts)
        winner = winners(self, scene[None])[0]
        return self.state_names[winner]

    def record_facts(self, record: Mapping[str, object]) -> dict[str, float]:
        """The column facts of one raw record, {column: cell}. Other columns are ignored."""
        values = {}
        for column, facts in self.columns.items():
            if column in record:
                truths = column_truths(facts, [record[column]])[0]
                for fact, is_true in zip(facts, truths, strict=True):
                    values[fact.name] = float(is_true)
            elif any(fact.name in self.input_facts for fact in facts):
                raise InputError(f"The record has no column {column!r}. Give None for an empty cell.")
        return {name: values[name] for name in self.fact_names if name in values}

    def __str__(self) -> str:
        return describe_rules(self)

    @cached_property
    def fingerprint(self) -> str:
        """The SHA-256 of the content. Comments and layout do not count."""
        content = json.dumps(document.unparse(self))
        return hashlib.sha256(content.encode()).hexdigest()

    @cached_property
    def has_stated_tracking(self) -> bool:
        """Whether the tracking is stated: by a value other than the default, or by a [tracking] table of zeros."""
        return self.tracking != Tracking() or document.stated_tracking(self.source) is not None
