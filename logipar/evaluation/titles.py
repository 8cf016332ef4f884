"""What the measures are called, in the terminal and in the report."""

from collections.abc import Mapping
from typing import Any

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
    "false_alarms_per_hour": "False alarms an hour ({false_alarms} in {hours:.3g} h)",
    "lead_time": "Median lead time, s",
}
FACT_HEADER = ("Fact", "AUC", "calibration error", "accuracy", "unknown")


def measure_rows(card: Mapping[str, Any]) -> list[tuple[str, float, str | None]]:
    """The title, value and interval of each measure that applies."""
    intervals = {key: "{:.3f} to {:.3f}".format(*ends) for key, ends in card["intervals"].items()}
    return [
        (title.format(**card), card[key], intervals.get(key)) for key, title in _TITLES.items() if card[key] is not None
    ]


def fact_rows(card: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    return [
        (
            name + (f" [{each['doubt']}]" if each["doubt"] else ""),
            *(each[key] for key in ("auc", "calibration_error", "accuracy", "unknown")),
        )
        for name, each in card["facts"].items()
    ]


def caveats(card: Mapping[str, Any]) -> str:
    unit = card["interval_unit"]
    intervals = (
        f"Intervals are 95%, from resampling {unit}s." if card["intervals"] else f"One {unit} gives no intervals."
    )
    baseline = f"accuracy {card['baseline_accuracy']:.3f} and macro-F1 {card['baseline_macro_f1']:.3f}"
    return f"Always the commonest state would give {baseline}. {intervals}"
