"""Every measure that `evaluate` gives, with intervals. docs/measures.md defines them."""

from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from logipar.data.alarm_events import EventCounts, Kind, count_events, event_kinds, scored_alarms
from logipar.data.features.combinations import combinations
from logipar.data.features.fact_quality import calibration_error, fact_quality
from logipar.data.tables.moments import Moments
from logipar.data.tables.splits import Groups, groups_of
from logipar.data.tables.timelines import timelines
from logipar.errors import InputError
from logipar.evaluation.bootstrap import Resampler, percentile_intervals
from logipar.evaluation.counterfactual_validity import counterfactual_validity
from logipar.evaluation.event_measures import event_measures, exact_intervals
from logipar.evaluation.labelled_moments import LabelledMoments
from logipar.evaluation.leakage import check_leakage
from logipar.evaluation.leakage.findings import Leakage
from logipar.evaluation.measures import measure
from logipar.evaluation.metrics import SCIKIT_LEARN, Metrics
from logipar.evaluation.quick_metrics import QUICK
from logipar.model import Model
from logipar.model.manifest import Split
from logipar.perception.readers import facts_of
from logipar.ruleset.alarms import Condition
from logipar.ruleset.posterior import scores, softmax

_DEFAULT_TOP_K = 2

# Measures by their keys in `--json`. One that does not apply is None.
Numbers = dict[str, float | None]


