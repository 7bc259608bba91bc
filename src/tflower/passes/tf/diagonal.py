"""Writing the older ops on diagonals as their latest versions."""

from tflower.dialects import tf
from tflower.ir import Dense, Operation, Value, dense
from tflower.kernels.creation import zero_of
from tflower.kernels.diagonal import LEFT_LEFT
from tflower.rewrite import Replacement, RuleSet

canonical = RuleSet(tf.DIALECT)

_ALIGNED = {
    tf.MatrixDiagV2: tf.MatrixDiagV3,
    tf.MatrixDiagPartV2: tf.MatrixDiagPartV3,
    tf.MatrixSetDiagV2: tf.MatrixSetDiagV3,
}


@canonical(*_ALIGNED)
def align_to_the_left(op: Operation) -> Replacement:
    return _ALIGNED[op.definition](*op.operands, align=LEFT_LEFT)


def _zero_like(x: Value) -> Dense:
    return dense(zero_of(x.element.dtype), x.element)


@canonical(tf.MatrixDiag)
def make_main_diagonal(diagonal: Value) -> Replacement:
    return tf.MatrixDiagV3(diagonal, 0, -1, -1, _zero_like(diagonal))


@canonical(tf.MatrixDiagPart)
def read_main_diagonal(x: Value) -> Replacement:
    return tf.MatrixDiagPartV3(x, 0, _zero_like(x))


@canonical(tf.MatrixSetDiag)
def write_main_diagonal(x: Value, diagonal: Value) -> Replacement:
    return tf.MatrixSetDiagV3(x, diagonal, 0)
