"""Triton kernels for the rule layer. None stores a value for each row and rule: the backward pass recomputes them.

    score[row, state] = sum over rules of weight[rule, state] * product over slots of
                        (facts[row] . slope[slot, rule] + intercept[slot, rule])

Tensors are contiguous. Sums are float32, and no kernel uses atomics, so results repeat exactly.
"""
# Triton reads annotations, and only constexpr means something to it.
# mypy: allow-untyped-defs, disable-error-code="assignment"

import triton
import triton.language as tl


@triton.jit
def _tile(matrix, rows, row_count, columns, column_count):
    inside = (rows[:, None] < row_count) & (columns[None, :] < column_count)
    return tl.load(matrix + rows[:, None].to(tl.int64) * column_count + columns[None, :], mask=inside, other=0.0)


@triton.jit
def _put(matrix, rows, row_count, columns, column_count, values):
    inside = (rows[:, None] < row_count) & (columns[None, :] < column_count)
    tl.store(matrix + rows[:, None].to(tl.int64) * column_count + columns[None, :], values, mask=inside)


@triton.jit
def _row_products(
    left, rows, row_count, right, rules, rule_count, width: tl.constexpr, block: tl.constexpr, precision: tl.constexpr
):
    """left[rows] @ right[rules].T"""
    total = tl.zeros((rows.shape[0], rules.shape[0]), tl.float32)
    for start in range(0, width, block):
        columns = start + tl.arange(0, block)
        one, other = _tile(left, rows, row_count, columns, width), _tile(right, rules, rule_count, columns, width)
        total = tl.dot(one, tl.trans(other), total, input_precision=precision)
    return total


@triton.jit
def _slot_values(
    facts, slope, intercept, rows, row_count, rules, rule_count,
    fact_count: tl.constexpr, slot_count: tl.constexpr, fact_block: tl.constexpr, precision: tl.constexpr,
):  # fmt: skip
    """A (row, rule) tile for each slot."""
    values = ()
    for slot in tl.static_range(slot_count):
        slopes = slope + slot * rule_count * fact_count
        value = _row_products(facts, rows, row_count, slopes, rules, rule_count, fact_count, fact_block, precision)
        value += tl.load(intercept + slot * rule_count + rules, mask=rules < rule_count, other=0.0)[None, :]
        values = values + (value,)  # noqa: RUF005 - Triton has no unpacking
    return values


@triton.jit
def _times_others(product, values, left_out: tl.constexpr):
    """No division, so it is exact where a literal is 0."""
    for slot in tl.static_range(len(values)):
        if slot != left_out:
            product *= values[slot]
    return product


@triton.jit
def scores(
    facts, slope, intercept, weight, score, row_count, rule_count,
    fact_count: tl.constexpr, state_count: tl.constexpr, slot_count: tl.constexpr, precision: tl.constexpr,
    row_block: tl.constexpr, rule_block: tl.constexpr, fact_block: tl.constexpr, state_block: tl.constexpr,
):  # fmt: skip
    """The grid is (rows, states, shares of the rules); `score` is (share, row, state)."""
    rows = tl.program_id(0) * row_block + tl.arange(0, row_block)
    states = tl.program_id(1) * state_block + tl.arange(0, state_block)
    total = tl.zeros((row_block, state_block), tl.float32)
    for start in range(tl.program_id(2) * rule_block, rule_count, tl.num_programs(2) * rule_block):
        rules = start + tl.arange(0, rule_block)
        values = _slot_values(
            facts, slope, intercept, rows, row_count, rules, rule_count, fact_count, slot_count, fact_block, precision
        )
        weights = _tile(weight, rules, rule_count, states, state_count)
        total = tl.dot(_times_others(values[0], values, 0).to(weights.dtype), weights, total, input_precision=precision)
    _put(score + tl.program_id(2).to(tl.int64) * row_count * state_count, rows, row_count, states, state_count, total)


