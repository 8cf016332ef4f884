"""The statements of the first page, and short forms of the names in them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from logipar.evaluation.report.names import shortened
from logipar.ruleset.parts import PRIORITIES, Alarm

ALARMS_SHOWN = 4  # later pages have them all
_LONGEST_NAME = 40
_NAMES_SHOWN = 4
_LETTERS_IN_A_LIST = 100


class Point(NamedTuple):
    text: str
    is_warning: bool = False


def short(text: str, letters: int = _LONGEST_NAME) -> str:
    return shortened(text, letters)


def quoted(name: str) -> str:
    """A state may be called up or nobody, which would read as part of the sentence."""
    return f"“{short(name)}”"


def listed(names: Sequence[str], most: int = _NAMES_SHOWN) -> str:
    """As in “a”, “b” and 9 more. Of long names it shows fewer."""
    shown = [quoted(name) for name in names[:most]]
    while sum(map(len, shown)) > _LETTERS_IN_A_LIST:
        shown.pop()
    if len(names) > len(shown):
        shown.append(f"{len(names) - len(shown):,} more")
    *first, last = shown
    return f"{', '.join(first)} and {last}" if first else last


def most_urgent_first(alarms: Iterable[Alarm]) -> list[Alarm]:
    """Those that are switched off come last."""
    return sorted(alarms, key=lambda alarm: (not alarm.enabled, PRIORITIES.index(alarm.priority)))


def percent(share: float) -> str:
    """Never rounded to 0% or 100%, which would say never or always."""
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.999 < share < 1:
        return "over 99.9%"
    is_near_an_end = 0 < min(share, 1 - share) < 0.01
    return f"{share:.1%}" if is_near_an_end else f"{share:.0%}"
