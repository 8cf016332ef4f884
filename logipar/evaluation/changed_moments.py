"""The moments of a table at which two models give different states or alarms."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from logipar.data.decisions import decide_table
from logipar.data.tables.moments import Moments
from logipar.model import Model
from logipar.model.observation import Observation, observe, read_data
from logipar.ruleset import RuleSet, State


class Answers(NamedTuple):
    """What one model gives at each moment."""

    states: list[State]
    alarms: list[list[str]]  # the names of those that are on, sorted


class Comparison(NamedTuple):
    moments: Moments
    old: Answers
    new: Answers


class ChangedMoment(NamedTuple):
    """A moment whose state differs. `old` and `new` are the states' labels."""

    row: int
    time: float | None
    label: str
    old: str
    new: str


class ChangedAlarm(NamedTuple):
    """A moment at which some alarm is on under one model only. `old` and `new` say whether any is on."""

    row: int
    time: float | None
    label: str
    old: bool
    new: bool
    old_alarms: list[str]
    new_alarms: list[str]


def compare(
    old: Model, new: Model, data: Path, zones: Path | None = None, rotate: Mapping[str, int] | None = None
) -> Comparison:
    """Run both models on a table, for `changed_states` and `changed_alarms`. This is what reads the footage.

    A bare rules file beside a model with fact sources is run on the facts of those sources.
    """
    trained = new if new.manifest.reading else old
    with_all_sources = replace(trained, sources=[*old.sources, *new.sources])  # either model may read zones
    moments = read_data(with_all_sources, data, zones=zones, rotate=rotate)
    of_old = observe(old, moments) if old.sources else None
    of_new = observe(new, moments) if new.sources else None
    return Comparison(
        moments,
        old=_answers(old.rules, moments, of_old or of_new),
        new=_answers(new.rules, moments, of_new or of_old),
    )


def changed_states(comparison: Comparison) -> list[ChangedMoment]:
    moments, old, new = comparison
    changes = []
    for moment, (before, after) in enumerate(zip(old.states, new.states, strict=True)):
        if before.name != after.name:
            changes.append(ChangedMoment(*_row_time_and_label(moments, moment), before.label, after.label))
    return changes


def changed_alarms(comparison: Comparison) -> list[ChangedAlarm]:
    moments, old, new = comparison
    return [
        ChangedAlarm(*_row_time_and_label(moments, moment), bool(before), bool(after), before, after)
        for moment, (before, after) in enumerate(zip(old.alarms, new.alarms, strict=True))
        if before != after
    ]


def _answers(rules: RuleSet, moments: Moments, observed: Observation | None) -> Answers:
    if observed:
        decided = decide_table(rules, moments, observed.supplied, observed.scenes)
    else:
        decided = decide_table(rules, moments, moments.facts)
    alarms = [sorted({condition.name for condition in on}) for on in decided.conditions]
    return Answers([rules.states[index] for index in decided.state], alarms)


def _row_time_and_label(moments: Moments, moment: int) -> tuple[int, float | None, str]:
    time = float(moments.time[moment])
    return int(moments.rows[moment]) + 1, None if np.isnan(time) else time, moments.label[moment]
