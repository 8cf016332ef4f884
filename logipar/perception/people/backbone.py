"""DINOv2-small, frozen: a feature vector for each patch of a picture. It runs straight from its makers' weights."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from logipar.perception.batching import run_batched
from logipar.perception.people.pretrained import WIDTH

PATCH_SIDE = 14
_LAYERS = 12
_HEADS = 6
_NORM_EPSILON = 1e-6
_CHANNEL_MEANS = np.array([0.485, 0.456, 0.406], dtype=np.float32).reshape(3, 1, 1)
_CHANNEL_DEVIATIONS = np.array([0.229, 0.224, 0.225], dtype=np.float32).reshape(3, 1, 1)
_BFLOAT16_INSTRUCTIONS = ("avx512_bf16", "amx_bf16")


def patch_grid(image: Image.Image, count: int) -> tuple[int, int]:
    """The rows and columns of patches that keep a frame's shape."""
    rows = min(count, max(1, round((count * image.height / image.width) ** 0.5)))
    return rows, round(count / rows)


def network_input(image: Image.Image, patch_count: int) -> Image.Image:
    rows, columns = patch_grid(image, patch_count)
    return image.resize((columns * PATCH_SIDE, rows * PATCH_SIDE), Image.Resampling.BILINEAR, reducing_gap=3)


def quickest_precision(device: torch.device) -> torch.dtype:
    """A processor with instructions for bfloat16 is three times as quick in it, and any other is slower."""
    capabilities = torch.cpu.get_capabilities()
    has_bfloat16 = device.type == "cpu" and any(map(capabilities.get, _BFLOAT16_INSTRUCTIONS))
    return torch.bfloat16 if has_bfloat16 else torch.float32


class Encoding(NamedTuple):
    features: np.ndarray  # (row, column, feature)
    keys_and_values: Tensor  # (layer, 2, token, feature), so that a few patches can be encoded again by themselves


class _Update(NamedTuple):
    encoding: Encoding
    picture: Image.Image
    is_stale: np.ndarray  # (row, column)


