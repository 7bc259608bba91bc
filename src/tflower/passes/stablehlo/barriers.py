"""Hiding values from XLA's optimiser where it would go wrong."""

import math

from tflower.dialects import stablehlo
from tflower.ir import Module, Operation, Value
from tflower.ir.graph import replace_operand
from tflower.ir.types import I8, U8, bits_of
from tflower.passes.rounding import Rounding
from tflower.passes.stablehlo.sizes import scalar

ROUNDING = Rounding(
    {stablehlo.floor, stablehlo.ceil, stablehlo.round_nearest_afz, stablehlo.round_nearest_even},
    {stablehlo.convolution, stablehlo.dot, stablehlo.dot_general},
)


def add_barriers(module: Module) -> None:
    ops = module.body.walk()
    _keep_bitcasts_apart([op for op in ops if op.definition is stablehlo.bitcast_convert])
    for op in ops:
        if op.definition is stablehlo.divide:
            _protect_quotient(op)
        elif op.definition is stablehlo.convert:
            _protect_bytes(op)
        elif op.definition is stablehlo.while_:
            _protect_counters(op)


def _keep_bitcasts_apart(bitcasts: list[Operation]) -> None:
    """XLA makes one of two that meet. Through a third width, it then rejects its own shapes."""
    widths = {op: {bits_of(x.element) for x in (*op.operands, op.result)} for op in bitcasts}
    resizing = [op for op in bitcasts if len(widths[op]) > 1]
    if len({width for op in resizing for width in widths[op]}) < 3:
        return
    for op in resizing:
        if not op.operands[0].defined_by(stablehlo.optimization_barrier):
            replace_operand(op, 0, stablehlo.optimization_barrier(op.operands[0]))


def _protect_bytes(op: Operation) -> None:
    """In a large reduction on a CPU, XLA skips a conversion between signed and unsigned bytes."""
    if {op.operands[0].element, op.result.element} == {I8, U8}:
        op.definition = stablehlo.bitcast_convert


def _protect_quotient(op: Operation) -> None:
    """XLA turns x / 41 into x * (1 / 41). A divisor may become constant once sizes are known."""
    divisor = op.operands[1]
    if not divisor.element.is_float or divisor.defined_by(stablehlo.optimization_barrier):
        return
    number = divisor.constant.splat() if divisor.constant else None
    is_power_of_two = number is not None and abs(math.frexp(number)[0]) == 0.5
    if not is_power_of_two and ROUNDING.follows(op.result):
        replace_operand(op, 1, stablehlo.optimization_barrier(divisor))


def _protect_counters(loop: Operation) -> None:
    """XLA aborts if it can simplify a counter's next value to the sum of it and itself.

    It drops `optimization_barrier` before that, but keeps two flips of one bit.
    """
    body = loop.regions[1]
    for place, (counter, following) in enumerate(zip(body.arguments, body.yielded, strict=True)):
        if counter.shape != () or not counter.element.is_integer or _steps(counter, following):
            continue
        if not following.defined_by(stablehlo.xor):
            one = scalar(1, counter.element)
            flipped = stablehlo.xor(stablehlo.xor(following, one), one)
            replace_operand(body.terminator, place, flipped)


def _steps(counter: Value, following: Value) -> bool:
    step = following.defined_by(stablehlo.add, stablehlo.subtract)
    operands = step.operands if step else [following]
    return [x for x in operands if x.constant is None] in ([], [counter])
