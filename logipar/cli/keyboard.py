"""The monitor's keys: `a` acknowledges every alarm, and `q` stops."""

import os
import select
import sys
import termios
import threading
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_POLL_SECONDS = 0.1  # how soon the listener notices that the monitor has stopped


@contextmanager
def reading_keys(stop: threading.Event, acknowledge_all: Callable[[], None]) -> Iterator[None]:
    """Listen to the keyboard during the block, if there is one."""
    terminal = _foreground_terminal()
    if terminal is None:
        yield
        return
    earlier_mode = termios.tcgetattr(terminal)
    tty.setcbreak(terminal, termios.TCSANOW)  # any other way waits for a terminal that has stalled
    threading.Thread(target=_listen, args=(terminal, stop, acknowledge_all), daemon=True).start()
    try:
        yield
    finally:
        stop.set()
        with suppress(termios.error):  # the terminal may be gone
            termios.tcsetattr(terminal, termios.TCSANOW, earlier_mode)


def _foreground_terminal() -> int | None:
    """The descriptor of standard input if it is a terminal. A job in the background must leave the terminal alone."""
    try:
        terminal = sys.stdin.fileno()
        is_in_foreground = os.tcgetpgrp(terminal) == os.getpgrp()
    except (OSError, AttributeError):  # it is no terminal, or it is closed and `sys.stdin` is None
        return None
    return terminal if is_in_foreground else None


def _listen(terminal: int, stop: threading.Event, acknowledge_all: Callable[[], None]) -> None:
    while not stop.is_set():
        readable, _, _ = select.select([terminal], [], [], _POLL_SECONDS)
        if not readable:
            continue
        match os.read(terminal, 1).lower():
            case b"a":
                acknowledge_all()
            case b"q":
                stop.set()
            case b"":  # the terminal has closed
                return
