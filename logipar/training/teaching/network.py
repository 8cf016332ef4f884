"""From evidence to taught facts, in torch (Eq. 3-5), to train. `read_facts` gives the same in NumPy."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from logipar.nn import ViewFusion
from logipar.perception.taught.facts import Inputs
from logipar.perception.taught.heads import Weights


class TaughtFacts(NamedTuple):
    view_logit: Tensor  # (batch, view, fact)
    logit: Tensor  # (batch, fact); 0 where no view can tell
    confidence: Tensor  # (batch, fact); NaN is unknown
    shares: Tensor  # (batch, view, fact)


class TaughtNetwork(nn.Module):
    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.tensor(weights.weight))
        self.bias = nn.Parameter(torch.tensor(weights.bias))
        self.reliability_weight = nn.Parameter(torch.tensor(weights.reliability_weight))
        self.cue_weight = nn.Parameter(torch.tensor(weights.cue_weight))

    def forward(self, inputs: Inputs) -> TaughtFacts:
        view_logit = (inputs.features * self.weight).sum(-1) + self.bias + inputs.measured
        reliability = (inputs.features * self.reliability_weight).sum(-1) + (inputs.cues * self.cue_weight).sum(-1)
        # Which views are present differs between facts, so each fact is fused as a batch entry of its own.
        batch_size, _, fact_count = view_logit.shape
        fused = ViewFusion()(_by_fact(view_logit), _by_fact(reliability), _by_fact(inputs.present)[..., 0])
        logit = fused.logit.view(batch_size, fact_count)
        confidence = logit.sigmoid().masked_fill(~inputs.present.any(1), torch.nan).masked_fill(inputs.is_false, 0.0)
        shares = fused.attribution.view(batch_size, fact_count, -1).transpose(1, 2)
        return TaughtFacts(view_logit, logit, confidence, shares)

    def weights(self) -> Weights:
        return Weights(*(getattr(self, name).detach().cpu().numpy() for name in Weights._fields))


def _by_fact(values: Tensor) -> Tensor:
    """(batch, view, fact) to (batch x fact, view, 1)."""
    return values.transpose(1, 2).flatten(0, 1)[..., None]