class Backbone:
    def __init__(self, weights_file: Path, device: torch.device, *, needs_float32: bool = False) -> None:
        """Otherwise the layers' matrix products may be in bfloat16. Their sums and norms never are."""
        precision = torch.float32 if needs_float32 else quickest_precision(device)
        self._weights = load_file(weights_file, device=str(device))
        for name, weight in self._weights.items():
            if ".attention." in name or ".mlp." in name:
                self._weights[name] = weight.to(precision)
        self._precision = precision
        self._device = device
        self._positions: dict[tuple[int, int], Tensor] = {}

    def encode(self, picture: Image.Image) -> Encoding:
        """The picture's sides are whole numbers of patches."""
        rows = picture.height // PATCH_SIDE
        columns = picture.width // PATCH_SIDE
        keys_and_values = torch.empty(_LAYERS, 2, 1 + rows * columns, WIDTH, device=self._device, dtype=self._precision)
        encoding = Encoding(np.empty((rows, columns, WIDTH), dtype=np.float32), keys_and_values)
        self.update(encoding, picture, np.ones((rows, columns), dtype=bool))
        return encoding

    def update(self, encoding: Encoding, picture: Image.Image, is_stale: np.ndarray) -> None:
        """Encode the (row, column) stale patches again, in place. They attend to the others as those last were.

        A fixed camera's picture changes in few patches, and the time taken is in proportion to their number.
        """
        run_batched(Backbone._update_all, self, _Update(encoding, picture, is_stale), device_type=self._device.type)

    @torch.no_grad()
    def _update_all(self, updates: Sequence[_Update]) -> list[None]:
        """The tokens of all the pictures pass through each layer together. Only attention keeps the pictures apart."""
        chosen = [self._token_numbers(update.is_stale) for update in updates]
        counts = [len(numbers) for numbers in chosen]
        tokens = torch.cat([self._embeddings(update.picture, update.is_stale) for update in updates])
        for layer in range(_LAYERS):
            name = f"encoder.layer.{layer}"
            normed = self._norm(tokens, f"{name}.norm1")
            queries = self._linear(normed, f"{name}.attention.attention.query").split(counts)
            new_keys = self._linear(normed, f"{name}.attention.attention.key").split(counts)
            new_values = self._linear(normed, f"{name}.attention.attention.value").split(counts)
            by_picture = []
            for index, update in enumerate(updates):
                keys, values = update.encoding.keys_and_values[layer]
                keys[chosen[index]] = new_keys[index]
                values[chosen[index]] = new_values[index]
                by_picture.append(_attention(queries[index], keys, values))
            attended = self._linear(torch.cat(by_picture), f"{name}.attention.output.dense")
            tokens = tokens + self._weights[f"{name}.layer_scale1.lambda1"] * attended
            hidden = functional.gelu(self._linear(self._norm(tokens, f"{name}.norm2"), f"{name}.mlp.fc1"))
            tokens = tokens + self._weights[f"{name}.layer_scale2.lambda1"] * self._linear(hidden, f"{name}.mlp.fc2")
        features = self._norm(tokens, "layernorm").cpu().split(counts)
        for update, its_features in zip(updates, features, strict=True):
            update.encoding.features[update.is_stale] = its_features[1:].numpy()
        return [None] * len(updates)

    def _token_numbers(self, is_stale: np.ndarray) -> Tensor:
        """Those of the stale patches, after the class token's."""
        return torch.from_numpy(np.flatnonzero(np.append(True, is_stale))).to(self._device)

    def _embeddings(self, picture: Image.Image, is_stale: np.ndarray) -> Tensor:
        """The class token, and then the stale patches."""
        rows, columns = is_stale.shape
        by_patch = np.asarray(picture).reshape(rows, PATCH_SIDE, columns, PATCH_SIDE, 3).transpose(0, 2, 4, 1, 3)
        pixels = (by_patch[is_stale].astype(np.float32) / 255 - _CHANNEL_MEANS) / _CHANNEL_DEVIATIONS
        weight, bias = self._pair("embeddings.patch_embeddings.projection")
        patches = functional.linear(torch.from_numpy(pixels).to(self._device).flatten(1), weight.flatten(1), bias)
        tokens = torch.cat([self._weights["embeddings.cls_token"][0], patches])
        return tokens + self._position_embeddings(rows, columns)[self._token_numbers(is_stale)]

    def _position_embeddings(self, rows: int, columns: int) -> Tensor:
        """The trained square grid, resampled to this one."""
        if (rows, columns) not in self._positions:
            trained = self._weights["embeddings.position_embeddings"][0]
            side = round((len(trained) - 1) ** 0.5)
            grid = trained[1:].T.reshape(1, WIDTH, side, side)
            grid = functional.interpolate(grid, (rows, columns), mode="bicubic", antialias=True)
            self._positions[rows, columns] = torch.cat([trained[:1], grid[0].flatten(1).T])
        return self._positions[rows, columns]

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _linear(self, tokens: Tensor, name: str) -> Tensor:
        return functional.linear(tokens.to(self._precision), *self._pair(name))

    def _norm(self, tokens: Tensor, name: str) -> Tensor:
        return functional.layer_norm(tokens, (WIDTH,), *self._pair(name), eps=_NORM_EPSILON)


def _attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Each is (token, feature)."""
    queries, keys, values = (each.unflatten(1, (_HEADS, -1)).transpose(0, 1) for each in (queries, keys, values))
    # Written out, because torch's fused attention gains nothing from bfloat16 on a CPU.
    weights = (queries * queries.shape[-1] ** -0.5 @ keys.transpose(1, 2)).softmax(dim=-1)
    return (weights @ values).transpose(0, 1).flatten(1)
