"""Lowering the ops that make complex numbers and take them apart."""

from tflower.dialects import stablehlo, tf
from tflower.ir import Operation
from tflower.passes.stablehlo.building import broadcast_together
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)

_TWINS = {
    tf.Complex: stablehlo.complex_,
    tf.Real: stablehlo.real,
    tf.Imag: stablehlo.imag,
    tf.ComplexAbs: stablehlo.abs_,
}


@legalize(*_TWINS)
def lower_directly(op: Operation) -> Replacement:
    return _TWINS[op.definition](*broadcast_together(*op.operands))
