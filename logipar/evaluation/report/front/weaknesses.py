"""The ways to fail that this data and the record of training show, the gravest first."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from logipar.data.alarm_events import EventCounts
from logipar.evaluation.event_measures import SECONDS_PER_HOUR
from logipar.evaluation.independence import group_count
from logipar.evaluation.leakage.findings import widest_leaks
from logipar.evaluation.report.front.outcomes import Outcomes
from logipar.evaluation.report.front.points import Point, listed, percent, quoted
from logipar.evaluation.scorecard import Scorecard
from logipar.model import Model
from logipar.text import counted, duration_text

# Where a figure becomes worth a mention. docs/report.md lists these.
_AUC_OF_GUESSING = 0.5
_GOOD_SHARE = 0.9
_NOTABLY_WORSE = 0.1
_OFTEN_UNKNOWN = 0.05
_ENOUGH_CASES = 30  # 30 right out of 30 still allows one in nine to be wrong
_ENOUGH_GROUPS = 10
_ENOUGH_SECONDS = 24 * SECONDS_PER_HOUR
_FEWEST_MOMENTS_OF_A_GROUP = 10


def measured_weaknesses(scorecard: Scorecard, results: Mapping[str, Any], outcomes: Outcomes) -> list[Point]:
    """`results` is what `Scorecard.results` gives."""
    warnings = [*_no_better_than_guessing(results), *_leaks(scorecard)]
    sentences = [
        *_little_data(scorecard, results, outcomes),
        *_unjudged_alarms(outcomes),
        *_brief_events(scorecard, outcomes),
        *_worst_state(results),
        *_doubted_facts(scorecard),
        *_worst_group(scorecard, outcomes),
        *_untested_states(results),
        *_unknown_facts(scorecard),
        *_new_combinations(results),
        *_unchecked_facts(scorecard),
    ]
    return [*(Point(text, is_warning=True) for text in warnings), *map(Point, sentences)]


def weak_training(model: Model) -> list[Point]:
    split = model.manifest.split
    significance = split.significance if split else None
    if significance is None or not significance.caveat:
        return []
    return [Point(significance.caveat, is_warning=not significance.is_finding)]


def _no_better_than_guessing(results: Mapping[str, Any]) -> Iterator[str]:
    has_several_labels = results["baseline_accuracy"] < 1
    if has_several_labels and results["macro_f1"] <= results["baseline_macro_f1"]:
        yield "It does no better than always giving the commonest state."
        return
    auc_interval = results["intervals"].get("auc")
    if auc_interval and auc_interval[0] <= _AUC_OF_GUESSING:
        yield f"With so few {results['interval_unit']}s, this test cannot tell it from guessing."


def _little_data(scorecard: Scorecard, results: Mapping[str, Any], outcomes: Outcomes) -> Iterator[str]:
    scarce = []
    groups = group_count(outcomes.groups.number[scorecard.label >= 0])
    if groups < _ENOUGH_GROUPS:
        scarce.append(counted(groups, outcomes.groups.unit))
    if outcomes.is_by_event:
        if outcomes.counts.events < _ENOUGH_CASES:
            scarce.append(counted(outcomes.counts.events, "event"))
        if outcomes.counts.seconds < _ENOUGH_SECONDS:
            scarce.append(f"{duration_text(outcomes.counts.seconds)} of labelled time, not a whole day and night")
    else:
        count, state = min((each["moments"], state) for state, each in results["states"].items() if each["moments"])
        if count < _ENOUGH_CASES:
            scarce.append(f"{counted(count, 'moment')} of {quoted(state)}")
    if scarce:
        yield f"The test is small, so a rare failure would not show: {'; '.join(scarce)}."


def _unjudged_alarms(outcomes: Outcomes) -> Iterator[str]:
    if outcomes.counts.unjudged:
        alarms = counted(outcomes.counts.unjudged, "alarm")
        yield f"It also raised {alarms} where there are no labels. Any of those may be false, and none is counted."


def _brief_events(scorecard: Scorecard, outcomes: Outcomes) -> Iterator[str]:
    if not outcomes.is_by_event:
        return
    all_missed = [event for event in outcomes.labelled_events() if not event.is_caught(outcomes.own)]
    for kind in scorecard.kinds:
        quickest = min(kind.alarms, key=lambda alarm: alarm.delay)
        missed = [event for event in all_missed if event.kind is kind]
        brief = sum(np.ptp(scorecard.moments.time[event.moments]) < quickest.delay for event in missed)
        if brief:
            which = f"The alarm {quoted(quickest.name)}" if len(scorecard.alarms_on) > 1 else "The alarm"
            yield (
                f"{which} waits {quickest.delay:g} s. Of {counted(len(missed), 'missed event')}, {brief:,} ended "
                "sooner than that, or the recording did."
            )


def _worst_state(results: Mapping[str, Any]) -> Iterator[str]:
    labelled = {state: each for state, each in results["states"].items() if each["moments"]}
    state = min(labelled, key=lambda state: labelled[state]["recall"])
    worst = labelled[state]
    if worst["recall"] < _GOOD_SHARE:
        mistakes = {answer: count for answer, count in results["confusion"][state].items() if answer != state}
        yield (
            f"The weakest state is {quoted(state)}: it is recognised in {percent(worst['recall'])} of its "
            f"{counted(worst['moments'], 'moment')}, and most often mistaken for "
            f"{quoted(max(mistakes, key=mistakes.__getitem__))}."
        )


def _untested_states(results: Mapping[str, Any]) -> Iterator[str]:
    untested = [state for state, answers in results["confusion"].items() if not any(answers.values())]
    if untested:
        yield f"Not tested, since no moment has that label: {listed(untested)}."


def _worst_group(scorecard: Scorecard, outcomes: Outcomes) -> Iterator[str]:
    """The subject or sequence with the least share of right answers, if it is well below the others."""
    unit = outcomes.groups.unit
    moments = scorecard.moments
    names = moments.subject if unit == "subject" else moments.sequence
    labelled = np.flatnonzero((scorecard.label >= 0) & (names != ""))
    group = outcomes.groups.number[labelled]
    is_right = scorecard.answer[labelled] == scorecard.label[labelled]
    sizes = np.bincount(group)
    candidates = np.flatnonzero(sizes >= _FEWEST_MOMENTS_OF_A_GROUP)
    if len(candidates) < 2:
        return
    accuracy = np.bincount(group, weights=is_right)[candidates] / sizes[candidates]
    is_worst = group == candidates[accuracy.argmin()]
    others = is_right[~is_worst].mean()
    if others - accuracy.min() < _NOTABLY_WORSE:
        return
    name = quoted(names[labelled[is_worst][0]])
    sentence = f"It does worst on {unit} {name}: right in {percent(accuracy.min())} of moments"
    sentence += f", against {percent(others)} for the others."
    if outcomes.is_by_event:
        worst = group[is_worst][0]
        timelines = [each for each in scorecard.timelines if outcomes.groups.number[each[0]] == worst]
        sentence += _alarm_errors(outcomes.events(outcomes.own, timelines))
    yield sentence


def _alarm_errors(counts: EventCounts) -> str:
    missed = counts.events - len(counts.leads)
    if not missed and not counts.false_alarms:
        return ""
    return f" There it has {counted(missed, 'missed event')} and {counted(counts.false_alarms, 'false alarm')}."


def _leaks(scorecard: Scorecard) -> Iterator[str]:
    leakage = scorecard.leakage
    if leakage is None:
        return
    needed = scorecard.rules.needed_facts
    leaking = [fact for fact, found in leakage.facts.items() if found.leaks and fact in needed]
    if leaking:
        example = widest_leaks(scorecard.rules, leakage, leaking)[0]
        yield f"Facts that react to more than their names say: {listed(leaking)}. {example} (0 is no, 1 is yes.)"


def _doubted_facts(scorecard: Scorecard) -> Iterator[str]:
    rules = scorecard.rules
    doubted = [fact for fact in rules.doubts if fact in rules.needed_facts and rules.fact(fact).supplied]
    if doubted:
        yield f"Facts that training could not tie to the meaning of their names: {listed(doubted)}."


def _unknown_facts(scorecard: Scorecard) -> Iterator[str]:
    rules = scorecard.rules
    unknown = np.isnan(scorecard.values).mean(axis=0)
    shares = {fact.name: unknown[index] for index, fact in enumerate(rules.facts) if fact.supplied}
    often = [fact for fact, share in shares.items() if fact in rules.needed_facts and share >= _OFTEN_UNKNOWN]
    often.sort(key=lambda fact: -shares[fact])
    if often:
        yield (
            f"Facts that are often unknown, so that the rules use a default: {listed(often)} "
            f"(up to {percent(shares[often[0]])} of moments)."
        )


def _new_combinations(results: Mapping[str, Any]) -> Iterator[str]:
    if results["cgs"] is not None and results["accuracy"] - results["cgs"] >= _NOTABLY_WORSE:
        yield (
            f"On combinations of facts that training never showed, it is right in {percent(results['cgs'])} of "
            f"{counted(results['novel_moments'], 'moment')}."
        )


def _unchecked_facts(scorecard: Scorecard) -> Iterator[str]:
    if scorecard.leakage is None:
        return
    needed = scorecard.rules.needed_facts
    unchecked = [fact for fact, found in scorecard.leakage.facts.items() if found.is_open and fact in needed]
    if unchecked:
        yield f"This data cannot show whether these facts react only to what their names say: {listed(unchecked)}."
