"""The small kernels that make the operands of the products, and that take the gradients back to the parameters.

A tile of an operand is held as a tuple of 16-bit pieces, the largest first.
"""
# Triton reads annotations, and only constexpr means something to it.
# mypy: allow-untyped-defs, disable-error-code="annotation-unchecked,assignment"
# Triton cannot unpack a tuple into another.
# ruff: noqa: RUF005

import triton
import triton.language as tl


@triton.jit
def split(values, dtype: tl.constexpr, piece_count: tl.constexpr):
    """Each piece holds what rounding left out of those before it."""
    pieces = ()
    for _ in tl.static_range(piece_count):
        piece = values.to(dtype)
        pieces = pieces + (piece,)
        values -= piece.to(tl.float32)
    return pieces


@triton.jit
def store_pieces(pointers, values, inside, width: tl.constexpr, piece_count: tl.constexpr):
    pieces = split(values, pointers.dtype.element_ty, piece_count)
    for index in tl.static_range(piece_count):
        tl.store(pointers + index * width, pieces[index], mask=inside)


@triton.jit
def load_pieces(operand, rows, columns, width: tl.constexpr, piece_count: tl.constexpr):
    """A (row, column) tile of a (row, piece, column) operand."""
    pointers = operand + rows[:, None].to(tl.int64) * (piece_count * width) + columns[None, :]
    pieces = ()
    for index in tl.static_range(piece_count):
        pieces = pieces + (tl.load(pointers + index * width),)
    return pieces


@triton.jit
def transposed(pieces):
    result = ()
    for index in tl.static_range(len(pieces)):
        result = result + (tl.trans(pieces[index]),)
    return result


@triton.jit
def add_product(total, left, right):
    """total + left @ right. Products of two small pieces are below the precision of the operands, and are left out."""
    # Tensor cores round a sum toward zero, so a long one drifts. Three pieces are exact enough for that to show.
    adds_apart: tl.constexpr = len(left) > 2
    result = tl.full(total.shape, 0.0, tl.float32) if adds_apart else total
    for order in tl.static_range(len(left) - 1, -1, -1):  # the smallest products first
        for index in tl.static_range(order + 1):
            result = tl.dot(left[index], right[order - index], result)
    return total + result if adds_apart else result


@triton.jit
def split_matrix(
    matrix, prior, operand, row_count, row_stride, column_stride,
    column_count: tl.constexpr, width: tl.constexpr, piece_count: tl.constexpr,
    row_block: tl.constexpr, column_block: tl.constexpr,
):  # fmt: skip
    """Write a (row, column) matrix as an operand. If there is a `prior`, it stands in for NaN.

    The grid is (blocks of rows, blocks of columns).
    """
    rows = tl.program_id(0).to(tl.int64) * row_block + tl.arange(0, row_block)[:, None]
    columns = tl.program_id(1).to(tl.int64) * column_block + tl.arange(0, column_block)[None, :]
    inside = (rows < row_count) & (columns < column_count)
    values = tl.load(matrix + rows * row_stride + columns * column_stride, mask=inside, other=0.0).to(tl.float32)
    if prior is not None:
        priors = tl.load(prior + columns, mask=columns < column_count, other=0.0).to(tl.float32)
        values = tl.where(values != values, priors, values)
    store_pieces(operand + rows * (piece_count * width) + columns, values, None, width, piece_count)


@triton.jit
def _logits(selection, uniform, offsets, inside, temperature):
    """Selection logits, with Gumbel noise if there are uniform draws to make it from."""
    logits = tl.load(selection + offsets, mask=inside, other=-float("inf")).to(tl.float32)
    if uniform is not None:
        draws = tl.load(uniform + offsets, mask=inside, other=0.5).to(tl.float32)
        logits -= tl.log(-tl.log(tl.maximum(draws, 1e-20)))  # the floor is that of RuleLayer's own noise
    return logits / temperature


@triton.jit
def _choice(selection, uniform, slots, is_real, temperature, facts, fact_count: tl.constexpr):
    """The softmax of each slot in a column: its share for each fact, for each negated fact, and for staying empty."""
    first = slots * (2 * fact_count + 1)
    inside = is_real & (facts < fact_count)
    plain = _logits(selection, uniform, first + facts, inside, temperature)
    negated = _logits(selection, uniform, first + fact_count + facts, inside, temperature)
    empty = _logits(selection, uniform, first + 2 * fact_count, is_real, temperature)
    empty = tl.where(is_real, empty, 0.0)  # the slots of a padding rule are empty
    largest = tl.maximum(tl.max(tl.maximum(plain, negated), axis=1, keep_dims=True), empty)
    plain = tl.exp(plain - largest)
    negated = tl.exp(negated - largest)
    empty = tl.exp(empty - largest)
    total = tl.sum(plain + negated, axis=1, keep_dims=True) + empty
    return plain / total, negated / total, empty / total


