"""Lowering ops that write the main diagonal. Other diagonals are left to the decompositions."""

from tflower.dialects import tf, tfl
from tflower.ir import Operation, Value
from tflower.passes.constants import only_number
from tflower.passes.tfl.target import LITERT
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)


def _is_main(k: Value) -> bool:
    return k.ints() in ((0,), (0, 0))


def _if_accepted(builtin: Operation) -> Value | None:
    return builtin.result if LITERT.accepts(builtin) else None


@legalize(tf.MatrixDiagV3)
def lower_matrix_diag(op: Operation, diagonal: Value, k: Value, padding: Value) -> Replacement:
    pads_with_zero = padding.constant is not None and only_number(padding.constant) == 0
    if not (_is_main(k) and pads_with_zero and diagonal.shape and op.result.shape):
        return None
    is_square = op.result.shape[-2:] == diagonal.shape[-1:] * 2
    return _if_accepted(tfl.matrix_diag.build([diagonal])) if is_square else None


@legalize(tf.MatrixSetDiagV3)
def lower_matrix_set_diag(x: Value, diagonal: Value, k: Value) -> Replacement:
    return _if_accepted(tfl.matrix_set_diag.build([x, diagonal])) if _is_main(k) else None
