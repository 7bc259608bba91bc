"""Elementwise ops at the ranks, and with the broadcasting, that the delegate gets right."""

from tflower.dialects import tfl
from tflower.dialects.tfl.elementwise import select
from tflower.dialects.tfl.quantization import is_per_axis
from tflower.ir import Operation, Value, one_of
from tflower.passes.gpu import limits
from tflower.passes.gpu.constants import quantized
from tflower.passes.gpu.table import BINARY, KERNELS, UNARY
from tflower.passes.gpu.tensors import RANK, as_image, count, fits, is_computed, lifted, sizes
from tflower.passes.tfl.broadcasting import with_expanded_operands, with_merged_axes
from tflower.passes.tfl.rebuilding import (
    rebuild,
    reshape_to,
    selected_by_broadcasting,
    with_operand,
)
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)

_ROW_BY_ROW = one_of(*UNARY, tfl.hard_swish, tfl.gelu, tfl.leaky_relu, tfl.softmax, tfl.dequantize)
BROADCASTING = one_of(*BINARY, tfl.add, tfl.mul, *limits.COMPARISONS, tfl.select_v2)


def _spread(x: Value, like: Value) -> Value:
    return x if x.shape == like.shape else tfl.broadcast_to(x, sizes(like))


@rules(_ROW_BY_ROW(), opaque=True)
def map_over_an_image(op: Operation, x: Value) -> Replacement:
    if x.rank == RANK or not is_computed(op.result):
        return None
    if fits(x) and is_computed(x) and not (op.definition is tfl.softmax and x.rank == 1):
        return None
    if not is_computed(x) and (op.definition is not tfl.dequantize or is_per_axis(x)):
        return None
    return reshape_to(rebuild(op, as_image(x)), sizes(x))


@rules(tfl.quantize, opaque=True)
def quantize_an_image(op: Operation, x: Value) -> Replacement:
    if fits(x) or is_per_axis(op.result):
        return None
    return reshape_to(quantized(as_image(x), op.result), sizes(x))


@rules(select, opaque=True)
def select_rows_by_broadcasting(op: Operation) -> Replacement:
    return selected_by_broadcasting(op)


def _is_scalar(x: Value) -> bool:
    return x.rank == 0 and not is_computed(x)


@rules(BROADCASTING(), opaque=True)
def broadcast_at_rank_four(op: Operation) -> Replacement:
    if len(sizes(op.result)) > RANK:
        return with_merged_axes(op, RANK, inner_rank=0) or with_expanded_operands(op)
    if all(x.rank == RANK or _is_scalar(x) for x in op.operands):
        return None
    is_sound = op.definition is not tfl.select_v2 and all(
        map(fits, filter(is_computed, op.operands))
    )
    if is_sound and fits(op.result) and not limits.broadcasting(op):
        return None
    operands = [x if _is_scalar(x) else lifted(x) for x in op.operands]
    return reshape_to(rebuild(op, *operands), sizes(op.result))


@rules(BROADCASTING(), opaque=True)
def merge_axes_out_of_the_batch(op: Operation) -> Replacement:
    """A constant must have a batch of 1."""
    batches = [sizes(x)[0] for x in op.operands if x.rank == RANK and not is_computed(x)]
    if op.definition is tfl.select_v2 or max(batches, default=1) == 1:
        return None
    return with_merged_axes(op, RANK - 1, inner_rank=0)


@rules(tfl.add, opaque=True)
def add_to_the_whole(op: Operation, x: Value, y: Value) -> Replacement:
    if limits.broadcasting(op) or not limits.addition(op):
        return None
    for first, second in ((x, y), (y, x)):
        if is_computed(first) and count(first) == count(op.result):
            is_led = limits.leads_addition(first, second)
            return rebuild(op, first, second) if is_led else rebuild(op, second, first)
    return with_operand(op, 1 - is_computed(x), _spread(x if is_computed(x) else y, op.result))


@rules(tfl.mul, opaque=True)
def widen_before_scaling(op: Operation, x: Value, y: Value) -> Replacement:
    if limits.broadcasting(op) or not limits.widening_factor(op):
        return None
    return with_operand(op, 1 - is_computed(x), _spread(x if is_computed(x) else y, op.result))


@rules(tfl.select_v2, opaque=True)
def spread_what_is_selected(op: Operation, condition: Value) -> Replacement:
    if condition.rank != RANK:
        return None
    if not limits.spreads_condition(condition, op.result):
        return with_operand(op, 0, _spread(condition, op.result))
    for place, x in enumerate(op.operands[1:], 1):
        if not limits.is_plain_choice(x, op.result):
            is_number = count(x) == 1 and not is_computed(x)
            return with_operand(
                op, place, reshape_to(x, ()) if is_number else _spread(x, op.result)
            )
    return None


def copy_of(x: Value) -> Value:
    """Unlike a reshape, a copy that the delegate does not see through."""
    return tfl.tile(x, [1] * len(sizes(x)))


@rules(tfl.maximum, opaque=True)
def copy_by_tiling(op: Operation, x: Value, y: Value) -> Replacement:
    """This is how `tfl-protect-shared-memory` writes a copy."""
    return copy_of(x) if x is y and x.element is op.result.element else None


@rules(one_of(*KERNELS)(), opaque=True)
def copy_a_repeated_operand(op: Operation) -> Replacement:
    if not all(fits(x) for x in op.operands if is_computed(x)):
        return None
    place = limits.repeated_operand(op)
    return None if place is None else with_operand(op, place, copy_of(op.operands[place]))


@rules(one_of(tfl.log, tfl.rsqrt, tfl.sqrt, tfl.div, tfl.pow_)(), opaque=True)
def refill_spare_lanes(op: Operation) -> Replacement:
    is_placed = fits(op.result) and all(fits(x) for x in op.operands if is_computed(x))
    return copy_of(rebuild(op, *op.operands)) if is_placed and limits.spare_lanes(op) else None
