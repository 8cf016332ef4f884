"""The backbone's layers in OpenVINO, on a CPU."""

import math
import mmap
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from logipar.perception.people.backends import interface, openvino_graph
from logipar.perception.people.backends.converted import converted
from logipar.perception.people.backends.interface import LAYERS, Pass
from logipar.perception.people.backends.openvino_import import openvino
from logipar.perception.people.backends.openvino_requests import DEVICE, Requests, options_for
from logipar.perception.people.pretrained import BACKBONE, WIDTH

# OpenVINO compiles and keeps kernels for each length of pass, at nearly a megabyte each. So lengths are rounded up.
_LENGTH_STEP = 16


class OpenVinoBackend:
    most_passes = 1

    def __init__(self, weights_file: Path, *, needs_float32: bool) -> None:
        self._core = openvino.Core()
        has_bfloat16 = "BF16" in self._core.get_property(DEVICE, "OPTIMIZATION_CAPABILITIES")
        self._precision = openvino.Type.bf16 if has_bfloat16 and not needs_float32 else openvino.Type.f32
        self._options = options_for(self._precision)
        path = weights_file.with_suffix(f".{self._precision.get_type_name()}.openvino")
        self._requests = converted(path, self._recipe(), lambda: self._compile(weights_file), self._load)

    def new_cache(self, token_count: int) -> np.ndarray:
        """(layer x 2, 1, token, feature). NumPy has no bfloat16, so its type only has the right size."""
        shape = (2 * LAYERS, 1, token_count, WIDTH)
        # Straight from the system, since malloc would keep that much for each room's thread after it is freed.
        memory = mmap.mmap(-1, math.prod(shape) * self._precision.size, access=mmap.ACCESS_COPY)
        return np.ndarray(shape, self._precision.to_dtype(), memory)

    def run(self, passes: Sequence[Pass]) -> list[np.ndarray]:
        return [self._run_one(each) for each in passes]

    def _run_one(self, one: Pass) -> np.ndarray:
        count = len(one.tokens)
        length = min(math.ceil(count / _LENGTH_STEP) * _LENGTH_STEP, one.cache.shape[2])
        padded = np.arange(length).clip(max=count - 1)  # the last token again, which changes nothing
        cached = [openvino.Tensor(each, each.shape, self._precision) for each in one.cache]
        inputs = [openvino.Tensor(one.tokens[None, padded]), openvino.Tensor(one.places[padded]), *cached]
        with self._requests.outputs(inputs) as (features, *keys_and_values):
            for kept, new in zip(one.cache, keys_and_values, strict=True):
                kept[0, one.places] = new[0, :count]
            return features[0, :count].copy()

    def _load(self, compiled: np.ndarray) -> Requests:
        return Requests(
            lambda: self._core.import_model(openvino.Tensor(compiled, shared_memory=True), DEVICE, self._options)
        )

    def _compile(self, weights_file: Path) -> bytes:
        graph = openvino_graph.backbone_graph(weights_file, self._precision)
        return self._core.compile_model(graph, DEVICE, self._options).export_model().getvalue()

    def _recipe(self) -> bytes:
        processor = [
            self._core.get_property(DEVICE, name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")
        ]
        code = [Path(str(module.__file__)).read_bytes() for module in (interface, openvino_graph)]
        return repr([BACKBONE.sha256, openvino.get_version(), processor, self._options, code]).encode()
