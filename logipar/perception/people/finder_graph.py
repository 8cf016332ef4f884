"""The finder's layers as an OpenVINO graph, from (1, row, column, feature) to the same with its outputs."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from logipar.perception.people.backends.interface import Affine
from logipar.perception.people.backends.openvino_graph import ANY, linear, norm
from logipar.perception.people.backends.openvino_import import openvino, ops
from logipar.perception.people.finder_layers import BLOCKS, FIRST, LAST, LAST_NORM, PLAIN
from logipar.perception.people.head_layers import NORM_EPSILON
from logipar.perception.people.pretrained import WIDTH

_FEATURES_FIRST = [0, 3, 1, 2]
_FEATURES_LAST = [0, 2, 3, 1]


def finder_graph(arrays: Mapping[str, np.ndarray]) -> Any:
    """Its second output is the plain head's."""

    def affine(name: str) -> Affine:
        return Affine(arrays[f"{name}.weight"], arrays[f"{name}.bias"])

    features = ops.parameter([1, ANY, ANY, WIDTH], np.float32)
    hidden = linear(features, affine(FIRST))
    for block, dilation in BLOCKS.items():
        normed = norm(hidden, affine(f"{block}.norm"), NORM_EPSILON)
        spread = _convolution(normed, affine(f"{block}.spread"), dilation)
        hidden = ops.add(hidden, linear(ops.gelu(spread, "erf"), affine(f"{block}.mix")))
    outputs = linear(norm(hidden, affine(LAST_NORM), NORM_EPSILON), affine(LAST))
    return openvino.Model([outputs, linear(features, affine(PLAIN))], [features])


def _convolution(hidden: Any, kernel: Affine, dilation: int) -> Any:
    both_ways = [dilation, dilation]
    spread = ops.convolution(
        ops.transpose(hidden, ops.constant(_FEATURES_FIRST)),
        ops.constant(kernel.weight),
        strides=[1, 1],
        pads_begin=both_ways,
        pads_end=both_ways,
        dilations=both_ways,
    )
    return ops.add(ops.transpose(spread, ops.constant(_FEATURES_LAST)), ops.constant(kernel.bias))
