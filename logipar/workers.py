"""Work done ahead, in threads. Decoding and resizing release Python's lock."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
WORKERS = min(8, CORES)  # more would only queue for Python's lock


def ahead(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """Like `map`. Only a few results wait at a time, so memory stays bounded."""
    with ThreadPoolExecutor(WORKERS) as pool:
        waiting: deque[Future[_Result]] = deque()
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > WORKERS:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def chain_ahead(iterators: Iterator[Iterator[_Item]], workers: int) -> Generator[_Item, None, None]:
    """Like `itertools.chain`, with each of the next `workers` iterators kept one item ahead. No item may be None."""
    with ThreadPoolExecutor(workers) as pool:

        def advanced(iterator: Iterator[_Item]) -> tuple[Iterator[_Item], Future[_Item | None]]:
            return iterator, pool.submit(next, iterator, None)

        running = deque(map(advanced, islice(iterators, workers)))
        while running:
            iterator, future = running.popleft()
            item = future.result()
            if item is None:
                running.extend(map(advanced, islice(iterators, 1)))
            else:
                running.appendleft(advanced(iterator))
                yield item
