"""Everything that `explain` says about one moment."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from logipar import symbolic
from logipar.data.decisions import decide_table
from logipar.data.tables.moments import Moments
from logipar.data.tables.timelines import sequence_numbers
from logipar.errors import InputError, UndecidedError, suggest
from logipar.model import Model
from logipar.model.observation import observe
from logipar.perception.readers import warm_up_seconds
from logipar.progress import log
from logipar.ruleset import RuleSet
from logipar.ruleset.alarms import Condition
from logipar.ruleset.columns import Cell, compared_cell, read_cell, read_cell_for
from logipar.ruleset.constraints import violations
from logipar.ruleset.inputs import Facts, as_facts
from logipar.ruleset.parts import PRIORITIES
from logipar.ruleset.timeline import UNKNOWN_SHARE
from logipar.ruleset.words import describe_alarm
from logipar.ruleset.yes_no import parse_truth
from logipar.symbolic.queries.sentences import label
from logipar.symbolic.solver.deadline import TIME_LIMIT
from logipar.text import number_text, printable

# Allowances, in seconds, for the rounding of times.
_TIME_TOLERANCE = 1e-9
_HISTORY_TOLERANCE = 1e-6

# {fact: {view: share}}
_CameraShares = dict[str, dict[str, float]]


@dataclass(frozen=True, kw_only=True)
class Questions:
    """What is asked beyond why the state was given."""

    target: str | None = None  # the state that a counterfactual must give
    why_not: str | None = None
    what_if: Sequence[str] = ()  # each NAME=VALUE, for a fact or a column
    every: bool = False  # all of the smallest counterfactuals, and not only one
    sensitivity: bool = False
    time_limit: float = TIME_LIMIT


@dataclass
class Explanation:
    """The same explanation twice: `answers` for `--json`, and `paragraphs` to read."""

    answers: dict[str, Any] = field(default_factory=dict)
    paragraphs: list[str] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)  # what is missing, in words

    def add(self, key: str, answer: Any, lines: Sequence[str]) -> None:
        self.answers[key] = answer
        if lines:
            self.paragraphs.append("\n".join(lines))

    def add_undecided(self, key: str, subject: str, error: UndecidedError) -> None:
        """The key is left out of the answers, because None would say that there is proved to be no answer."""
        self.answers["undecided"][key] = str(error)
        self.undecided.append(subject)
        self.paragraphs.append(f"{subject[0].upper()}{subject[1:]}:\n  {error}")


def find_moment(moments: Moments, row: int, time: float | None) -> int:
    """A row's moment. In a segment it is the first, or the last one at or before `time`."""
    if not 1 <= row <= len(moments.table):
        raise InputError(f"{moments.table.name} has no row {row}. Give 1 to {len(moments.table):,}.")
    of_row = _moments_of_row(moments, row - 1)
    if not len(of_row):
        raise InputError(
            f"{moments.table.place(row - 1)} was merged with the segments that overlap it, and they give all its "
            "moments. Choose one of those rows, and the moment with --time."
        )
    if time is None:
        return int(of_row[0])
    times = moments.time[of_row]
    if not times[0] - _TIME_TOLERANCE <= time <= times[-1] + 1 / moments.fps:
        span = "has no time" if np.isnan(times[0]) else f"runs from {times[0]:g} to {times[-1]:g} s"
        raise InputError(f"{moments.table.place(row - 1)} {span}. Change --time, or leave it out.")
    return int(of_row[times <= time + _TIME_TOLERANCE][-1])


def _moments_of_row(moments: Moments, row: int) -> np.ndarray:
    """Where segments were merged, a moment belongs to every row that gives it a cell."""
    is_of_row = moments.rows == row
    for rows in moments.cell_rows.values():
        is_of_row |= rows == row
    return np.flatnonzero(is_of_row & ~moments.is_lead_in)


def explain(model: Model, moments: Moments, moment: int, questions: Questions) -> Explanation:
    scene, cameras, conditions = _observe_moment(model, moments, moment)
    one_moment = moments.take(np.array([moment]))
    empty_columns = [name for name in _used_columns(model.rules) if one_moment.column(name).is_empty[0]]
    explanation = explain_scene(model.rules, scene, cameras, empty_columns, questions)
    if conditions is not None:
        _add_alarms(explanation, model.rules, conditions)
    _warn_of_new_categories(model, questions.what_if)
    time = float(moments.time[moment])
    place = {"row": int(moments.rows[moment]) + 1, "time": None if math.isnan(time) else time}
    explanation.answers = place | explanation.answers
    return explanation


