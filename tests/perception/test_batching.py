import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from logipar.data.video.frame import Frame, Frames
from logipar.perception.batching import Batcher, run_batched
from logipar.perception.source import Room
from tests.monitor.scenes import restless_model
from tests.monitor.servers import wait_until


def in_one_batch(calls):
    """The future of each call. The only worker is kept busy until they all wait."""
    is_busy = threading.Event()
    may_go_on = threading.Event()

    def hold(network, jobs):
        is_busy.set()
        may_go_on.wait()
        return jobs

    def served(call):
        with batcher.serving():
            return call()

    with closing(Batcher(workers=1)) as batcher, ThreadPoolExecutor(len(calls) + 1) as pool:
        pool.submit(served, lambda: run_batched(hold, None, None, most_jobs=2))
        is_busy.wait()
        futures = [pool.submit(served, call) for call in calls]
        try:
            wait_until(lambda: len(batcher._waiting) == len(calls))
        finally:
            may_go_on.set()
    return futures


def invert(sizes, numbers):
    sizes.append(len(numbers))
    return [1 / number for number in numbers]


def inverting(sizes, *numbers, most_jobs=3):
    return [lambda number=number: run_batched(invert, sizes, number, most_jobs=most_jobs) for number in numbers]


@pytest.mark.parametrize(("most_jobs", "wanted_sizes"), [(3, [3, 2]), (64, [5])])
def test_waiting_jobs_share_a_call_and_each_gets_its_own_result(most_jobs, wanted_sizes):
    sizes = []
    futures = in_one_batch(inverting(sizes, 1, 2, 4, 5, 10, most_jobs=most_jobs))
    assert [future.result() for future in futures] == [1, 0.5, 0.25, 0.2, 0.1]
    assert sizes == wanted_sizes


def test_the_jobs_of_different_networks_are_never_mixed():
    one = []
    other = []
    in_one_batch(inverting(one, 1) + inverting(other, 1) + inverting(one, 1))
    assert (one, other) == ([2], [1])


def test_only_the_faulty_job_of_a_batch_fails():
    good, faulty, also_good = in_one_batch(inverting([], 2, 0, 4))
    assert (good.result(), also_good.result()) == (0.5, 0.25)
    assert isinstance(faulty.exception(), ZeroDivisionError)


def pictures(*sizes):
    generator = np.random.default_rng(0)
    return [Image.fromarray(generator.integers(0, 256, (6, 8, 3), np.uint8)).resize(size) for size in sizes]


def test_a_learned_source_reads_a_room_alike_in_a_batch_and_alone():
    source = restless_model().sources[0]
    first, second, third = map(Frame, pictures((64, 48), (64, 48), (90, 50)))
    moments = [Frames(0.0, [first, second]), Frames(0.0, [None, third])]
    readers = [source.open(Room(("door", "bed"))) for _ in moments]
    calls = [lambda pair=pair: pair[0].read([pair[1]]).values for pair in zip(readers, moments, strict=True)]
    alone = [call() for call in calls]
    assert alone[0] != alone[1]
    np.testing.assert_allclose([future.result() for future in in_one_batch(calls)], alone, rtol=1e-6)
