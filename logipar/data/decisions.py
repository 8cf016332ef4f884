"""The rules' answers at each of a table's moments."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from logipar.data.features.fact_values import fact_values
from logipar.data.tables.moments import Moments
from logipar.data.tables.timelines import timelines
from logipar.decide import Decider, Decision
from logipar.ruleset import Alarm, RuleSet
from logipar.ruleset.alarms import Condition, PersonAlarms, RoomAlarms, Sample
from logipar.ruleset.combined import literal_truth
from logipar.ruleset.parts import NOT_WATCHED, TRUE_ABOVE
from logipar.ruleset.posterior import winners
from logipar.scene import Scene
from logipar.symbolic.queries.possible_states import PossibleStates, possible_states_by_row
from logipar.symbolic.solver.deadline import TIME_LIMIT, Deadline


@dataclass(frozen=True, eq=False)
class Decided:
    """Each array has a row for each moment, about its lead. A moment with no time has no delays to wait out."""

    values: np.ndarray  # (moment, fact)
    state: np.ndarray
    tracked: np.ndarray
    conditions: list[Sequence[Condition]]  # the rules' own alarms that are on, for anyone
    decisions: Sequence[Decision] = field(default=(), repr=False)  # if the moments have people

    @property
    def alarm(self) -> np.ndarray:
        return np.array([bool(conditions) for conditions in self.conditions], dtype=bool)

    def is_on(self, name: str) -> np.ndarray:
        return np.array([any(each.name == name for each in on) for on in self.conditions], dtype=bool)


def decide_table(
    rules: RuleSet,
    moments: Moments,
    supplied: Mapping[str, np.ndarray],
    scenes: Sequence[Scene] = (),
    *,
    possible: PossibleStates | None = None,
) -> Decided:
    """`scenes` are by moment, from a source that tracks people. `possible` saves a search that is done already."""
    values = fact_values(rules, moments, supplied)
    if scenes:
        return _decide_scenes(rules, moments, values, scenes)
    state = winners(rules, values)
    decided = Decided(values, state, state.copy(), _untimed_conditions(rules, moments, values, state))
    recordings = timelines(moments)
    if recordings and rules.enabled_alarms:
        possible = possible or possible_states_by_row(rules, values, Deadline(TIME_LIMIT))
    for recording in recordings:
        _follow_rows(rules, moments, recording.tolist(), possible, decided)
    return decided


def decisions_of(rules: RuleSet, moments: Moments, values: np.ndarray, scenes: Sequence[Scene]) -> list[Decision]:
    """By moment. The column facts come from `values`, as do all facts if there are no `scenes`."""
    taken = [fact.name for fact in rules.facts if fact.column is not None or (fact.supplied and not scenes)]
    rows = values[:, [rules.fact_index[name] for name in taken]].tolist()
    untimed = np.flatnonzero(np.isnan(moments.time))[:, None]
    decisions = {}
    for recording in [*timelines(moments), *untimed]:
        decider = Decider(rules)
        for moment in recording.tolist():
            scene = scenes[moment] if scenes else Scene({})
            scene = replace(scene, facts={**scene.facts, **dict(zip(taken, rows[moment], strict=True))})
            time = float(np.nan_to_num(moments.time[moment]))
            decisions[moment] = decider.decide(time, replace(scene, minute=_minute(moments, moment)))
    return [decisions[moment] for moment in range(len(moments))]


def _decide_scenes(rules: RuleSet, moments: Moments, values: np.ndarray, scenes: Sequence[Scene]) -> Decided:
    decisions = decisions_of(rules, moments, values, scenes)
    conditions: list[Sequence[Condition]] = []
    for decision, time in zip(decisions, moments.time.tolist(), strict=True):
        if math.isnan(time):
            on = [Condition(name, each.id, math.nan) for each in decision.subjects for name in sorted(each.holding)]
        else:
            on = [condition for condition in decision.conditions if condition.name != NOT_WATCHED]
        conditions.append(on)
    leads = [decision.lead for decision in decisions]
    state = np.array([rules.state_index(lead.state) for lead in leads])
    tracked = np.array([rules.state_index(lead.tracked_state) for lead in leads])
    values = np.array([lead.values for lead in leads])
    return Decided(values, state, np.where(np.isnan(moments.time), state, tracked), conditions, decisions)


def _follow_rows(
    rules: RuleSet, moments: Moments, recording: Sequence[int], possible: PossibleStates | None, decided: Decided
) -> None:
    """What a Decider does for one subject, with the windows and the states worked out for all rows at once."""
    person = PersonAlarms(rules)
    room = RoomAlarms(rules) if any(alarm.nobody for alarm in rules.enabled_alarms) else None
    for moment in recording:
        state = int(decided.state[moment])
        open_states = possible.names[moment] if possible else ()
        is_sure = len(open_states) <= 1
        sample = Sample(decided.values[moment], state, {state} if is_sure else set(map(rules.state_index, open_states)))
        time = float(moments.time[moment])
        minute = _minute(moments, moment)
        person.step(time, sample, minute)
        since = person.since
        if room:
            room.step(time, [sample], minute, is_blind=False)
            since = since | room.since
        decided.tracked[moment] = person.tracker.tracked
        decided.conditions[moment] = [Condition(name, None, since[name]) for name in since if name != NOT_WATCHED]


def _untimed_conditions(
    rules: RuleSet, moments: Moments, values: np.ndarray, state: np.ndarray
) -> list[Sequence[Condition]]:
    conditions: list[Sequence[Condition]] = [()] * len(moments)
    for alarm in rules.enabled_alarms:
        for moment in np.flatnonzero(np.isnan(moments.time) & _holds(rules, alarm, values, state)).tolist():
            conditions[moment] = [*conditions[moment], Condition(alarm.name, None, math.nan)]
    return conditions


def _holds(rules: RuleSet, alarm: Alarm, values: np.ndarray, state: np.ndarray) -> np.ndarray:
    is_in_state = np.isin(state, [rules.state_index(name) for name in alarm.state or alarm.nobody])
    holds = is_in_state if alarm.state else ~is_in_state
    for literal in alarm.when:
        holds &= ~(literal_truth(rules, literal, values) <= TRUE_ABOVE)
    return holds


def _minute(moments: Moments, moment: int) -> int | None:
    if moments.minute is None or math.isnan(moments.minute[moment]):
        return None
    return int(moments.minute[moment])
