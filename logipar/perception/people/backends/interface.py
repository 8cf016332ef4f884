"""What a back end does, and the weights of the layers that it runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from safetensors.numpy import load_file

from logipar.perception.people.pretrained import WIDTH

LAYERS = 12
HEADS = 6
HEAD_WIDTH = WIDTH // HEADS
NORM_EPSILON = 1e-6


class Pass(NamedTuple):
    """Some of one picture's tokens. They attend to each other, and to the rest as the cache holds them."""

    tokens: np.ndarray  # (token, feature)
    places: np.ndarray  # (token,): their numbers among the picture's
    cache: Any  # of keys and values, from `new_cache`


class Backend(Protocol):
    @property
    def most_passes(self) -> int:
        """How many it gains by running at once."""

    def new_cache(self, token_count: int) -> Any:
        """For one picture. Its first pass must have every token."""

    def run(self, passes: Sequence[Pass]) -> list[np.ndarray]:
        """Each pass's (token, feature) outputs. Their keys and values go into its cache. Any thread may call it."""


class Affine(NamedTuple):
    weight: Any
    bias: Any


class Layer(NamedTuple):
    """The constant factors are multiplied in: attention's into `query`, and the layer scales into two others."""

    attention_norm: Affine
    query: Affine
    key: Affine
    value: Affine
    merge: Affine
    mix_norm: Affine
    widen: Affine
    narrow: Affine


def read_layers(weights_file: Path) -> tuple[list[Layer], Affine]:
    """The layers, and the norm after them."""
    arrays = load_file(weights_file)

    def affine(name: str) -> Affine:
        return Affine(arrays[f"{name}.weight"], arrays[f"{name}.bias"])

    layers = [
        Layer(
            attention_norm=affine(f"{name}.norm1"),
            query=_scaled(affine(f"{name}.attention.attention.query"), np.full(WIDTH, HEAD_WIDTH**-0.5, np.float32)),
            key=affine(f"{name}.attention.attention.key"),
            value=affine(f"{name}.attention.attention.value"),
            merge=_scaled(affine(f"{name}.attention.output.dense"), arrays[f"{name}.layer_scale1.lambda1"]),
            mix_norm=affine(f"{name}.norm2"),
            widen=affine(f"{name}.mlp.fc1"),
            narrow=_scaled(affine(f"{name}.mlp.fc2"), arrays[f"{name}.layer_scale2.lambda1"]),
        )
        for name in (f"encoder.layer.{number}" for number in range(LAYERS))
    ]
    return layers, affine("layernorm")


def _scaled(linear: Affine, factors: np.ndarray) -> Affine:
    return Affine(linear.weight * factors[:, None], linear.bias * factors)
