"""Ops on complex numbers, in simpler `tf` ops."""

from tflower.dialects import tf
from tflower.ir import Value
from tflower.passes.tf.complex import Parts, is_complex
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(tf.Conj)
def negate_imaginary_part(x: Value) -> Replacement:
    return Parts.of(x).conjugate().joined() if is_complex(x) else x


@rules(tf.Angle)
def angle_as_atan2(x: Value) -> Replacement:
    return tf.Atan2(tf.Imag(x), tf.Real(x))


@rules(tf.SquaredDifference)
def square_the_distance(x: Value, y: Value) -> Replacement:
    """TensorFlow multiplies the difference by its conjugate."""
    if not is_complex(x):
        return None
    real, imag = Parts.of(x - y).both()
    return Parts(real * real + imag * imag).joined()


@rules(tf.Einsum)
def contract_the_parts(operands: list[Value], equation: str) -> Replacement:
    """A matrix product of complex numbers cannot transpose without conjugating."""
    if len(operands) != 2 or not is_complex(operands[0]):
        return None
    x, y = map(Parts.of, operands)
    return x.times(y, lambda a, b: tf.Einsum(a, b, equation=equation)).joined()
