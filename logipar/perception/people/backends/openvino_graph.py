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

_ANY = -1  # the length of the token axis
_TOKEN_AXIS = 1
_FEATURE_AXIS = 2
_SWAP_TOKENS_AND_HEADS = [0, 2, 1, 3]


def backbone_graph(weights_file: Path, precision: Any) -> Any:
    """`precision` is that of the matrix products and the cache."""
    layers, last_norm = read_layers(weights_file)
    inputs = [ops.parameter([1, _ANY, WIDTH], np.float32), ops.parameter([_ANY], np.int64)]
    tokens, places = inputs
    keys_and_values = []
    for layer in layers:
        normed = ops.convert(_norm(tokens, layer.attention_norm), precision)
        of_picture = []
        for projection in (layer.key, layer.value):
            cached = ops.parameter([1, _ANY, WIDTH], precision)
            new = _linear(normed, projection)
            inputs.append(cached)
            keys_and_values.append(new)
            of_picture.append(ops.scatter_update(cached, places, new, ops.constant(_TOKEN_AXIS)))
        attended = _attention(_linear(normed, layer.query), *of_picture)
        tokens = ops.add(tokens, ops.convert(_linear(attended, layer.merge), np.float32))
        normed = ops.convert(_norm(tokens, layer.mix_norm), precision)
        mixed = _linear(ops.gelu(_linear(normed, layer.widen), "erf"), layer.narrow)
        tokens = ops.add(tokens, ops.convert(mixed, np.float32))
    return openvino.Model([_norm(tokens, last_norm), *keys_and_values], inputs)


def _linear(tokens: Any, linear: Affine) -> Any:
    precision = tokens.get_element_type()
    product = ops.matmul(tokens, ops.constant(linear.weight, precision), transpose_a=False, transpose_b=True)
    return ops.add(product, ops.constant(linear.bias[None, None], precision))


def _norm(tokens: Any, norm: Affine) -> Any:
    standard = ops.mvn(tokens, ops.constant([_FEATURE_AXIS]), True, NORM_EPSILON, "inside_sqrt")
    return ops.add(ops.multiply(standard, ops.constant(norm.weight)), ops.constant(norm.bias))


def _attention(*queries_keys_and_values: Any) -> Any:
    queries, keys, values = map(_by_head, queries_keys_and_values)
    weights = ops.softmax(ops.matmul(queries, keys, transpose_a=False, transpose_b=True), axis=-1)
    attended = ops.matmul(weights, values, transpose_a=False, transpose_b=False)
    by_token = ops.transpose(attended, ops.constant(_SWAP_TOKENS_AND_HEADS))
    return ops.reshape(by_token, ops.constant([1, _ANY, WIDTH]), special_zero=False)


def _by_head(tokens: Any) -> Any:
    split = ops.reshape(tokens, ops.constant([1, _ANY, HEADS, HEAD_WIDTH]), special_zero=False)
    return ops.transpose(split, ops.constant(_SWAP_TOKENS_AND_HEADS))
