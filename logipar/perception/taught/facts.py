"""From evidence to taught facts (Eq. 3-5)."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from logipar.perception.fusion import view_shares
from logipar.perception.taught.evidence import Evidence
from logipar.perception.taught.heads import MEASURED, TaughtHeads, Weights
from logipar.perception.taught.measures import MEASURED_NAMES
from logipar.perception.taught.regions import PERSON, REGIONS

_MOMENTS_AT_ONCE = 1024  # bounds the memory


class Inputs(NamedTuple):
    """The evidence, arranged by fact. Training turns the arrays into tensors."""

    features: Any  # (batch, view, fact, feature): those of the fact's region
    measured: Any  # (batch, view, fact): the logit of a measured fact, and 0 for any other
    cues: Any  # (batch, view, fact, cue): 0 for a fact about the room
    present: Any  # (batch, view, fact): whether the view can tell
    is_false: Any  # (batch, fact): it is about the person, and nobody is there

    @classmethod
    def of(cls, evidence: Evidence, regions: Mapping[str, str]) -> "Inputs":
        is_measured = np.array([region == MEASURED for region in regions.values()])
        places = np.array([REGIONS.index(PERSON if region == MEASURED else region) for region in regions.values()])
        is_of_person = places == REGIONS.index(PERSON)
        columns = [MEASURED_NAMES.index(fact) if region == MEASURED else 0 for fact, region in regions.items()]
        measured = np.where(is_measured, evidence.measured[:, :, columns], np.float32(0))
        is_shown = np.where(is_of_person, evidence.shows_person[..., None], evidence.is_legible[..., None])
        return cls(
            evidence.features[:, :, places],
            np.nan_to_num(measured),
            evidence.cues[:, :, None] * is_of_person[:, None],
            is_shown & ~np.isnan(measured),
            evidence.is_empty[:, None] & is_of_person,
        )


def read_facts(heads: TaughtHeads, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
    """The (moment, fact) confidences, where NaN is unknown, and the (moment, view, fact) shares."""
    moments = np.arange(len(evidence.is_empty))
    batches = np.split(moments, moments[_MOMENTS_AT_ONCE::_MOMENTS_AT_ONCE])
    parts = [_fused(heads.weights, Inputs.of(evidence.take(batch), heads.regions)) for batch in batches]
    confidence, shares = zip(*parts, strict=True)
    return np.concatenate(confidence, dtype=float), np.concatenate(shares, dtype=float)


def _fused(weights: Weights, inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
    view_logit = np.vecdot(inputs.features, weights.weight) + weights.bias + inputs.measured
    reliability = np.vecdot(inputs.features, weights.reliability_weight) + np.vecdot(inputs.cues, weights.cue_weight)
    shares = view_shares(reliability, inputs.present)
    confidence = np.where(inputs.present.any(axis=1), expit((shares * view_logit).sum(axis=1)), np.nan)
    return np.where(inputs.is_false, 0.0, confidence), shares
