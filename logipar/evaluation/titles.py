"""What the measures are called, in the terminal and in the report.

`results` is what `Scorecard.results` gives.
"""

from collections.abc import Mapping
from typing import Any

from logipar.evaluation.event_measures import EXACT_RATES, SECONDS_PER_HOUR
from logipar.text import duration_text

_TITLES = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro-F1",
    "tracked_macro_f1": "Macro-F1 of the tracked state",
    "auc": "AUC",
    "map": "mAP",
    "mr_at_k": "mR@{k}",
    "mp_at_k": "mP@{k}",
    "calibration_error": "Calibration error",
    "false_alarm_rate": "False-alarm rate",
    "cf_validity": "CF@val",
    "fact_accuracy": "Fact accuracy",
    "cgs": "CGS (moments of unseen combinations: {novel_moments:,})",
    "npr": "NPR",
    "event_recall": "Events caught ({events_caught} of {events})",
    "false_alarms_per_hour": "False alarms an hour ({false_alarms} in {duration})",
    "lead_time": "Median lead time, s",
}
_MEANINGS = {
    "accuracy": "The share of moments given the right state.",
    "macro_f1": "From 0 to 1: how well each state is found without being over-called. Rare states count equally.",
    "tracked_macro_f1": "The same, after brief changes of state are smoothed away.",
    "auc": "How well a state's own moments are ranked above the rest: 0.5 is chance, and 1 is perfect.",
    "map": "Mean average precision: how few of the moments ranked highest for a state are wrong. 1 is perfect.",
    "mr_at_k": "Mean recall: how often the right state is in the top {k} by probability, averaged over states.",
    "mp_at_k": "Mean precision: how often a state in the top {k} is the right one, averaged over states.",
    "calibration_error": "How far the stated probabilities are from how often they come true. 0 is perfect.",
    "false_alarm_rate": "The share of quiet moments given an alarm state, before smoothing.",
    "cf_validity": "Counterfactual validity: how often “this change would alter the state” proves true.",
    "fact_accuracy": "The share of fact labels that the cameras matched.",
    "cgs": "Compositional generalization: accuracy on combinations of facts that training never showed.",
    "npr": "The share of those new combinations that it gets right more often than not.",
    "event_recall": "The share of labelled events during which an alarm of their own kind was on.",
    "false_alarms_per_hour": "Alarms that overlap no labelled event of their own kind.",
    "lead_time": "How long before its event the alarm typically starts. Below 0 it is late.",
}
FACT_HEADER = ("Fact", "AUC", "calibration error", "accuracy", "unknown")
ALARM_HEADER = ("Alarm", "priority", "events caught", "false alarms", "median lead time, s")


def measure_rows(results: Mapping[str, Any]) -> list[tuple[str, float, str | None]]:
    """The title, value and interval of each measure that applies."""
    intervals = {key: f"{low:.3f} to {high:.3f}" for key, (low, high) in results["intervals"].items()}
    duration = labelled_time(results)
    rows = []
    for key, title in _TITLES.items():
        if results[key] is not None:
            rows.append((title.format(**results, duration=duration), results[key], intervals.get(key)))
    return rows


def measure_meanings(results: Mapping[str, Any]) -> list[str]:
    """What each of `measure_rows` means, in plain words."""
    return [_MEANINGS[key].format(**results) for key in _TITLES if results[key] is not None]


def labelled_time(results: Mapping[str, Any]) -> str:
    return duration_text((results["hours"] or 0) * SECONDS_PER_HOUR)


def fact_rows(results: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    """The rows under FACT_HEADER."""
    rows = []
    for name, quality in results["facts"].items():
        title = with_doubt(name, quality["doubt"])
        rows.append((title, quality["auc"], quality["calibration_error"], quality["accuracy"], quality["unknown"]))
    return rows


def alarm_rows(results: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    """The rows under ALARM_HEADER. One alarm gets none, as its figures are the totals."""
    rows = []
    for name, each in results["by_alarm"].items():
        caught = f"{each['events_caught']:,} of {each['events']:,}"
        rows.append((name, each["priority"], caught, each["false_alarms"], each["lead_time"]))
    return rows if len(rows) > 1 else []


def with_doubt(fact: str, doubt: str | None) -> str:
    return f"{fact} [{doubt}]" if doubt else fact


def caveats(results: Mapping[str, Any]) -> str:
    """The sentences under the measures: the baseline, and how the intervals were made."""
    baseline = f"accuracy {results['baseline_accuracy']:.3f} and macro-F1 {results['baseline_macro_f1']:.3f}"
    unit = results["interval_unit"]
    measures = results["intervals"].keys()
    has_exact = not measures.isdisjoint(EXACT_RATES)
    if measures - EXACT_RATES:
        exception = ", or exact for events caught and false alarms an hour" if has_exact else ""
        intervals = f"Intervals are 95%, from resampling {unit}s{exception}."
    elif has_exact:
        intervals = f"One {unit} gives only the exact 95% intervals of the counts of alarms."
    else:
        intervals = f"One {unit} gives no intervals."
    return f"Always the commonest state would give {baseline}. {intervals}"
