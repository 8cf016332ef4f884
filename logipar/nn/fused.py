"""The rule kernels as a torch operator, so that autograd, autocast and torch.compile can use them."""

from typing import Any

import torch
from torch import Tensor

from logipar.errors import InputError

# Short axes are shared out until there are about this many programs: two for each processor of an H100.
_PROGRAMS = 264


def fused_scores(facts: Tensor, slope: Tensor, intercept: Tensor, weight: Tensor) -> Tensor:
    """(row, fact), (slot, rule, fact), (slot, rule) and (rule, state) to float32 (row, state), without the bias."""
    kind = facts.device.type
    dtype = torch.get_autocast_dtype(kind) if kind != "meta" and torch.is_autocast_enabled(kind) else weight.dtype
    facts, slope, weight = (each.to(dtype).contiguous() for each in (facts, slope, weight))
    return _scores(facts, slope, intercept.float().contiguous(), weight)


def tiling(kernel: str, fact_count: int, slot_count: int, state_count: int, dtype: torch.dtype) -> dict[str, Any]:
    """A kernel's constants. Its tiles for all the slots must fit the registers together."""

    def block(count: int, most: int) -> int:
        return min(most, max(16, 1 << (count - 1).bit_length()))

    is_wide = dtype == torch.float32 or slot_count > 4
    by_rules = kernel == "rule_gradients"
    return {
        "fact_count": fact_count,
        "state_count": state_count,
        "slot_count": slot_count,
        # Three products in TF32 keep float32's accuracy, and still run on tensor cores.
        "precision": "tf32x3"
        if dtype == torch.float32 and torch.backends.cuda.matmul.fp32_precision != "tf32"
        else "tf32",
        "row_block": 32 if by_rules else 128,
        "rule_block": (32 if is_wide else 64) if by_rules else (16 if is_wide else 32),
        "fact_block": block(fact_count, 64),
        "state_block": block(state_count, 64),
        "num_warps": 8,
        "num_stages": 2,
    }


@torch.library.custom_op("logipar::rule_scores", mutates_args=())
def _scores(facts: Tensor, slope: Tensor, intercept: Tensor, weight: Tensor) -> Tensor:
    return _by_rows("scores", (facts, slope, intercept, weight), weight.shape[1], "state_block")


@torch.library.custom_op("logipar::fact_gradients", mutates_args=())
def _fact_gradients(facts: Tensor, slope: Tensor, intercept: Tensor, weight: Tensor, gradient: Tensor) -> Tensor:
    return _by_rows("fact_gradients", (facts, slope, intercept, weight, gradient), facts.shape[1], "fact_block")


@torch.library.custom_op("logipar::rule_gradients", mutates_args=())
def _rule_gradients(facts: Tensor, slope: Tensor, intercept: Tensor, weight: Tensor, gradient: Tensor) -> list[Tensor]:
    (slot_count, rule_count, fact_count), state_count = slope.shape, weight.shape[1]
    tiles = tiling("rule_gradients", fact_count, slot_count, state_count, facts.dtype)
    columns = max(_blocks(fact_count, tiles["fact_block"]), _blocks(state_count, tiles["state_block"]))
    grid = _grid(_blocks(rule_count, tiles["rule_block"]), columns, _blocks(len(facts), tiles["row_block"]))
    shares = [each.new_empty(grid[2], *each.shape, dtype=torch.float32) for each in (slope, intercept, weight)]
    _launch("rule_gradients", grid, (facts, slope, intercept, weight, gradient, *shares), tiles)
    return list(map(_summed, shares))


def _by_rows(kernel: str, tensors: tuple[Tensor, ...], width: int, block: str) -> Tensor:
    facts, slope, _, weight = tensors[:4]
    tiles = tiling(kernel, facts.shape[1], len(slope), weight.shape[1], facts.dtype)
    rows, rules = _blocks(len(facts), tiles["row_block"]), _blocks(len(weight), tiles["rule_block"])
    grid = _grid(rows, _blocks(width, tiles[block]), rules)
    shares = facts.new_empty(grid[2], len(facts), width, dtype=torch.float32)
    _launch(kernel, grid, (*tensors, shares), tiles)
    return _summed(shares)


def _launch(kernel: str, grid: tuple[int, int, int], tensors: tuple[Tensor, ...], tiles: dict[str, Any]) -> None:
    try:
        from logipar.nn import kernels
    except ImportError:
        raise InputError("The fused rule layer needs Triton. Install it, or use the plain layer.") from None
    with torch.cuda.device_of(tensors[0]):
        getattr(kernels, kernel)[grid](*tensors, len(tensors[0]), len(tensors[3]), **tiles)


def _blocks(count: int, block: int) -> int:
    return max(1, -(-count // block))


def _grid(first: int, second: int, most_shares: int) -> tuple[int, int, int]:
    return first, second, max(1, min(most_shares, _PROGRAMS // (first * second)))


def _summed(shares: Tensor) -> Tensor:
    return shares.sum(dim=0) if len(shares) > 1 else shares[0]


def _backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    inputs = context.saved_tensors
    gradient = gradient.to(inputs[0].dtype).contiguous()
    of_facts = _fact_gradients(*inputs, gradient) if context.needs_input_grad[0] else None
    of_rules = _rule_gradients(*inputs, gradient) if any(context.needs_input_grad[1:]) else [None] * 3
    return of_facts, *of_rules


def _like(tensor: Tensor) -> Tensor:
    return torch.empty_like(tensor, dtype=torch.float32)


_scores.register_fake(lambda facts, slope, intercept, weight: intercept.new_empty(facts.shape[0], weight.shape[1]))
_fact_gradients.register_fake(lambda facts, *others: _like(facts))
_rule_gradients.register_fake(lambda facts, *others: list(map(_like, others[:3])))
_scores.register_autograd(_backward, setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs))
