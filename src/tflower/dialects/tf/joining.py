"""Ops that join tensors, and their inverses."""

import numpy as np

from tflower.dialects.tf.dialect import declare
from tflower.dialects.tf.type_checks import require_alike, with_ranks
from tflower.ir import Array, Inferred, Semantics, Value, is_static
from tflower.ir.attributes import RESULT_COUNT
from tflower.kernels import joining as k
from tflower.kernels.checks import (
    axis_operand,
    equal_shape,
    indices,
    of_rank,
    require,
    same_element,
)


def _infer_concat(*operands: Value) -> Inferred:
    *values, axis = operands
    require((axis.rank or 0) <= 1, "its axis must be a scalar, or a vector of one")
    (along,) = indices(axis, 1)
    require_alike(values, along)
    return k.infer_concatenation(values, along)


def _infer_pack(*values: Value, axis: int) -> Inferred | list[Inferred]:
    require_alike(values)
    assert k.PACK.infer
    return k.PACK.infer(*values, axis=axis)


def _concat(*operands: Array) -> Array:
    return np.concatenate(operands[:-1], operands[-1].item())


def _infer_offsets(axis: Value, *shapes: Value) -> list[Inferred]:
    element, merged = same_element(*shapes), equal_shape(of_rank(s, 1, "shape") for s in shapes)
    if is_static(merged):
        axis_operand(axis, merged[0])
    return [(element, merged)] * len(shapes)


def _offsets(axis: Array, *shapes: Array) -> list[Array]:
    offsets = np.zeros_like(shapes)
    offsets[1:, axis.item()] = np.cumsum([shape[axis.item()] for shape in shapes[:-1]])
    return list(offsets)


Concat = declare(
    "Concat",
    "axis values*",
    Semantics(
        lambda axis, *values: _infer_concat(*values, axis),
        lambda axis, *values: _concat(*values, axis),
    ),
)
ConcatOffset = declare(
    "ConcatOffset", "axis shapes*", with_ranks(Semantics(_infer_offsets, _offsets), axis=[0])
)
ConcatV2 = declare(
    "ConcatV2", "values* axis", Semantics(_infer_concat, _concat, size_operands=slice(-1))
)
Pack = declare("Pack", "values*", k.PACK._replace(infer=_infer_pack), axis=0)
Unpack = declare("Unpack", "x", k.UNPACK, num=RESULT_COUNT, axis=0)
Split = declare(
    "Split",
    "axis x",
    with_ranks(
        Semantics(
            lambda axis, x, num_split: k.infer_split(x, axis, num_split),
            lambda axis, x, num_split: k.split(axis, x, num_split),
            size_operands=slice(1, 2),
        ),
        axis=[0],
    ),
    num_split=RESULT_COUNT,
)
SplitV = declare(
    "SplitV",
    "x sizes axis",
    with_ranks(
        Semantics(
            lambda x, sizes, axis, num_split: k.infer_split(x, axis, num_split, sizes),
            k.split_sizes,
            size_operands=slice(1),
        ),
        sizes=[1],
        axis=[0, 1],
    ),
    num_split=RESULT_COUNT,
)
