"""The backbone's layers as an OpenVINO graph, for one picture.

Its inputs are a pass's tokens and places, and then each layer's cached keys and values.
Its outputs are those tokens' features, and then their own keys and values in the same order.
"""

from pathlib import Path
from typing import Any

import numpy as np

from logipar.perception.people.backends.interface import HEAD_WIDTH, HEADS, NORM_EPSILON, Affine, read_layers
from logipar.perception.people.backends.openvino_import import openvino, ops
from logipar.perception.people.pretrained import WIDTH

ANY = -1  # as an axis's length
_TOKEN_AXIS = 1
_FEATURE_AXIS = -1
_SWAP_TOKENS_AND_HEADS = [0, 2, 1, 3]


def backbone_graph(weights_file: Path, precision: Any) -> Any:
    """`precision` is that of the matrix products and the cache."""
    layers, last_norm = read_layers(weights_file)
    inputs = [ops.parameter([1, ANY, WIDTH], np.float32), ops.parameter([ANY], np.int64)]
    tokens, places = inputs
    keys_and_values = []
    for layer in layers:
        normed = norm(tokens, layer.attention_norm, NORM_EPSILON)
        of_picture = []
        for projection in (layer.key, layer.value):
            cached = ops.parameter([1, ANY, WIDTH], precision)
            new = linear(normed, projection, precision)
            inputs.append(cached)
            keys_and_values.append(ops.convert(new, precision))
            of_picture.append(
                ops.scatter_update(ops.convert(cached, np.float32), places, new, ops.constant(_TOKEN_AXIS))
            )
        attended = _attention(linear(normed, layer.query, precision), *of_picture)
        tokens = ops.add(tokens, linear(attended, layer.merge, precision))
        widened = linear(norm(tokens, layer.mix_norm, NORM_EPSILON), layer.widen, precision)
        tokens = ops.add(tokens, linear(ops.gelu(widened, "erf"), layer.narrow, precision))
    return openvino.Model([norm(tokens, last_norm, NORM_EPSILON), *keys_and_values], inputs)


def linear(inputs: Any, affine: Affine, precision: Any = openvino.Type.f32) -> Any:
    """Only the product is in that precision. Sums that were too would lose four times as much."""
    weight = ops.constant(affine.weight, precision)
    product = ops.matmul(ops.convert(inputs, precision), weight, transpose_a=False, transpose_b=True)
    return ops.add(ops.convert(product, np.float32), ops.constant(affine.bias))


def norm(inputs: Any, affine: Affine, epsilon: float) -> Any:
    standard = ops.mvn(inputs, ops.constant([_FEATURE_AXIS]), True, epsilon, "inside_sqrt")
    return ops.add(ops.multiply(standard, ops.constant(affine.weight)), ops.constant(affine.bias))


def _attention(*queries_keys_and_values: Any) -> Any:
    queries, keys, values = map(_by_head, queries_keys_and_values)
    weights = ops.softmax(ops.matmul(queries, keys, transpose_a=False, transpose_b=True), axis=-1)
    attended = ops.matmul(weights, values, transpose_a=False, transpose_b=False)
    by_token = ops.transpose(attended, ops.constant(_SWAP_TOKENS_AND_HEADS))
    return ops.reshape(by_token, ops.constant([1, ANY, WIDTH]), special_zero=False)


def _by_head(tokens: Any) -> Any:
    split = ops.reshape(tokens, ops.constant([1, ANY, HEADS, HEAD_WIDTH]), special_zero=False)
    return ops.transpose(split, ops.constant(_SWAP_TOKENS_AND_HEADS))
