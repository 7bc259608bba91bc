"""Keeping XLA from dividing by a reciprocal where the quotient is then rounded to a whole number.

It turns x / 41 into x * (1 / 41), and so would make floor(41 / 41) be 0.
"""

import math

from tflower.dialects import stablehlo
from tflower.ir import Module, Operation, Value

_ROUNDING = {
    stablehlo.floor,
    stablehlo.ceil,
    stablehlo.round_nearest_afz,
    stablehlo.round_nearest_even,
}
_PASSING = {
    stablehlo.broadcast_in_dim,
    stablehlo.dynamic_broadcast_in_dim,
    stablehlo.reshape,
    stablehlo.dynamic_reshape,
    stablehlo.transpose,
    stablehlo.slice_,
    stablehlo.concatenate,
}


def protect_quotients(module: Module) -> None:
    rounded: set[Value] = set()
    for op in reversed(module.body.walk()):
        passes_on = op.definition.semantics.elementwise or op.definition in _PASSING
        if not (_rounds(op) or (passes_on and op.result in rounded)):
            continue
        rounded.update(operand for operand in op.operands if operand.element.is_float)
        if op.definition is stablehlo.divide and _may_be_inverted(op.operands[1]):
            assert op.parent
            barrier = stablehlo.optimization_barrier.build(op.operands[1:], location=op.location)
            op.parent.insert(barrier, before=op)
            op.set_operands([op.operands[0], barrier.result])


def _rounds(op: Operation) -> bool:
    truncates = op.definition is stablehlo.convert and op.result.element.is_integer
    return truncates or op.definition in _ROUNDING


def _may_be_inverted(divisor: Value) -> bool:
    """What is not a constant now may be one once the sizes are known, or XLA has inlined it."""
    if not divisor.element.is_float or divisor.defined_by(stablehlo.optimization_barrier):
        return False
    number = divisor.constant.splat() if divisor.constant else None
    return number is None or abs(math.frexp(number)[0]) != 0.5
