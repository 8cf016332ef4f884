"""Running an OpenVINO graph from any thread. It runs in its caller's thread, and uses no other."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from logipar.perception.people.backends.openvino_import import openvino
from logipar.workers import WORKERS

DEVICE = "CPU"


def options_for(precision: Any) -> dict[str, Any]:
    return {
        "INFERENCE_PRECISION_HINT": precision,
        "INFERENCE_NUM_THREADS": 1,
        "NUM_STREAMS": 1,
        "ENABLE_CPU_PINNING": False,
    }


class Requests:
    """A compiled graph serves one thread at a time. So another is made when all are busy, up to one for each core."""

    def __init__(self, compile_graph: Callable[[], Any]) -> None:
        self._compile_graph = compile_graph
        self._vacancies = threading.Semaphore(WORKERS)
        self._idle = [compile_graph().create_infer_request()]

    @classmethod
    def in_float32(cls, graph: Any) -> "Requests":
        core = openvino.Core()
        return cls(lambda: core.compile_model(graph, DEVICE, options_for(openvino.Type.f32)))

    @contextmanager
    def outputs(self, inputs: list[Any]) -> Iterator[tuple[Any, ...]]:
        """The arrays are good only within the block."""
        with self._vacancies:
            try:
                request = self._idle.pop()
            except IndexError:
                request = self._compile_graph().create_infer_request()
            try:
                yield request.infer(inputs, share_inputs=True, share_outputs=True).to_tuple()
            finally:
                self._idle.append(request)
