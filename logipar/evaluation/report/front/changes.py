"""What changed since the previous version: in the model, and in its answers on this data."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from logipar.data.alarm_events import scored_alarms
from logipar.data.decisions import Decided
from logipar.data.tables.labels import find_state
from logipar.errors import InputError, UndecidedError
from logipar.evaluation.labelled_moments import LabelledMoments
from logipar.evaluation.perception_changes import perception_changes
from logipar.evaluation.report.front.outcomes import Answers, Outcomes
from logipar.evaluation.report.front.points import Point, listed, quoted, short
from logipar.evaluation.report.front.provenance import FINGERPRINT_DIGITS, trained_count
from logipar.evaluation.scorecard import Scorecard
from logipar.model import Model
from logipar.ruleset import Alarm, RuleSet
from logipar.symbolic.queries.alarm_changes import alarm_changes, has_alarm
from logipar.symbolic.queries.difference import Difference, diff_with_perception
from logipar.symbolic.queries.proofs.proof import describe_claim
from logipar.symbolic.queries.properties import Property
from logipar.symbolic.solver.deadline import Deadline
from logipar.text import counted

_LONGEST_REASON = 200


class Previous(NamedTuple):
    name: str
    model: Model
    properties: Sequence[Property] = ()


class Changes(NamedTuple):
    points: list[Point]
    difference: Difference | None = None
    answers: Answers | None = None  # the previous version's, if it can run on this data


NO_PREVIOUS = Changes([Point("No previous version was given, so nothing is compared.")])


def changes_since(
    previous: Previous,
    model: Model,
    labelled: LabelledMoments,
    scorecard: Scorecard,
    *,
    properties: Sequence[Property],
    time_limit: float,
) -> Changes:
    old = previous.model
    # As in `diff`, a bare rules file stands for an edit of the other side's rules.
    is_bare = any(not each.sources and each.manifest.reading is None for each in (old, model))
    in_perception = [] if is_bare else perception_changes(old, model)
    difference = diff_with_perception(old.rules, model.rules, in_perception, time_limit=time_limit)
    heading = f"Since {short(previous.name)} ({old.rules.fingerprint[:FINGERPRINT_DIGITS]})"
    proved = _proved(difference, old.rules, model.rules)
    if in_perception and _alarm_alike_on_the_same_facts(old.rules, model.rules, time_limit):
        proved = "The same facts are proved to give the same alarms, but the facts themselves may differ."
    points = [Point(f"{heading}: {_edits(difference, in_perception)}. {proved}")]
    points += _dropped_properties(previous, properties)
    reads_for_itself = bool(old.sources) and (bool(in_perception) or not model.sources)
    try:
        read = LabelledMoments.observed_by(old, labelled.moments) if reads_for_itself else labelled
        answers = _answers(old.rules, read.decided(old.rules), scorecard)
    except InputError as error:
        reason = short(str(error), _LONGEST_REASON)
        return Changes([*points, Point(f"It could not be scored on this data. {reason}", is_warning=True)], difference)
    points.append(_effect(answers, scorecard))
    points += _states_it_lacks(old.rules, scorecard)
    trained = trained_count(old, labelled.moments.take(scorecard.label >= 0))
    if trained:
        text = f"The previous version may have been trained on {counted(trained, 'moment')} here, which flatters it."
        points.append(Point(text))
    return Changes(points, difference, answers)


def _edits(difference: Difference, in_perception: list[str]) -> str:
    by_kind = {"added": difference.added, "removed": difference.removed, "reweighted": difference.reweighted}
    edits = [f"{counted(len(names), 'rule')} {kind}" for kind, names in by_kind.items() if names]
    others = len(difference.other) - len(in_perception)
    if others:
        edits.append(f"{counted(others, 'change')} to states, facts, names or timing")
    if in_perception:
        edits.append("the pictures are read differently")
    return ", ".join(edits) or "no change"


def _proved(difference: Difference, old: RuleSet, new: RuleSet) -> str:
    if has_alarm(old) or has_alarm(new):
        if difference.alarms_alike is None:
            return "Whether the alarms can differ is undecided."
        return "The alarms are proved to be the same." if difference.alarms_alike else "The alarms can differ."
    if difference.alike is None:
        return "Whether the states can differ is undecided."
    return "The same true or false facts give the same state." if difference.alike else "The states can differ."


def _alarm_alike_on_the_same_facts(old: RuleSet, new: RuleSet, time_limit: float) -> bool:
    try:
        return has_alarm(new) and not alarm_changes(old, new, Deadline(time_limit))
    except UndecidedError:
        return False


def _dropped_properties(previous: Previous, kept: Sequence[Property]) -> Iterator[Point]:
    """One is given in words, which is all that the page has room for."""
    dropped = [claim for claim in previous.properties if claim not in kept]
    if not dropped:
        return
    first = min(dropped, key=lambda claim: claim.seconds is None)  # a promise about the alarm matters most
    words = _in_words(previous.model.rules, first)
    others = [claim.name for claim in dropped if claim is not first]
    text = f"This earlier promise is now gone or altered: {words}."
    if others:
        text += f" The same goes for {listed(others)}."
    yield Point(text, is_warning=True)


def _in_words(rules: RuleSet, claim: Property) -> str:
    try:
        claim.premises_in(rules)
        claim.named_states(rules)
    except InputError:  # it names something that the rules lack
        return quoted(claim.name)
    return short(describe_claim(rules, claim), _LONGEST_REASON)


def _states_it_lacks(old: RuleSet, scorecard: Scorecard) -> Iterator[Point]:
    labelled = scorecard.label[scorecard.label >= 0]
    lacking = np.setdiff1d(labelled, _positions_among(scorecard.rules, old))
    if len(lacking):
        labels = [scorecard.rules.states[state].label for state in lacking]
        yield Point(f"The previous version counts as wrong on the states that it lacks: {listed(labels)}.")


def _answers(old: RuleSet, decided: Decided, scorecard: Scorecard) -> Answers:
    alarms_on = {}
    for alarm in scored_alarms(scorecard.rules):
        alarms_on[alarm.name] = np.zeros(len(decided.state), dtype=bool)
        for earlier in _forerunners(alarm, scorecard.rules, old):
            alarms_on[alarm.name] |= decided.is_on(earlier.name)
    return Answers(_positions_among(scorecard.rules, old)[decided.state], alarms_on)


def _forerunners(alarm: Alarm, new: RuleSet, old: RuleSet) -> list[Alarm]:
    """The old alarms that did this one's job: its namesake, and any that is gone and was about one of its states."""
    if len(old.all_alarms) == len(new.all_alarms) == 1 and not (old.alarms or new.alarms):
        return scored_alarms(old)  # its state may have been renamed
    positions = _positions_among(new, old)
    states = set(map(new.state_index, alarm.state))
    kept = {each.name for each in scored_alarms(new)}
    return [
        each
        for each in scored_alarms(old)
        if each.name == alarm.name
        or (each.name not in kept and any(positions[old.state_index(name)] in states for name in each.state))
    ]


