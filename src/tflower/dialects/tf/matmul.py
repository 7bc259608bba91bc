"""Matrix products and Einstein sums."""

from typing import Any

from tflower.dialects.tf.dialect import declare
from tflower.ir import Array, ElementType, Inferred, Semantics, Value
from tflower.ir.attributes import result_element
from tflower.kernels import matmul as k
from tflower.kernels.checks import of_rank


def _infer_matmul(x: Value, y: Value, transpose_a: bool, transpose_b: bool) -> Inferred:
    a, b = (Value(v.element, of_rank(v, 2, "input")) for v in (x, y))
    return k.infer_batch_matmul(a, b, transpose_a, transpose_b)


def _matmul(x: Array, y: Array, transpose_a: bool, transpose_b: bool) -> Any:
    return (x.T if transpose_a else x) @ (y.T if transpose_b else y)


def _infer_widening(x: Value, y: Value, Tout: ElementType, **flags: bool) -> Inferred:
    return k.infer_batch_matmul(Value(Tout, x.shape), Value(Tout, y.shape), **flags)


def _widening(x: Array, y: Array, Tout: ElementType, **flags: bool) -> Any:
    return k.batch_matmul(x.astype(Tout.dtype), y.astype(Tout.dtype), **flags)


MatMul = declare(
    "MatMul", "x y", Semantics(_infer_matmul, _matmul), transpose_a=False, transpose_b=False
)
BatchMatMul = declare("BatchMatMul", "x y", k.BATCH_MATMUL, adj_x=False, adj_y=False)
BatchMatMulV2 = declare("BatchMatMulV2", "x y", k.BATCH_MATMUL, adj_x=False, adj_y=False)
BatchMatMulV3 = declare(
    "BatchMatMulV3",
    "x y",
    Semantics(_infer_widening, _widening),
    adj_x=False,
    adj_y=False,
    Tout=result_element(),
)
Einsum = declare("Einsum", "operands*", k.EINSUM, equation=str)
