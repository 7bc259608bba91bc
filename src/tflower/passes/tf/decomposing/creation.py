"""Ops that make tensors, in simpler `tf` ops."""

from tflower.dialects import tf
from tflower.ir import Operation, Value, dense
from tflower.ir.types import STRING
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(tf.ZerosLike, tf.OnesLike)
def fill_like(op: Operation, x: Value) -> Replacement:
    if x.element is STRING and op.definition is tf.ZerosLike:
        return tf.Fill(tf.Shape(x), dense(b"", STRING))
    if not x.element.is_number:
        return None
    return tf.Fill(tf.Shape(x), dense(op.definition is tf.OnesLike, x.element))