def explain_scene(
    rules: RuleSet, scene: np.ndarray, cameras: _CameraShares, empty_columns: Container[str], questions: Questions
) -> Explanation:
    facts = as_facts(rules, scene)
    trace = symbolic.why(rules, facts, cameras=cameras)
    explanation = Explanation(
        answers={
            "state": trace.state,
            "posterior": rules.posterior(facts),
            "facts": facts,
            "cameras": cameras,
            "doubts": rules.doubts,
            "undecided": {},
        }
    )
    explanation.add("why", trace, [str(trace)])
    _add_empty_columns(explanation, rules, empty_columns)
    _add_broken_constraints(explanation, rules, scene)
    _add_unknowns(explanation, rules, facts, questions.time_limit)
    _add_why_not(explanation, rules, facts, cameras, asked=questions.why_not, runner_up=trace.runner_up)
    _add_counterfactuals(explanation, rules, facts, questions)
    if questions.what_if:
        changes, columns = _parse_what_if(rules, questions.what_if)
        outcome = symbolic.what_if(rules, facts, changes, columns=columns)
        explanation.add("what_if", outcome, [str(outcome)])
    if questions.sensitivity:
        _add_sensitivity(explanation, rules, facts, trace.state)
    return explanation


def _observe_moment(
    model: Model, moments: Moments, moment: int
) -> tuple[np.ndarray, _CameraShares, Sequence[Condition] | None]:
    """The moment's facts, and the alarms that are on if a declared one is enabled.

    Facts need only as much of the timeline as the windows and the fact sources do. An alarm can rest on all of it.
    """
    has_alarms = any(alarm.enabled for alarm in model.rules.alarms)
    now = moments.time[moment]
    timeline = sequence_numbers(moments)
    is_so_far = (timeline == timeline[moment]) & (moments.time <= now)
    start = _earliest_needed(model.rules, moments.time[is_so_far], now) - warm_up_seconds(model.sources)
    is_needed = is_so_far & (has_alarms | (moments.time >= start - _HISTORY_TOLERANCE))
    is_needed[moment] = True  # it may have no time

    needed = moments.take(is_needed)
    observation = observe(model, needed)
    position = int(is_needed[:moment].sum())
    cameras = {}
    for fact, shares in observation.shares.items():
        cameras[fact] = dict(zip(observation.views, shares[position].tolist(), strict=True))
    conditions = None
    if has_alarms:
        conditions = decide_table(model.rules, needed, observation.supplied, observation.scenes).conditions[position]
    return observation.values[position], cameras, conditions


def _earliest_needed(rules: RuleSet, times: np.ndarray, now: float) -> float:
    """A window needs a sample from before its span, to know that the span has passed and which unknowns were brief."""
    needed_from = dict.fromkeys(rules.fact_names, now)
    for fact in reversed(rules.derived_facts):
        start = needed_from[fact.name]
        if fact.seconds is not None:
            start -= (1 + UNKNOWN_SHARE) * fact.seconds + _HISTORY_TOLERANCE
            start = max(times[times <= start], default=start)
        for literal in fact.inputs:
            needed_from[literal.fact] = min(needed_from[literal.fact], start)
    return min(needed_from.values(), default=now)


def _used_columns(rules: RuleSet) -> list[str]:
    return list(dict.fromkeys(fact.column for fact in rules.facts if fact.column and fact.name in rules.needed_facts))


def _add_alarms(explanation: Explanation, rules: RuleSet, conditions: Sequence[Condition]) -> None:
    answers = []
    lines = []
    for name, person, since in sorted(conditions, key=lambda each: PRIORITIES.index(rules.alarm(each.name).priority)):
        alarm = rules.alarm(name)
        start = None if math.isnan(since) else since
        answers.append({"name": name, "priority": alarm.priority, "person": person, "since": start})
        line = f"  {describe_alarm(rules, alarm)}"
        if person is not None:
            line += f" It is about person {person}."
        if start is not None:
            line += f" On since {number_text(start)} s."
        lines.append(line)
    explanation.add("alarms", answers, ["These alarms are on:", *lines] if lines else ["No alarm is on."])


def _add_empty_columns(explanation: Explanation, rules: RuleSet, empty_columns: Container[str]) -> None:
    empty = [name for name in _used_columns(rules) if name in empty_columns]
    remark = "is empty here, so it counts as above no threshold and as none of the categories."
    explanation.add("empty", empty, [f"{printable(name)} {remark}" for name in empty])


