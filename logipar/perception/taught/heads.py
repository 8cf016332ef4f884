"""The taught facts' linear heads: one for a fact's logit in a view, and one for that view's reliability (Eq. 3)."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import save

from logipar.perception.weights_file import read_arrays

MEASURED = "measured"  # stands in place of a region, for a fact whose logit is measured
CUES = ("reliability", "clarity", "out of sight")
# Before training, a view counts by the reliability that the starter gives it.
_FIRST_CUE_WEIGHTS = (1.0, 0.0, -2.5)


class Weights(NamedTuple):
    weight: np.ndarray  # (fact, feature)
    bias: np.ndarray  # (fact,)
    reliability_weight: np.ndarray  # (fact, feature)
    cue_weight: np.ndarray  # (fact, cue)

    @classmethod
    def untrained(cls, fact_count: int, feature_count: int) -> "Weights":
        return cls(
            weight=np.zeros((fact_count, feature_count), dtype=np.float32),
            bias=np.zeros(fact_count, dtype=np.float32),
            reliability_weight=np.zeros((fact_count, feature_count), dtype=np.float32),
            cue_weight=np.tile(np.array(_FIRST_CUE_WEIGHTS, dtype=np.float32), (fact_count, 1)),
        )

    @classmethod
    def load(cls, path: Path, fact_count: int, feature_count: int) -> "Weights":
        shapes = {name: array.shape for name, array in cls.untrained(fact_count, feature_count)._asdict().items()}
        return cls(**read_arrays(path, shapes))

    def to_bytes(self) -> bytes:
        return save({name: np.ascontiguousarray(array, np.float32) for name, array in self._asdict().items()})


class TaughtHeads(NamedTuple):
    regions: dict[str, str]  # for each fact, in the order of the weights: what it is about, or MEASURED
    weights: Weights

    @property
    def facts(self) -> tuple[str, ...]:
        return tuple(self.regions)

    def only(self, facts: Collection[str]) -> "TaughtHeads":
        is_kept = np.array([fact in facts for fact in self.regions], dtype=bool)
        regions = {fact: region for fact, region in self.regions.items() if fact in facts}
        return TaughtHeads(regions, Weights(*(array[is_kept] for array in self.weights)))

    @classmethod
    def joined(cls, parts: Iterable["TaughtHeads"]) -> "TaughtHeads":
        """No two of the parts may have a fact in common."""
        every_regions, every_weights = zip(*parts, strict=True)
        regions = {fact: region for each in every_regions for fact, region in each.items()}
        return cls(regions, Weights(*map(np.concatenate, zip(*every_weights, strict=True))))