@triton.jit
def rule_operands(
    selection, uniform, rule_weight, slope, intercept, weight, temperature, rule_count,
    fact_count: tl.constexpr, state_count: tl.constexpr, slot_count: tl.constexpr, piece_count: tl.constexpr,
    fact_width: tl.constexpr, state_width: tl.constexpr, rule_group: tl.constexpr,
):  # fmt: skip
    """Sample each slot's choice, and write the slopes, intercepts and weights. The grid is (groups of rules, slots)."""
    rules = tl.program_id(0).to(tl.int64) * rule_group + tl.arange(0, rule_group)[:, None]
    rule_width = tl.num_programs(0) * rule_group
    slots = rules * slot_count + tl.program_id(1)
    is_real = rules < rule_count
    facts = tl.arange(0, triton.next_power_of_2(fact_width))[None, :]
    plain, negated, empty = _choice(selection, uniform, slots, is_real, temperature, facts, fact_count)
    slopes = slope + slots * (piece_count * fact_width) + facts
    store_pieces(slopes, plain - negated, facts < fact_width, fact_width, piece_count)
    tl.store(intercept + tl.program_id(1) * rule_width + rules, tl.sum(negated, axis=1, keep_dims=True) + empty)
    if tl.program_id(1) == 0:
        states = tl.arange(0, triton.next_power_of_2(state_width))[None, :]
        values = tl.load(rule_weight + rules * state_count + states, mask=is_real & (states < state_count), other=0.0)
        weights = weight + rules * (piece_count * state_width) + states
        store_pieces(weights, values.to(tl.float32), states < state_width, state_width, piece_count)


@triton.jit
def _sum_of_parts(parts, rows, part_count, columns, width: tl.constexpr):
    """Sum a (row, part, column) tensor over its parts, always in the same order."""
    total = tl.zeros((rows.shape[0], columns.shape[1]), tl.float32)
    for part in tl.range(part_count, loop_unroll_factor=4):
        total += tl.load(parts + (rows * part_count + part) * width + columns, mask=columns < width, other=0.0)
    return total


@triton.jit
def parameter_gradients(
    selection, uniform, slope_parts, intercept_parts, weight_parts, selection_gradient, weight_gradient,
    temperature, rule_count, part_count,
    fact_count: tl.constexpr, state_count: tl.constexpr, slot_count: tl.constexpr,
    fact_width: tl.constexpr, state_width: tl.constexpr, rule_group: tl.constexpr,
):  # fmt: skip
    """Add up the partial sums of `rule_gradients`, and go back through the softmax. The grid is as above."""
    rules = tl.program_id(0).to(tl.int64) * rule_group + tl.arange(0, rule_group)[:, None]
    slots = rules * slot_count + tl.program_id(1)
    is_real = rules < rule_count
    facts = tl.arange(0, triton.next_power_of_2(fact_width))[None, :]
    of_slope = _sum_of_parts(slope_parts, slots, part_count, facts, fact_width)
    of_intercept = _sum_of_parts(intercept_parts, slots, part_count, tl.arange(0, 1)[None, :], 1)

    # The slope is plain - negated, and the intercept is negated + empty.
    plain, negated, empty = _choice(selection, uniform, slots, is_real, temperature, facts, fact_count)
    of_negated = of_intercept - of_slope
    mean = tl.sum(plain * of_slope + negated * of_negated, axis=1, keep_dims=True) + empty * of_intercept
    first = selection_gradient + slots * (2 * fact_count + 1)
    inside = is_real & (facts < fact_count)
    tl.store(first + facts, plain * (of_slope - mean) / temperature, mask=inside)
    tl.store(first + fact_count + facts, negated * (of_negated - mean) / temperature, mask=inside)
    tl.store(first + 2 * fact_count, empty * (of_intercept - mean) / temperature, mask=is_real)

    if tl.program_id(1) == 0:
        states = tl.arange(0, triton.next_power_of_2(state_width))[None, :]
        of_weight = _sum_of_parts(weight_parts, rules, part_count, states, state_width)
        tl.store(weight_gradient + rules * state_count + states, of_weight, mask=is_real & (states < state_count))
