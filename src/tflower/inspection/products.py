"""The multiply-accumulates of one run of an op: those of convolutions and matrix products.

A product with padding counts. One with the holes that a transposed convolution leaves does not.
"""

import math
from collections.abc import Callable

from tflower.errors import quote
from tflower.inspection.figures import DYNAMIC, Figure
from tflower.ir import Operation, UndeclaredOp, Value, is_static
from tflower.ir.declarations import added_ops
from tflower.ir.types import ABSENT
from tflower.kernels.matmul import Label, einsum_labels
from tflower.naming import kind_of

_Count = Callable[[Operation], int]


class _NotStatic(Exception):
    pass


def _shape(value: Value) -> tuple[int, ...]:
    if not is_static(value.shape):
        raise _NotStatic
    return value.shape


def _size(value: Value, *without: int) -> int:
    """Its number of elements, were it without these axes."""
    shape = _shape(value)
    dropped = {axis % len(shape) for axis in without if shape}
    return math.prod(size for axis, size in enumerate(shape) if axis not in dropped)


def _gathering(*channels: int) -> _Count:
    """Each element of the result sums over the weights, operand 1, but for these axes."""
    return lambda op: _size(op.result) * _size(op.operands[1], *channels)


def _spreading(*channels: int) -> _Count:
    """Each element of the input, operand 2, is spread over the weights but for these axes."""
    return lambda op: _size(op.operands[2]) * _size(op.operands[1], *channels)


def _matrices(transposes: str) -> _Count:
    """`transposes` is the attribute that says so of the first factor."""
    return lambda op: _size(op.result) * _shape(op.operands[0])[-2 if op.attrs[transposes] else -1]


def _contraction(op: Operation, axes: tuple[int, ...]) -> int:
    return _size(op.result) * math.prod(_shape(op.operands[0])[axis] for axis in axes)


def _einsum(op: Operation) -> int:
    """An axis that only one factor has, and the result has not, is summed before the product."""
    shapes = list(map(_shape, op.operands))
    if len(shapes) < 2:
        return 0
    inputs, output = einsum_labels(op.attrs["equation"], list(map(len, shapes)))
    sizes: dict[Label, int] = dict(zip(inputs[0], shapes[0], strict=True))
    summed = set(inputs[0]).intersection(inputs[1]).difference(output)
    return _size(op.result) * math.prod(sizes[label] for label in summed)


def _general_convolution(op: Operation) -> int:
    x, weights = op.operands
    *_, inputs, outputs = op.attrs["dimension_numbers"].kernel
    if max(op.attrs["lhs_dilation"], default=1) == 1:
        return _size(op.result) * _size(weights, outputs)
    groups: int = op.attrs["feature_group_count"] * op.attrs["batch_group_count"]
    return _size(x) * _size(weights, inputs) // groups


def _recurrent(op: Operation) -> int:
    """Every matrix of weights meets one vector for each example and step."""
    named = op.definition.named_operands(op.operands)
    weights = (v for name, v in named.items() if "weights" in name and v.element is not ABSENT)
    return _size(op.operands[0], -1) * sum(_size(v) for v in weights if len(_shape(v)) == 2)


_FAMILIES: dict[str, _Count] = {
    "tf.Conv2D tf.Conv3D tf.Conv tfl.conv_3d tfl.depthwise_conv_2d": _gathering(-1),
    "tf.DepthwiseConv2dNative": _gathering(-2, -1),
    "tfl.conv_2d tfl.fully_connected": _gathering(0),
    "tf.Conv2DBackpropInput tf.Conv3DBackpropInputV2": _spreading(-1),
    "tfl.transpose_conv tfl.conv_3d_transpose": _spreading(-1),
    "tf.DepthwiseConv2dNativeBackpropInput": _spreading(-2, -1),
    "tf.Conv2DBackpropFilter": lambda op: _size(op.operands[2]) * _size(op.result, -1),
    "tf.MatMul tf.SparseMatMul": _matrices("transpose_a"),
    "tf.BatchMatMul tf.BatchMatMulV2 tf.BatchMatMulV3 tfl.batch_matmul": _matrices("adj_x"),
    "tf.SparseTensorDenseMatMul": lambda op: _size(op.operands[1]) * _size(op.result, 0),
    "tf.Einsum": _einsum,
    "tfl.lstm tfl.basic_lstm tfl.rnn tfl.svdf": _recurrent,
    "tfl.unidirectional_sequence_lstm tfl.bidirectional_sequence_lstm": _recurrent,
    "tfl.unidirectional_sequence_rnn tfl.bidirectional_sequence_rnn": _recurrent,
    "stablehlo.dot": lambda op: _contraction(op, (-1,)),
    "stablehlo.dot_general": lambda op: _contraction(
        op, op.attrs["dot_dimension_numbers"].lhs_contracting_dimensions
    ),
    "stablehlo.convolution": _general_convolution,
}
COUNTS = {name: count for names, count in _FAMILIES.items() for name in names.split()}
"""By name, so that no dialect is imported for it."""
_OPAQUE = {"tfl.custom", "tfl.stablehlo_custom_call"}
_OPAQUE |= {"tfl.stablehlo_convolution", "tfl.stablehlo_dot_general"}  # We infer no shapes there.


def is_unknown(op: Operation) -> bool:
    name = op.definition.name
    return isinstance(op.definition, UndeclaredOp) or name in _OPAQUE or name in added_ops.get()


def products_of(op: Operation) -> Figure:
    """Without those in its regions."""
    if is_unknown(op):
        return Figure(0, f"what {quote(kind_of(op))} computes is not known")
    try:
        return Figure(COUNTS[op.definition.name](op) if op.definition.name in COUNTS else 0)
    except _NotStatic:
        return Figure(0, DYNAMIC)
