"""Ops that read a tensor's shape, or rearrange its elements into another."""

from typing import Any

import numpy as np

from tflower.dialects.tf.dialect import DIALECT, declare
from tflower.dialects.tf.type_checks import with_kinds, with_ranks
from tflower.ir import (
    UNKNOWN,
    Array,
    Effect,
    ElementType,
    Inferred,
    InvalidOp,
    Operation,
    Semantics,
    Value,
)
from tflower.ir.attributes import result_element
from tflower.ir.sizes import differ, product, show_shape
from tflower.ir.types import BOOL, I32
from tflower.kernels import shape as k
from tflower.kernels.checks import (
    broadcast,
    equal_shape,
    equal_size,
    index_entries,
    indices,
    of_rank,
    require,
    wrap_axis,
)

DIALECT.neutral_attributes |= {"Tshift"}


def _infer_expand_dims(x: Value, axis: Value) -> Inferred | list[Inferred]:
    """An axis out of range is valid IR, which fails when it is run."""
    (at,) = indices(axis, 1)
    if x.shape is not None and isinstance(at, int) and not -len(x.shape) - 1 <= at <= len(x.shape):
        return x.element, None
    assert k.EXPAND_DIMS.infer
    return k.EXPAND_DIMS.infer(x, axis)


def _broadcast_to(x: Array, shape: Array) -> Any:
    require(shape.ndim == 1, "its shape must be a vector")
    return np.broadcast_to(x, shape.tolist())


def _verify_reshape(op: Operation) -> None:
    before, after = op.operands[0].shape, op.result.shape
    if before is not None and after is not None and differ(product(before), product(after)):
        raise InvalidOp(f"cannot reshape {show_shape(before)} to {show_shape(after)}")


def format_order(length: int, src_format: str, dst_format: str) -> list[int]:
    """Where each entry of a vector in one format comes from. It may lack the batch and channels."""
    is_valid = len(set(src_format)) == len(src_format) and sorted(src_format) == sorted(dst_format)
    require(is_valid, "its formats must be orders of the same axes")
    source, target = (
        [axis for axis in name if length == len(name) or axis not in "NC"]
        for name in (src_format, dst_format)
    )
    require(length == len(source), f"needs {len(src_format)} entries or 2 fewer, not {length}")
    return list(map(source.index, target))


def _infer_vector_permute(x: Value, **formats: str) -> Inferred:
    if x.shape is not None:
        is_pairs = len(x.shape) == 2 and not differ(x.shape[1], 2)
        require(len(x.shape) == 1 or is_pairs, f"needs a vector or a list of pairs, not {x.type}")
        if isinstance(x.shape[0], int):
            format_order(x.shape[0], **formats)
    return x.element, x.shape


def _vector_permute(x: Array, **formats: str) -> Any:
    return x[format_order(len(x), **formats)]


def _infer_gradient_axes(first: Value, second: Value) -> list[Inferred]:
    for shape in (first, second):
        of_rank(shape, 1, "shape")
        index_entries(shape)
    known = first.ints(), second.ints()
    if known[0] is None or known[1] is None:
        return [(first.element, (UNKNOWN,))] * 2
    return [(first.element, axes.shape) for axes in _gradient_axes(*map(np.array, known))]


def _gradient_axes(first: Array, second: Array) -> list[Array]:
    """A size of 1 counts even where the other is 1 too, unless the shapes are equal."""
    shapes = tuple(first.tolist()), tuple(second.tolist())
    rank = len(broadcast(*shapes) or ())
    padded = [(1,) * (rank - len(shape)) + shape for shape in shapes]
    return [np.flatnonzero(np.equal(shape, 1) & (shapes[0] != shapes[1])) for shape in padded]


def _infer_reverse(x: Value, flags: Value) -> Inferred:
    (count,) = of_rank(flags, 1, "dims")
    require(flags.element is BOOL, f"its dims must be booleans, not {flags.element}")
    if x.rank is not None:
        equal_size(x.rank, count, "the rank of its input and the number of its dims")
    return x.element, x.shape


