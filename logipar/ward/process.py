"""The settings of a process in which many rooms run side by side."""

import gc
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from threadpoolctl import threadpool_limits

from logipar.workers import WORKERS

# A pass in torch needs Python's lock hundreds of times. At the usual 5 ms, one busy thread would add a second to it.
_SWITCH_SECONDS = 0.0005


def network_threads() -> int:
    """Call it once the weights are loaded."""
    torch = sys.modules.get("torch")  # a ward with only sensors never loads it
    if torch and torch.cuda.is_initialized():
        return 1  # so that all that waits makes one batch
    return WORKERS


@contextmanager
def tuned_for_many_threads() -> Iterator[None]:
    with ExitStack() as stack:
        # A pool of threads for each room would make the rooms wait for one another.
        torch = sys.modules.get("torch")
        if torch:
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
            stack.callback(sys.setswitchinterval, sys.getswitchinterval())
            sys.setswitchinterval(_SWITCH_SECONDS)
        stack.enter_context(threadpool_limits(1))

        # Or a thread that is woken for Python's lock would push aside the one that is about to take it again.
        if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
            stack.callback(_schedule_all_threads, os.SCHED_OTHER)
            _schedule_all_threads(os.SCHED_BATCH)

        # Or each full collection would stop every room, to go through the libraries' objects again.
        stack.callback(gc.unfreeze)
        gc.freeze()
        yield


def _schedule_all_threads(policy: int) -> None:
    """Those that they start take it over."""
    for thread in threading.enumerate():
        with suppress(OSError):  # it has just ended, or a sandbox forbids this
            os.sched_setscheduler(thread.native_id or 0, policy, os.sched_param(0))
