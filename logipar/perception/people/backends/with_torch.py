"""The backbone's layers in torch, for many pictures at once. In float32 it is the reference for the other back end."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from logipar.perception.batching import MOST_JOBS
from logipar.perception.people.backends.interface import (
    HEAD_WIDTH,
    HEADS,
    LAYERS,
    NORM_EPSILON,
    Affine,
    Layer,
    Pass,
    read_layers,
)
from logipar.perception.people.pretrained import WIDTH


class Batch(NamedTuple):
    """The tokens of all the pictures are in one row. Only attention needs them by picture, padded to one length."""

    tokens: Tensor  # (token, feature)
    pictures: Tensor  # (token,): whose it is
    places: Tensor  # (token,): its number among all that picture's tokens
    ranks: Tensor  # (token,): its number among those of that picture's pass
    longest_pass: int
    caches: Tensor  # (layer, key or value, picture, place, feature)
    is_filled: Tensor  # (picture, place): False in the padding


class TorchBackend:
    most_passes = MOST_JOBS["cuda"]

    def __init__(self, weights_file: Path, device: torch.device, *, in_bfloat16: bool) -> None:
        """Sums and norms are always in float32."""
        self._device = device
        self._precision = torch.bfloat16 if in_bfloat16 else torch.float32
        layers, last_norm = read_layers(weights_file)
        self._layers = [Layer(*map(self._on_device, layer)) for layer in layers]
        self._last_norm = self._on_device(last_norm)

    def new_cache(self, token_count: int) -> Tensor:
        return torch.zeros(LAYERS, 2, token_count, WIDTH, device=self._device, dtype=self._precision)

    @torch.no_grad()
    def run(self, passes: Sequence[Pass]) -> list[np.ndarray]:
        batch = self.batch_of(passes)
        outputs = self.through_layers(batch)
        for number, each in enumerate(passes):
            each.cache.copy_(batch.caches[:, :, number, : each.cache.shape[2]])
        return [part.numpy() for part in outputs.cpu().split([len(each.tokens) for each in passes])]

    def batch_of(self, passes: Sequence[Pass]) -> Batch:
        counts = [len(each.tokens) for each in passes]
        sizes = np.array([each.cache.shape[2] for each in passes])
        caches = passes[0].cache.new_zeros(LAYERS, 2, len(passes), sizes.max(), WIDTH)
        for number, each in enumerate(passes):
            caches[:, :, number, : sizes[number]] = each.cache
        return Batch(
            tokens=self._tensor(np.concatenate([each.tokens for each in passes])),
            pictures=self._tensor(np.repeat(np.arange(len(passes)), counts)),
            places=self._tensor(np.concatenate([each.places for each in passes])),
            ranks=self._tensor(np.concatenate([np.arange(count) for count in counts])),
            longest_pass=max(counts),
            caches=caches,
            is_filled=self._tensor(np.arange(sizes.max()) < sizes[:, None]),
        )

    def through_layers(self, batch: Batch) -> Tensor:
        """It copies nothing between the host and the device, so neither waits for the other."""
        tokens = batch.tokens
        queries = batch.caches.new_zeros(len(batch.is_filled), batch.longest_pass, WIDTH)
        for layer, (keys, values) in zip(self._layers, batch.caches, strict=True):
            normed = self._norm(tokens, layer.attention_norm).to(self._precision)
            queries[batch.pictures, batch.ranks] = functional.linear(normed, *layer.query)
            keys[batch.pictures, batch.places] = functional.linear(normed, *layer.key)
            values[batch.pictures, batch.places] = functional.linear(normed, *layer.value)
            attended = _attention(queries, keys, values, batch.is_filled)[batch.pictures, batch.ranks]
            tokens = tokens + functional.linear(attended, *layer.merge)
            normed = self._norm(tokens, layer.mix_norm).to(self._precision)
            tokens = tokens + functional.linear(functional.gelu(functional.linear(normed, *layer.widen)), *layer.narrow)
        return self._norm(tokens, self._last_norm)

    def _norm(self, tokens: Tensor, norm: Affine) -> Tensor:
        return functional.layer_norm(tokens, (WIDTH,), *norm, eps=NORM_EPSILON)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._device)

    def _on_device(self, affine: Affine) -> Affine:
        is_norm = affine.weight.ndim == 1
        return Affine(*(self._tensor(array).to(torch.float32 if is_norm else self._precision) for array in affine))


def _attention(queries: Tensor, keys: Tensor, values: Tensor, is_filled: Tensor) -> Tensor:
    """The first three are (picture, token, feature)."""
    queries, keys, values = (each.unflatten(2, (HEADS, HEAD_WIDTH)).transpose(1, 2) for each in (queries, keys, values))
    attended = functional.scaled_dot_product_attention(queries, keys, values, is_filled[:, None, None], scale=1.0)
    return attended.transpose(1, 2).flatten(2)