class Scorecard:
    """A model's answers on some moments, of which at least one is labelled. Each array has a row for each moment."""

    def __init__(self, model: Model, labelled: LabelledMoments, *, top_k: int | None = None) -> None:
        rules = model.rules
        self.rules = rules
        self.moments = labelled.moments
        self.top_k = _checked_top_k(top_k, len(rules.states))
        self._decided = labelled.decided(rules)
        self.values = self._decided.values
        self.label = labelled.labels(rules)
        score = scores(rules, self.values)
        self.probability = softmax(score)
        self.answer = score.argmax(axis=1)
        self.timelines = timelines(self.moments)
        self.tracked = self._decided.tracked
        self.alarms_on = {alarm.name: self._decided.is_on(alarm.name) for alarm in rules.enabled_alarms}
        self.kinds = event_kinds(rules)
        sources = () if labelled.facts_are_the_tables else model.sources
        self.source_facts = [name for name in facts_of(sources) if name in rules.fact_index]

        rank = np.argsort(np.argsort(-score, axis=1, kind="stable"), axis=1)
        self._is_in_top_k = rank < self.top_k  # (moment, state)
        self._is_alarm_state = rules.is_alarm_state
        self._labelled_moments = np.flatnonzero(self.label >= 0)
        self._labelled_facts = [name for name in self.source_facts if name in self.moments.facts]
        self._combination, self._is_novel = _novel_combinations(self.moments, model.manifest.split)

    def results(self) -> dict[str, Any]:
        """What `evaluate --json` prints."""
        groups = groups_of(self.moments)
        return {
            **asdict(measure(self.rules, self.values, self.label)),
            **self.numbers(),
            "k": self.top_k,
            "cf_validity": counterfactual_validity(self.rules, self.values),
            "novel_moments": int(self._is_novel[self._labelled_moments].sum()),
            "facts": self.fact_numbers(),
            "alarms": self._alarms(),
            "by_alarm": self._numbers_by_alarm(),
            "doubts": self.rules.doubts,
            "leakage": asdict(self.leakage) if self.leakage else None,
            "interval_unit": groups.unit,
            "intervals": self._resampled_intervals(groups) | self._exact_intervals(),
        }

    def numbers(self) -> Numbers:
        """The measures over moments and over events, without intervals."""
        by_moment = self._moment_measures(self._labelled_moments, SCIKIT_LEARN)
        by_event = event_measures([self._count_events(self.timelines)])
        if not self._has_events:
            by_event = dict.fromkeys(by_event)
        return by_moment | by_event

    def fact_numbers(self) -> dict[str, dict[str, Any]]:
        """The quality of each of the sources' facts that the table labels."""
        found = {}
        for name in self._labelled_facts:
            index = self.rules.fact_index[name]
            quality = fact_quality(self.values[:, index], self.moments.facts[name], self.rules.priors[index])
            if quality:
                found[name] = quality._asdict() | {"doubt": self.rules.doubts.get(name)}
        return found

    @cached_property
    def leakage(self) -> Leakage | None:
        """None if no fact source was read: a table's facts are their own labels."""
        readings = {name: self.values[:, self.rules.fact_index[name]] for name in self.source_facts}
        return check_leakage(self.rules, self.moments, readings) if readings else None

    @property
    def _has_events(self) -> bool:
        return bool(self.timelines) and bool(self._is_alarm_state.any())

    def _moment_measures(self, chosen: np.ndarray, metrics: Metrics) -> Numbers:
        """The measures over some labelled moments, which may repeat."""
        label = self.label[chosen]
        answer = self.answer[chosen]
        probability = self.probability[chosen]
        is_right = label == answer
        is_novel = self._is_novel[chosen]
        return {
            "accuracy": _mean(is_right),
            "macro_f1": metrics.macro_f1(label, answer),
            **_ranking_measures(label, probability, self._is_in_top_k[chosen], metrics),
            "false_alarm_rate": self._false_alarm_rate(label, answer),
            "calibration_error": calibration_error(probability.max(axis=1), is_right),
            "fact_accuracy": self._fact_accuracy(chosen),
            "cgs": _mean(is_right[is_novel]),
            "npr": _share_mostly_right(self._combination[chosen[is_novel]], is_right[is_novel]),
            "tracked_macro_f1": metrics.macro_f1(label, self.tracked[chosen]) if self.timelines else None,
        }

    def _false_alarm_rate(self, label: np.ndarray, answer: np.ndarray) -> float | None:
        if not self._is_alarm_state.any():
            return None
        has_alarm_label = self._is_alarm_state[label]
        return _mean(self._is_alarm_state[answer[~has_alarm_label]])

    def _fact_accuracy(self, chosen: np.ndarray) -> float | None:
        if not self._labelled_facts:
            return None
        columns = [self.rules.fact_index[name] for name in self._labelled_facts]
        values = self.values[:, columns][chosen]
        confidence = np.where(np.isnan(values), self.rules.priors[columns], values)
        truth = np.column_stack([self.moments.facts[name][chosen] for name in self._labelled_facts])
        is_right = (confidence > 0.5) == (truth > 0.5)
        return _mean(is_right[~np.isnan(truth)])

    def _alarms(self) -> list[dict[str, Any]]:
        """Each alarm that was raised. One that is still on when its sequence stops has no end."""
        alarms = []
        for timeline in self.timelines:
            on: dict[Condition, dict[str, Any]] = {}
            for moment in timeline.tolist():
                conditions = self._decided.conditions[moment]
                for condition in on.keys() - conditions:
                    on.pop(condition)["end"] = float(self.moments.time[moment])
                for condition in conditions:
                    if condition not in on:
                        on[condition] = self._alarm_beginning(condition, moment)
                        alarms.append(on[condition])
        return alarms

    def _alarm_beginning(self, condition: Condition, moment: int) -> dict[str, Any]:
        alarm = self.rules.alarm(condition.name)
        state = self.rules.state_names[self.answer[moment]]
        return {
            "sequence": self.moments.sequence[moment],
            "name": alarm.name,
            "priority": alarm.priority,
            "person": condition.person,
            "state": state if state in alarm.state or alarm.nobody else alarm.state[0],
            "start": float(self.moments.time[moment]),
            "end": None,
        }

    def _count_events(self, timelines: list[np.ndarray]) -> EventCounts:
        return count_events(self.kinds, self.moments.time, self.label, self.alarms_on, timelines)

    def _numbers_by_alarm(self) -> dict[str, dict[str, Any]]:
        """The measures over events, for each alarm alone."""
        found = {}
        for alarm in scored_alarms(self.rules) if self._has_events else ():
            kind = Kind.of(self.rules, [alarm])
            counts = count_events([kind], self.moments.time, self.label, self.alarms_on, self.timelines)
            numbers = event_measures([counts])
            found[alarm.name] = {"priority": alarm.priority, **numbers, "intervals": exact_intervals(counts)}
        return found

    def _exact_intervals(self) -> dict[str, list[float]]:
        return exact_intervals(self._count_events(self.timelines)) if self._has_events else {}

    def _resampled_intervals(self, groups: Groups) -> dict[str, list[float]]:
        resampler = Resampler(self._labelled_moments, groups.number[self._labelled_moments])
        if len(resampler.groups) < 2:
            return {}
        event_counts = self._event_counts_by_group(groups, resampler.groups)
        resamples = []
        for drawn, chosen in resampler.resamples():
            numbers = self._moment_measures(chosen, QUICK)
            if event_counts:
                by_event = event_measures([event_counts[group] for group in drawn])
                numbers["lead_time"] = by_event["lead_time"]
            resamples.append(numbers)
        intervals = percentile_intervals(resamples, len(resampler.groups))
        for key in intervals.keys() - {"lead_time"}:  # all the others are shares
            intervals[key] = np.clip(intervals[key], 0, 1).tolist()
        return intervals

    def _event_counts_by_group(self, groups: Groups, wanted: np.ndarray) -> list[EventCounts]:
        """The counts of each `wanted` group. There are none if groups are rows, which hold no whole timeline."""
        if groups.unit == "row" or not self._has_events:
            return []
        timelines_by_group: dict[int, list[np.ndarray]] = {}
        for timeline in self.timelines:
            timelines_by_group.setdefault(groups.number[timeline[0]], []).append(timeline)
        return [self._count_events(timelines_by_group.get(group, [])) for group in wanted]


