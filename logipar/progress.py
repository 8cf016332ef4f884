"""Progress on standard error: a bar on a terminal, a line now and then in a log."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import TypeVar

# Notes go through this logger. Progress shows when it is at INFO, as the command line sets it.
log = logging.getLogger("logipar")

_SECONDS_BETWEEN_LINES = 15.0
_Item = TypeVar("_Item")


def track(items: Iterable[_Item], task: str, total: int) -> Iterable[_Item]:
    if not log.isEnabledFor(logging.INFO):
        return items
    if not sys.stderr.isatty():
        return _logged(items, task, total)
    from rich.console import Console
    from rich.progress import track as bar

    return bar(items, task, total=total, console=Console(stderr=True), transient=True)


def _logged(items: Iterable[_Item], task: str, total: int) -> Iterator[_Item]:
    started = reported = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if now - reported >= _SECONDS_BETWEEN_LINES:
            left = timedelta(seconds=round((now - started) * (total - done) / done))
            log.info("%s: %d%%, %s left", task, 100 * done // total, left)
            reported = now