def _add_broken_constraints(explanation: Explanation, rules: RuleSet, scene: np.ndarray) -> None:
    is_broken = violations(rules, scene[None], rules.stated_exclusions)[0]
    pairs = [[str(literal) for literal in rules.stated_exclusions[index]] for index in np.flatnonzero(is_broken)]
    explanation.add("broken", pairs, [f"A constraint is broken: both {one} and {other}." for one, other in pairs])


def _add_unknowns(explanation: Explanation, rules: RuleSet, facts: Facts, time_limit: float) -> None:
    try:
        unknowns = symbolic.unknowns(rules, facts, time_limit=time_limit)
    except UndecidedError as error:
        explanation.add_undecided("unknowns", "the states that the unknown facts leave possible", error)
    else:
        explanation.add("unknowns", unknowns, [str(unknowns)] if unknowns.facts else [])


def _add_why_not(
    explanation: Explanation, rules: RuleSet, facts: Facts, cameras: _CameraShares, *, asked: str | None, runner_up: str
) -> None:
    rival = asked or runner_up
    stopped = symbolic.why_not(rules, facts, rival, cameras=cameras)
    lines = []
    if stopped or asked:
        reasons = [f"  {rule}" for rule in stopped] or ["  No rule that favours it was stopped."]
        lines = [f"Why not {label(rules, rival)}?", *reasons]
    explanation.add("why_not", stopped, lines)


def _add_counterfactuals(explanation: Explanation, rules: RuleSet, facts: Facts, questions: Questions) -> None:
    target = questions.target
    aim = "alter the state" if target is None else f"give {label(rules, target)}"
    try:
        if questions.every:
            found = symbolic.counterfactuals(rules, facts, target=target, time_limit=questions.time_limit)
            explanation.answers["counterfactuals"] = found
        else:
            one = symbolic.counterfactual(rules, facts, target=target, time_limit=questions.time_limit)
            found = [one] if one else []
    except UndecidedError as error:
        explanation.add_undecided("counterfactual", f"the fewest changes that {aim}", error)
        return
    lines = [f"  {counterfactual}" for counterfactual in found] or ["  There are none: this is proved."]
    explanation.add("counterfactual", found[0] if found else None, [f"The fewest changes that {aim}:", *lines])


def _add_sensitivity(explanation: Explanation, rules: RuleSet, facts: Facts, state: str) -> None:
    slopes = symbolic.sensitivity(rules, facts)
    steepest_first = sorted(slopes[state].items(), key=lambda pair: -abs(pair[1]))
    heading = f"The slope of the probability of {label(rules, state)} in each fact:"
    lines = [f"  {slope:+.3f}  {fact}" for fact, slope in steepest_first]
    explanation.add("sensitivity", slopes, [heading, *lines])


def _warn_of_new_categories(model: Model, settings: Sequence[str]) -> None:
    """A mistyped category in a question gets the warning that it would get in a table."""
    reading = model.manifest.reading
    _, cells = _parse_what_if(model.rules, settings)
    for column, cell in cells.items():
        facts = model.rules.columns[column]
        known = {compared_cell(facts, each) for each in reading.categories.get(column, [])} if reading else set()
        if known and cell is not None and compared_cell(facts, cell) not in known:
            log.warning(
                "--what-if gives column %r the cell %r, which training never saw. It equals none of the categories.",
                column,
                cell,
            )


def _parse_what_if(rules: RuleSet, settings: Sequence[str]) -> tuple[dict[str, Any], dict[str, Cell]]:
    """The new values of facts, and the new cells of columns."""
    changes = {}
    columns = {}
    for setting in settings:
        name, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InputError(f"--what-if {setting!r} has no value. Write NAME=VALUE, as in caregiver=1.")
        if name in rules.columns:
            columns[name] = read_cell_for(rules.columns[name], value)
        elif name in rules.fact_index:
            changes[name] = _parse_fact_value(value)
        else:
            mend = suggest(name, [*rules.columns, *rules.fact_names])
            raise InputError(f"--what-if: {name!r} is no fact or column. {mend}")
    return changes, columns


def _parse_fact_value(text: str) -> Cell:
    """A number, or None for unknown. Other text is passed on, for `what_if` to refuse."""
    truth = parse_truth(text)
    if truth is None:
        return read_cell(text)
    return None if math.isnan(truth) else truth
