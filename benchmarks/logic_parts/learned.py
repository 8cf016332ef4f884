"""Learning both the digits and the rules over them, from the sum of two digits or from its parity."""

import statistics
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import torch
from torch import Tensor, nn

from benchmarks.common import print_header, print_row
from benchmarks.logic_parts.digits import LEARNING_RATE, DigitNetwork, held_out, training_batches
from logipar.nn import RuleLayer

_SEEDS = range(10)
_STEPS = 1000
_RULE_LEARNING_RATE = 0.1
_LAST_TEMPERATURE = 0.2
_MLP_WIDTH = 128
_GOOD = 0.9  # an accuracy
_GROUPS = [[f"{side}_{symbol}" for symbol in range(10)] for side in ("left", "right")]
_TASKS = {"Sum": 19, "Parity": 2}  # by their number of answers


class Score(NamedTuple):
    accuracy: float
    symbols: int  # those that some picture is read as


def _states(count: int) -> list[str]:
    return [f"is_{answer}" for answer in range(count)]


def _mlp(count: int) -> nn.Module:
    return nn.Sequential(nn.Linear(20, _MLP_WIDTH), nn.ReLU(), nn.Linear(_MLP_WIDTH, count))


def _searched(count: int) -> nn.Module:
    return RuleLayer(_GROUPS[0] + _GROUPS[1], _states(count))


def _grouped(count: int) -> nn.Module:
    return RuleLayer.from_groups(_GROUPS, _states(count))


_HEADS = {"An MLP, on the logits": _mlp, "`RuleLayer`": _searched, "`RuleLayer.from_groups`": _grouped}


def _trained(
    make_head: Callable[[int], nn.Module], count: int, seed: int, *, normalised: bool
) -> tuple[DigitNetwork, nn.Module]:
    torch.manual_seed(seed)
    network = DigitNetwork(normalised=normalised)
    head = make_head(count)
    head_rate = _RULE_LEARNING_RATE if isinstance(head, RuleLayer) else LEARNING_RATE
    groups = [{"params": network.parameters()}, {"params": head.parameters(), "lr": head_rate}]
    optimiser = torch.optim.Adam(groups, lr=LEARNING_RATE, fused=True)
    for step, (pictures, values) in enumerate(training_batches(2, _STEPS)):
        if isinstance(head, RuleLayer):
            head.temperature = _LAST_TEMPERATURE ** (step / _STEPS)
        optimiser.zero_grad()
        nn.functional.cross_entropy(_answer(network, head, pictures), values.sum(1) % count).backward()
        optimiser.step()
    return network.eval(), head.eval()


def _answer(network: DigitNetwork, head: nn.Module, pictures: Tensor) -> Tensor:
    return head((network(pictures) if isinstance(head, RuleLayer) else network.logits(pictures)).flatten(1))


@torch.no_grad()
def _score(network: DigitNetwork, head: nn.Module, count: int) -> Score:
    pictures, values = held_out(2)
    is_right = _answer(network, head, pictures).argmax(-1) == values.sum(1) % count
    return Score(is_right.float().mean().item(), len(network(pictures).argmax(-1).unique()))


def learned() -> None:
    print_header("Task", "Head", "Batch norm", "Accuracy: median (range)", "Symbols in use", f"Seeds at {_GOOD:.2f}")
    for task, count in _TASKS.items():
        for normalised, (name, head) in product((False, True), _HEADS.items()):
            runs = [_score(*_trained(head, count, seed, normalised=normalised), count) for seed in _SEEDS]
            accuracies = [run.accuracy for run in runs]
            spread = f"{statistics.median(accuracies):.2f} ({min(accuracies):.2f} to {max(accuracies):.2f})"
            symbols = statistics.median_low(run.symbols for run in runs)
            reached = f"{sum(each >= _GOOD for each in accuracies)} of {len(runs)}"
            print_row(task, name, "yes" if normalised else "no", spread, symbols, reached)
