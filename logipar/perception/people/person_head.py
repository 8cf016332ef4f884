"""The part of the starter's network that reads one person's facts and joints, from a square of patches around them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_expit, softmax

from logipar.perception.people.head_layers import HIDDEN, Layers, Shapes, gelu, layer_shapes
from logipar.perception.people.pretrained import WIDTH
from logipar.perception.people.vocabulary import JOINTS, POSTURE_FACTS

SIDE = 8  # samples along the square, whatever the person's size
LAYERS = 2
ATTENTION_HEADS = 4
JOINT_UNIT = 0.25  # of the square's side

_MARGIN = 1.25
_MARGIN_PATCHES = 2  # so that it shows what is beneath a far person too
_PREFIX = "person_head."


class Crop(NamedTuple):
    """Places are x and y, in patches. In a batch, each has a first axis more. Training turns them into tensors."""

    samples: Any  # (sample, feature + 1): a patch's features, and how far it is this person's
    mean: Any  # (feature,) over all their patches
    centre: Any  # (xy,)
    side: Any  # ()

    @classmethod
    def around(cls, features: np.ndarray, weights: np.ndarray, box: np.ndarray) -> "Crop":
        """`features` is (row, column, feature), `weights` is (row, column), and `box` is (corner, xy)."""
        centre = box.mean(axis=0)
        side = _MARGIN * (box[1] - box[0]).max() + _MARGIN_PATCHES
        x, y = np.floor(centre[:, None] + side * ((np.arange(SIDE) + 0.5) / SIDE - 0.5)).astype(int)
        rows, columns = weights.shape
        place = (y.clip(0, rows - 1)[:, None], x.clip(0, columns - 1))
        is_in_frame = (place[0] == y[:, None]) & (place[1] == x)
        samples = np.concatenate([features[place], weights[place][..., None]], axis=-1) * is_in_frame[..., None]
        is_theirs = weights > 0
        mean = weights[is_theirs] @ features[is_theirs] / weights.sum()
        return cls(samples.reshape(SIDE**2, -1), mean, centre, side)

    @classmethod
    def batch(cls, crops: Sequence["Crop"]) -> "Crop":
        return cls(*map(np.stack, zip(*crops, strict=True)))


class Posture(NamedTuple):
    """The first two are Eq. 3, as (person, fact) in the order of POSTURE_FACTS."""

    logit: np.ndarray
    reliability: np.ndarray  # at most 0
    joints: np.ndarray  # (person, joint, xy), in patches


class PersonHead:
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._layers = Layers(arrays, _PREFIX)

    @staticmethod
    def shapes() -> Shapes:
        shapes: Shapes = dict.fromkeys(("place", "own_place"), (SIDE**2, HIDDEN))
        shapes |= layer_shapes("of_sample", HIDDEN, WIDTH) | layer_shapes("of_mean", HIDDEN, WIDTH)
        for layer in (f"layers.{number}" for number in range(LAYERS)):
            shapes |= layer_shapes(f"{layer}.attend.0", HIDDEN)
            shapes |= layer_shapes(f"{layer}.attend.1", 3 * HIDDEN, HIDDEN)
            shapes |= layer_shapes(f"{layer}.merge", HIDDEN, HIDDEN)
            shapes |= layer_shapes(f"{layer}.mix.0", HIDDEN)
            shapes |= layer_shapes(f"{layer}.mix.1", 2 * HIDDEN, HIDDEN)
            shapes |= layer_shapes(f"{layer}.mix.3", HIDDEN, 2 * HIDDEN)
        shapes |= layer_shapes("norm", HIDDEN)
        shapes |= layer_shapes("facts.logit", len(POSTURE_FACTS), HIDDEN)
        shapes |= layer_shapes("facts.reliability.0", HIDDEN, HIDDEN)
        shapes |= layer_shapes("facts.reliability.2", len(POSTURE_FACTS), HIDDEN)
        shapes |= layer_shapes("joints", 2 * len(JOINTS), HIDDEN)
        return {_PREFIX + name: shape for name, shape in shapes.items()}

    def postures(self, crops: Crop) -> Posture:
        layers = self._layers
        summaries = self.summaries(crops)
        reliability = layers.linear("facts.reliability.2", gelu(layers.linear("facts.reliability.0", summaries)))
        offsets = JOINT_UNIT * layers.linear("joints", summaries).reshape(len(summaries), -1, 2)
        joints = crops.centre[:, None] + crops.side[:, None, None] * offsets
        return Posture(layers.linear("facts.logit", summaries), log_expit(reliability), joints)

    def summaries(self, crops: Crop) -> np.ndarray:
        """(person, feature)."""
        layers = self._layers
        features, is_theirs = np.split(crops.samples, [WIDTH], axis=-1)
        samples = layers.linear("of_sample", features) + layers.arrays["place"] + is_theirs * layers.arrays["own_place"]
        tokens = np.concatenate([layers.linear("of_mean", crops.mean)[:, None], samples], axis=1)
        for number in range(LAYERS):
            tokens = self._through_layer(f"layers.{number}", tokens)
        return layers.norm("norm", tokens[:, 0] + tokens[:, 1:].mean(axis=1))

    def _through_layer(self, layer: str, tokens: np.ndarray) -> np.ndarray:
        layers = self._layers
        projected = layers.linear(f"{layer}.attend.1", layers.norm(f"{layer}.attend.0", tokens))
        queries, keys, values = projected.reshape(*tokens.shape[:2], 3, ATTENTION_HEADS, -1).transpose(2, 0, 3, 1, 4)
        weights = softmax(queries * queries.shape[-1] ** -0.5 @ keys.mT, axis=-1)
        tokens = tokens + layers.linear(f"{layer}.merge", (weights @ values).swapaxes(1, 2).reshape(tokens.shape))
        widened = layers.linear(f"{layer}.mix.1", layers.norm(f"{layer}.mix.0", tokens))
        return tokens + layers.linear(f"{layer}.mix.3", gelu(widened))