def _infer_roll(x: Value, shifts: Value, axes: Value) -> Inferred:
    require(x.rank != 0, "its input must not be a scalar")
    index_entries(shifts)
    index_entries(axes)
    equal_shape([shifts.shape, axes.shape])
    for axis in axes.ints() or () if x.rank else ():
        wrap_axis(axis, x.rank or 0)
    return x.element, x.shape


def _roll(x: Array, shifts: Array, axes: Array) -> Array:
    """TensorFlow reads the lower 32 bits of a shift."""
    for shift, axis in zip(
        shifts.astype(np.int32).ravel().tolist(), axes.ravel().tolist(), strict=True
    ):
        x = np.roll(x, shift, axis)
    return x


def _infer_inverse(perm: Value) -> Inferred:
    index_entries(perm)
    return perm.element, of_rank(perm, 1, "input")


def _invert(perm: Array) -> Array:
    require((np.sort(perm) == np.arange(len(perm))).all(), "its input is no permutation")
    return np.argsort(perm)


def _infer_shapes(*values: Value, out_type: ElementType) -> list[Inferred]:
    return [(out_type, (UNKNOWN if x.rank is None else x.rank,)) for x in values]


def _conjugate_transpose(x: Array, perm: Array) -> Array:
    return (x.conj() if x.dtype.kind == "c" else x).transpose(perm.tolist())


BroadcastGradientArgs = declare(
    "BroadcastGradientArgs",
    "first second",
    Semantics(_infer_gradient_axes, _gradient_axes),
    "r0 r1",
)
ConjugateTranspose = declare(
    "ConjugateTranspose",
    "x perm",
    with_ranks(k.TRANSPOSE._replace(kernel=_conjugate_transpose), perm=[1]),
)
InvertPermutation = declare(
    "InvertPermutation", "perm", Semantics(_infer_inverse, _invert, effects=Effect.MAY_FAIL)
)
Reverse = declare(
    "Reverse",
    "x flags",
    Semantics(_infer_reverse, lambda x, flags: np.flip(x, tuple(np.flatnonzero(flags)))),
)
ReverseSequence = declare(
    "ReverseSequence", "x lengths", k.REVERSE_SEQUENCE, seq_dim=int, batch_dim=0
)
Roll = declare(
    "Roll", "x shifts axes", with_ranks(Semantics(_infer_roll, _roll), shifts=[0, 1], axes=[0, 1])
)
ShapeN = declare(
    "ShapeN",
    "values*",
    with_kinds(
        Semantics(
            _infer_shapes, lambda *values, **_: [np.array(x.shape, np.int64) for x in values]
        ),
        "out_type",
    ),
    out_type=result_element(I32),
)
BroadcastArgs = declare("BroadcastArgs", "first second", k.BROADCAST_ARGS)
BroadcastTo = declare(
    "BroadcastTo", "x shape", with_ranks(k.BROADCAST_TO._replace(kernel=_broadcast_to), shape=[1])
)
ExpandDims = declare("ExpandDims", "x axis", k.EXPAND_DIMS._replace(infer=_infer_expand_dims))
DataFormatVecPermute = declare(
    "DataFormatVecPermute",
    "x",
    Semantics(_infer_vector_permute, _vector_permute, size_operands=slice(1)),
    src_format="NHWC",
    dst_format="NCHW",
)
Rank = declare("Rank", "x", k.RANK)
Reshape = declare(
    "Reshape", "x shape", with_ranks(k.RESHAPE._replace(verify=_verify_reshape), shape=[0, 1])
)
ReverseV2 = declare("ReverseV2", "x axes", k.REVERSE)
Shape = declare("Shape", "x", with_kinds(k.SHAPE, "out_type"), out_type=result_element(I32))
Size = declare("Size", "x", with_kinds(k.SIZE, "out_type"), out_type=result_element(I32))
Squeeze = declare("Squeeze", "x", k.SQUEEZE, squeeze_dims=())
Tile = declare("Tile", "x multiples", with_ranks(k.TILE, multiples=[1]))
Transpose = declare("Transpose", "x perm", with_ranks(k.TRANSPOSE, perm=[1]))
