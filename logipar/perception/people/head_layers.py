"""The layers of the starter's own network, in NumPy. Their weights have the names and shapes that torch gave them."""

import math
from collections.abc import Mapping

import numpy as np

HIDDEN = 96
NORM_EPSILON = 1e-5

Shapes = dict[str, tuple[int, ...]]

_GELU_SLOPE = math.sqrt(2 / math.pi)
_GELU_CUBIC = 0.044715


class Layers:
    """Those whose names begin with a prefix."""

    def __init__(self, arrays: Mapping[str, np.ndarray], prefix: str) -> None:
        self.arrays = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}

    def linear(self, name: str, inputs: np.ndarray) -> np.ndarray:
        weight = self.arrays[f"{name}.weight"]
        outputs = inputs.reshape(-1, inputs.shape[-1]) @ weight.T + self.arrays[f"{name}.bias"]
        return outputs.reshape(*inputs.shape[:-1], len(weight))

    def norm(self, name: str, inputs: np.ndarray) -> np.ndarray:
        centred = inputs - inputs.mean(axis=-1, keepdims=True)
        variance = np.vecdot(centred, centred)[..., None] / inputs.shape[-1]
        return centred / np.sqrt(variance + NORM_EPSILON) * self.arrays[f"{name}.weight"] + self.arrays[f"{name}.bias"]


def gelu(inputs: np.ndarray) -> np.ndarray:
    """By tanh, which is within 0.0005 of the exact function, and several times as quick."""
    return 0.5 * inputs * (1 + np.tanh(_GELU_SLOPE * inputs * (1 + _GELU_CUBIC * inputs * inputs)))


def layer_shapes(name: str, *weight_shape: int) -> Shapes:
    return {f"{name}.weight": weight_shape, f"{name}.bias": weight_shape[:1]}
