"""Running the network passes of many rooms together. Each room has a thread, which waits for its own result."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from logipar.turns import PROCESSOR

_Network = TypeVar("_Network")
_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

MOST_JOBS = {"cpu": 3, "cuda": 64}  # for torch. On a CPU a batch saves little, and its first job waits for its last
_CLOSE_SECONDS = 1.0


@dataclass
class Usage:
    """What a batcher has spent on one thread's jobs."""

    batcher: "Batcher"
    cpu_seconds: float = 0.0


_usage: ContextVar[Usage | None] = ContextVar("usage", default=None)


@dataclass(eq=False)
class _Request:
    work: Callable[[Any, Sequence[Any]], Sequence[Any]]
    network: Any
    job: Any
    most_jobs: int
    usage: Usage
    result: Future[Any] = field(default_factory=Future)


def run_batched(
    work: Callable[[_Network, Sequence[_Job]], Sequence[_Result]], network: _Network, job: _Job, *, most_jobs: int
) -> _Result:
    """`work(network, [job])[0]`. In a thread that a batcher serves, other threads' jobs may share the call.

    `work` must give a job the same result in any company, apart from rounding, and may be given a job twice.
    """
    usage = _usage.get()
    if usage is None or most_jobs == 1:
        return work(network, [job])[0]
    request = _Request(work, network, job, most_jobs, usage)
    usage.batcher.submit(request)
    with PROCESSOR.given_up():
        return request.result.result()


class Batcher:
    """Jobs run in the order they came, and none waits for company: a batch is made of those that are waiting anyway.

    A thread has one job at a time, so a room with much to do cannot push ahead of the others.
    """

    def __init__(self, workers: int) -> None:
        self._waiting: list[_Request] = []
        self._changed = threading.Condition()
        self._is_closed = False
        self._workers = [threading.Thread(target=self._work, name="network", daemon=True) for _ in range(workers)]
        for worker in self._workers:
            worker.start()

    @contextmanager
    def serving(self) -> Iterator[Usage]:
        """Take this thread's jobs for the length of the block."""
        usage = Usage(self)
        token = _usage.set(usage)
        try:
            yield usage
        finally:
            _usage.reset(token)

    def submit(self, request: _Request) -> None:
        with self._changed:
            if self._is_closed:
                raise RuntimeError("the batcher is closed")
            self._waiting.append(request)
            self._changed.notify()

    def close(self) -> None:
        """The workers end when nothing waits."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        for worker in self._workers:
            worker.join(_CLOSE_SECONDS)

    def _work(self) -> None:
        while batch := self._next_batch():
            self._run(batch)

    def _next_batch(self) -> list[_Request]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._is_closed)
            if not self._waiting:
                return []
            first = self._waiting[0]
            alike = [each for each in self._waiting if each.work is first.work and each.network is first.network]
            own_share = math.ceil(len(alike) / len(self._workers))
            batch = alike[: min(own_share, first.most_jobs)]
            self._waiting = [each for each in self._waiting if each not in batch]
            return batch

    def _run(self, batch: list[_Request]) -> None:
        started = time.thread_time()
        try:
            results = batch[0].work(batch[0].network, [request.job for request in batch])
        except Exception as error:
            if len(batch) == 1:
                batch[0].result.set_exception(error)
                return
            for request in batch:  # only the room whose job is at fault may fail
                self._run([request])
            return
        cpu_seconds = (time.thread_time() - started) / len(batch)
        for request, result in zip(batch, results, strict=True):
            request.usage.cpu_seconds += cpu_seconds
            request.result.set_result(result)