@triton.jit
def fact_gradients(
    facts, slope, intercept, weight, score_gradient, fact_gradient, row_count, rule_count,
    fact_count: tl.constexpr, state_count: tl.constexpr, slot_count: tl.constexpr, precision: tl.constexpr,
    row_block: tl.constexpr, rule_block: tl.constexpr, fact_block: tl.constexpr, state_block: tl.constexpr,
):  # fmt: skip
    """The grid is (rows, facts, shares of the rules); `fact_gradient` is (share, row, fact)."""
    rows = tl.program_id(0) * row_block + tl.arange(0, row_block)
    columns = tl.program_id(1) * fact_block + tl.arange(0, fact_block)
    total = tl.zeros((row_block, fact_block), tl.float32)
    for start in range(tl.program_id(2) * rule_block, rule_count, tl.num_programs(2) * rule_block):
        rules = start + tl.arange(0, rule_block)
        values = _slot_values(
            facts, slope, intercept, rows, row_count, rules, rule_count, fact_count, slot_count, fact_block, precision
        )
        pull = _row_products(
            score_gradient, rows, row_count, weight, rules, rule_count, state_count, state_block, precision
        )
        for slot in tl.static_range(slot_count):
            slopes = _tile(slope + slot * rule_count * fact_count, rules, rule_count, columns, fact_count)
            total = tl.dot(_times_others(pull, values, slot).to(slopes.dtype), slopes, total, input_precision=precision)
    place = fact_gradient + tl.program_id(2).to(tl.int64) * row_count * fact_count
    _put(place, rows, row_count, columns, fact_count, total)


@triton.jit
def rule_gradients(
    facts, slope, intercept, weight, score_gradient, slope_gradient, intercept_gradient, weight_gradient,
    row_count, rule_count,
    fact_count: tl.constexpr, state_count: tl.constexpr, slot_count: tl.constexpr, precision: tl.constexpr,
    row_block: tl.constexpr, rule_block: tl.constexpr, fact_block: tl.constexpr, state_block: tl.constexpr,
):  # fmt: skip
    """The grid is (rules, facts and states alike, shares of the rows); the share is each gradient's first axis."""
    rules, share = tl.program_id(0) * rule_block + tl.arange(0, rule_block), tl.program_id(2).to(tl.int64)
    columns = tl.program_id(1) * fact_block + tl.arange(0, fact_block)
    states = tl.program_id(1) * state_block + tl.arange(0, state_block)
    of_weights = tl.zeros((rule_block, state_block), tl.float32)
    of_slopes, of_intercepts = (), ()
    for _ in tl.static_range(slot_count):
        of_slopes = of_slopes + (tl.zeros((rule_block, fact_block), tl.float32),)  # noqa: RUF005
        of_intercepts = of_intercepts + (tl.zeros((rule_block,), tl.float32),)  # noqa: RUF005
    for start in range(tl.program_id(2) * row_block, row_count, tl.num_programs(2) * row_block):
        rows = start + tl.arange(0, row_block)
        values = _slot_values(
            facts, slope, intercept, rows, row_count, rules, rule_count, fact_count, slot_count, fact_block, precision
        )
        pull = _row_products(
            score_gradient, rows, row_count, weight, rules, rule_count, state_count, state_block, precision
        )
        known = _tile(facts, rows, row_count, columns, fact_count)
        strength = tl.trans(_times_others(values[0], values, 0).to(known.dtype))
        pushes = _tile(score_gradient, rows, row_count, states, state_count)
        of_weights = tl.dot(strength, pushes, of_weights, input_precision=precision)
        slopes, intercepts = (), ()
        for slot in tl.static_range(slot_count):
            of_slot = _times_others(pull, values, slot)
            summed = tl.dot(tl.trans(of_slot.to(known.dtype)), known, of_slopes[slot], input_precision=precision)
            slopes = slopes + (summed,)  # noqa: RUF005
            intercepts = intercepts + (of_intercepts[slot] + tl.sum(of_slot, axis=0),)  # noqa: RUF005
        of_slopes, of_intercepts = slopes, intercepts
    _put(weight_gradient + share * rule_count * state_count, rules, rule_count, states, state_count, of_weights)
    for slot in tl.static_range(slot_count):
        first = (share * slot_count + slot) * rule_count
        _put(slope_gradient + first * fact_count, rules, rule_count, columns, fact_count, of_slopes[slot])
        tl.store(
            intercept_gradient + first + rules, of_intercepts[slot], (rules < rule_count) & (tl.program_id(1) == 0)
        )
