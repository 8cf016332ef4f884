"""The errors that Logi-PAR raises on purpose. Each message gives the place, the value and what to do about it."""

import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from logipar.spelling import closest_name

_MAX_PROBLEMS_SHOWN = 20
_MAX_OPTIONS_SHOWN = 20


class LogiparError(Exception):
    """The base class of every error that Logi-PAR raises on purpose."""


class InputError(LogiparError, ValueError):
    """A file, an argument or a value cannot be used. The command line exits with status 2."""


class UndecidedError(LogiparError):
    """A time limit passed, or an engine did not run, so there is no answer. The command line exits with status 3."""


@contextmanager
def at(place: object) -> Iterator[None]:
    """Put `place` in front of the message of any InputError raised inside the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def describe_error(error: Exception) -> str:
    """A library's own message may hold an address with its password, so only its kind and place are given."""
    if isinstance(error, LogiparError):
        return str(error)
    last_call = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {Path(last_call.filename).name}, line {last_call.lineno}."


def raise_problems(problems: list[str]) -> None:
    """Raise one InputError that lists the first problems, if there are any."""
    if not problems:
        return
    lines = problems[:_MAX_PROBLEMS_SHOWN]
    not_shown = len(problems) - len(lines)
    if not_shown:
        lines.append(f"... and {not_shown:,} more: `logipar check` lists them all.")
    raise InputError("\n".join(lines))


def suggest(word: object, options: Iterable[str]) -> str:
    """A sentence that offers the closest of `options` in place of `word`, or else lists them."""
    names = list(options)
    if not names:
        return "There are none to choose from."
    closest = closest_name(str(word), names)
    if closest and not closest.is_opposite:
        return f"Did you mean {closest.name!r}?"
    warning = f"It reads as the opposite of {closest.name!r}. " if closest else ""
    listed = ", ".join(names[:_MAX_OPTIONS_SHOWN])
    ending = ", ..." if len(names) > _MAX_OPTIONS_SHOWN else "."
    return f"{warning}Choose from: {listed}{ending}"