def _checked_top_k(top_k: int | None, state_count: int) -> int:
    if top_k is None:
        top_k = min(_DEFAULT_TOP_K, state_count - 1)
    if not 1 <= top_k <= state_count:
        raise InputError(f"--top-k is {top_k}. Give 1 to {state_count}.")
    return top_k


def _novel_combinations(moments: Moments, split: Split | None) -> tuple[np.ndarray, np.ndarray]:
    """Each moment's combination of fact labels, and whether it is one that training never met."""
    facts = split.facts if split else []
    trained = split.combinations.split() if split else []
    combination = combinations(moments, facts)
    return combination, (combination != "") & ~np.isin(combination, trained)


def _ranking_measures(label: np.ndarray, probability: np.ndarray, is_in_top_k: np.ndarray, metrics: Metrics) -> Numbers:
    """The measures that set each labelled state against the rest, averaged over those states."""
    aucs = []
    average_precisions = []
    recalls = []
    precisions = []
    for state in np.unique(label):
        is_state = label == state
        auc = metrics.auc(probability[:, state], is_state)
        if auc is not None:
            aucs.append(auc)
        average_precisions.append(metrics.average_precision(probability[:, state], is_state))
        is_offered = is_in_top_k[:, state]
        hits = np.count_nonzero(is_state & is_offered)
        recalls.append(hits / np.count_nonzero(is_state))
        precisions.append(hits / np.count_nonzero(is_offered) if hits else 0.0)
    return {
        "auc": _mean(aucs),
        "map": _mean(average_precisions),
        "mr_at_k": _mean(recalls),
        "mp_at_k": _mean(precisions),
    }


def _share_mostly_right(combination: np.ndarray, is_right: np.ndarray) -> float | None:
    """The share of the distinct combinations that are answered rightly more often than not."""
    _, number, count = np.unique(combination, return_inverse=True, return_counts=True)
    return _mean(np.bincount(number, weights=is_right) > count / 2)


def _mean(values: ArrayLike) -> float | None:
    array = np.asarray(values)
    return float(array.mean()) if array.size else None