def _positions_among(new: RuleSet, old: RuleSet) -> np.ndarray:
    """Where each of the old states stands among the new ones, by label or else by name. -1 if it is gone."""
    positions = []
    for state in old.states:
        matches = [find_state(new.states, spelling) for spelling in (state.label, state.name)]
        positions.append(next((match for match in matches if match is not None), -1))
    return np.array(positions)


def _effect(old: Answers, scorecard: Scorecard) -> Point:
    is_labelled = scorecard.label >= 0
    was_right = is_labelled & (old.state == scorecard.label)
    is_right = scorecard.answer == scorecard.label
    mended = counted(int((is_right & ~was_right).sum()), "moment")
    text = f"On this data {mended} became right, and {np.count_nonzero(was_right & ~is_right):,} wrong."
    outcomes = Outcomes(scorecard)
    events = outcomes.labelled_events()
    if not events:
        return Point(text)
    was_caught = np.array([event.is_caught(old) for event in events])
    is_caught = np.array([event.is_caught(outcomes.own) for event in events])
    lost = int((was_caught & ~is_caught).sum())
    gained = int((is_caught & ~was_caught).sum())
    noun = "Events" if outcomes.is_by_event else "Alarm cases"
    return Point(
        f"{text} {noun} caught before and missed now: {lost:,}. Newly caught: {gained:,}.", is_warning=lost > 0
    )
