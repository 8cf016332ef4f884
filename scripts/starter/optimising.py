"""The training loop that both parts of the network share."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from logipar.nn.device import quick_arithmetic
from logipar.perception.people.pretrained import WIDTH
from logipar.progress import track

_MOST_GRADIENT = 1.0
_WARM_UP_SHARE = 0.1


def optimise(module: nn.Module, next_loss: Callable[[], Tensor], steps: int, rate: float, decay: float) -> None:
    optimiser = torch.optim.AdamW(module.parameters(), weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps + 1, pct_start=_WARM_UP_SHARE)
    for _ in track(range(steps), f"Training the {type(module).__name__}", steps):
        with quick_arithmetic(torch.device("cpu")):
            loss = next_loss()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(module.parameters(), _MOST_GRADIENT)
        optimiser.step()
        schedule.step()


def kept_features(count: int, dropped_share: float) -> Tensor:
    """(count, feature) factors. Renders and life differ in some features, and no answer may rest on those alone."""
    return nn.functional.dropout(torch.ones(count, WIDTH), dropped_share)
