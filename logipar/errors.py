"""The errors that Logi-PAR raises on purpose. Each message gives the place, the value and the mend."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_PROBLEMS_SHOWN = 20


class LogiparError(Exception):
    """The root of every error below."""


class InputError(LogiparError, ValueError):
    """A file, an argument or a value cannot be used. Exit status 2."""


class UndecidedError(LogiparError):
    """There is no answer: a time limit passed, or an engine did not run. Exit status 3."""


@contextmanager
def at(place: object) -> Iterator[None]:
    """Put `place` in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def raise_problems(problems: list[str]) -> None:
    if problems:
        more = len(problems) - _PROBLEMS_SHOWN
        rest = [f"... and {more:,} more: `logipar check` lists them all."] if more > 0 else []
        raise InputError("\n".join([*problems[:_PROBLEMS_SHOWN], *rest]))


def suggest(word: object, options: Iterable[str]) -> str:
    """The mend for a name that is not among `options`."""
    names = list(options)
    close = get_close_matches(str(word), names, n=1)
    if close:
        return f"Did you mean {close[0]!r}?"
    if not names:
        return "There are none to choose from."
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else '.'}"
