"""The three large kernels. None stores a value for each row and rule: the backward pass recomputes them.

score[row, state] = sum over rules of weight[rule, state] * product over slots of
                    (facts[row] . slope[rule, slot] + intercept[slot, rule])
"""
# Triton reads annotations, and only constexpr means something to it.
# mypy: allow-untyped-defs, disable-error-code="assignment"
# Triton cannot unpack a tuple into another.
# ruff: noqa: RUF005

import triton
import triton.language as tl

from logipar.nn.kernels.operands import add_product, load_pieces, split, transposed


@triton.jit
def _own_columns(width: tl.constexpr, block: tl.constexpr):
    """This program's block of columns. If there is only one, the compiler can tell, and loads each tile once."""
    columns = tl.arange(0, block)
    if width > block:
        columns += tl.program_id(1) % (width // block) * block
    return columns


@triton.jit
def _row_products(
    left, left_rows, right, right_rows, width: tl.constexpr, block: tl.constexpr, piece_count: tl.constexpr
):
    """left[left_rows] @ right[right_rows].T"""
    total = tl.zeros((left_rows.shape[0], right_rows.shape[0]), tl.float32)
    for start in range(0, width, block):
        columns = start + tl.arange(0, block)
        left_tile = load_pieces(left, left_rows, columns, width, piece_count)
        right_tile = load_pieces(right, right_rows, columns, width, piece_count)
        total = add_product(total, left_tile, transposed(right_tile))
    return total


@triton.jit
def _slot_gradients(strength_gradient, values):
    """The gradient of each slot's value, and the product of them all. No division, so a literal at 0 is exact."""
    before = (values[0],)  # before[slot] is the product of the values up to and including that slot
    for slot in tl.static_range(1, len(values)):
        before = before + (before[slot - 1] * values[slot],)
    gradients = ()
    after = strength_gradient
    for slot in tl.static_range(len(values) - 1, 0, -1):
        gradients = (after * before[slot - 1],) + gradients
        after *= values[slot]
    return (after,) + gradients, before[len(values) - 1]


@triton.jit
def rule_scores(
    facts, slope, intercept, weight, score, row_count, rule_width,
    state_count: tl.constexpr, slot_count: tl.constexpr, piece_count: tl.constexpr,
    fact_width: tl.constexpr, state_width: tl.constexpr,
    row_block: tl.constexpr, rule_block: tl.constexpr, fact_block: tl.constexpr, state_block: tl.constexpr,
):  # fmt: skip
    """Write the (row, state) scores. The grid is (blocks of rows, blocks of states)."""
    rows = tl.program_id(0) * row_block + tl.arange(0, row_block)
    states = _own_columns(state_width, state_block)
    total = tl.zeros((row_block, state_block), tl.float32)
    for start in range(0, rule_width, rule_block):
        rules = start + tl.arange(0, rule_block)
        strength = tl.full((row_block, rule_block), 1.0, tl.float32)
        for slot in tl.static_range(slot_count):
            slots = rules * slot_count + slot
            value = _row_products(facts, rows, slope, slots, fact_width, fact_block, piece_count)
            strength *= value + tl.load(intercept + slot * rule_width + rules)[None, :]
        weights = load_pieces(weight, rules, states, state_width, piece_count)
        total = add_product(total, split(strength, facts.dtype.element_ty, piece_count), weights)
    inside = (rows[:, None] < row_count) & (states[None, :] < state_count)
    tl.store(score + rows[:, None].to(tl.int64) * state_count + states[None, :], total, mask=inside)


@triton.jit
def fact_gradients(
    facts, slope, intercept, weight, score_gradient, confidence, confidence_gradient, row_count, rule_width,
    fact_count: tl.constexpr, slot_count: tl.constexpr, piece_count: tl.constexpr,
    fact_width: tl.constexpr, state_width: tl.constexpr,
    row_block: tl.constexpr, rule_block: tl.constexpr, fact_block: tl.constexpr, state_block: tl.constexpr,
):  # fmt: skip
    """Write the (row, fact) gradient, 0 where the confidence is NaN. The grid is (blocks of rows, blocks of facts)."""
    rows = tl.program_id(0) * row_block + tl.arange(0, row_block)
    columns = _own_columns(fact_width, fact_block)
    total = tl.zeros((row_block, fact_block), tl.float32)
    for start in range(0, rule_width, rule_block):
        rules = start + tl.arange(0, rule_block)
        values = ()
        for slot in tl.static_range(slot_count):
            slots = rules * slot_count + slot
            value = _row_products(facts, rows, slope, slots, fact_width, fact_block, piece_count)
            values = values + (value + tl.load(intercept + slot * rule_width + rules)[None, :],)
        of_strength = _row_products(score_gradient, rows, weight, rules, state_width, state_block, piece_count)
        of_values, _ = _slot_gradients(of_strength, values)
        for slot in tl.static_range(slot_count):
            slopes = load_pieces(slope, rules * slot_count + slot, columns, fact_width, piece_count)
            total = add_product(total, split(of_values[slot], facts.dtype.element_ty, piece_count), slopes)
    offsets = rows[:, None].to(tl.int64) * fact_count + columns[None, :]
    inside = (rows[:, None] < row_count) & (columns[None, :] < fact_count)
    given = tl.load(confidence + offsets, mask=inside)
    tl.store(confidence_gradient + offsets, tl.where(given != given, 0.0, total), mask=inside)


@triton.jit
def rule_gradients(
    facts, slope, intercept, weight, score_gradient, slope_parts, intercept_parts, weight_parts,
    row_count, rule_width,
    slot_count: tl.constexpr, piece_count: tl.constexpr, fact_width: tl.constexpr, state_width: tl.constexpr,
    row_block: tl.constexpr, rule_block: tl.constexpr, fact_block: tl.constexpr, state_block: tl.constexpr,
):  # fmt: skip
    """Write the gradients of the slopes, intercepts and weights, as a partial sum for each part of the rows.

    The grid is (blocks of rules, blocks of facts and of states alike, parts). The results are (rule, slot, part, fact),
    (rule, slot, part) and (rule, part, state). Tiles are (rule, row), so that they feed the next product untransposed.
    """
    rules = tl.program_id(0) * rule_block + tl.arange(0, rule_block)
    # Where one of the two axes has fewer blocks, the spare programs repeat some, and write the same numbers.
    columns = _own_columns(fact_width, fact_block)
    states = _own_columns(state_width, state_block)
    part = tl.program_id(2)
    part_count = tl.num_programs(2)
    of_weights = tl.zeros((rule_block, state_block), tl.float32)
    of_slopes = ()
    of_intercepts = ()
    for _ in tl.static_range(slot_count):
        of_slopes = of_slopes + (tl.zeros((rule_block, fact_block), tl.float32),)
        of_intercepts = of_intercepts + (tl.zeros((rule_block,), tl.float32),)

    for start in range(part * row_block, row_count, part_count * row_block):
        rows = start + tl.arange(0, row_block)
        values = ()
        for slot in tl.static_range(slot_count):
            slots = rules * slot_count + slot
            value = _row_products(slope, slots, facts, rows, fact_width, fact_block, piece_count)
            values = values + (value + tl.load(intercept + slot * rule_width + rules)[:, None],)
        of_strength = _row_products(weight, rules, score_gradient, rows, state_width, state_block, piece_count)
        of_values, strength = _slot_gradients(of_strength, values)
        of_scores = load_pieces(score_gradient, rows, states, state_width, piece_count)
        of_weights = add_product(of_weights, split(strength, facts.dtype.element_ty, piece_count), of_scores)
        known = load_pieces(facts, rows, columns, fact_width, piece_count)
        slope_sums = ()
        intercept_sums = ()
        for slot in tl.static_range(slot_count):
            of_value = split(of_values[slot], facts.dtype.element_ty, piece_count)
            slope_sums = slope_sums + (add_product(of_slopes[slot], of_value, known),)
            intercept_sums = intercept_sums + (of_intercepts[slot] + tl.sum(of_values[slot], axis=1),)
        of_slopes = slope_sums
        of_intercepts = intercept_sums

    places = rules.to(tl.int64) * part_count + part
    tl.store(weight_parts + places[:, None] * state_width + states[None, :], of_weights)
    for slot in tl.static_range(slot_count):
        places = (rules.to(tl.int64) * slot_count + slot) * part_count + part
        tl.store(slope_parts + places[:, None] * fact_width + columns[None, :], of_slopes[slot])
        tl.store(intercept_parts + places, of_intercepts[slot])
