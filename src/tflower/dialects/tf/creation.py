"""Ops that make a tensor from a few numbers."""

import numpy as np

from tflower.dialects.tf.dialect import DIALECT, declare
from tflower.dialects.tf.type_checks import with_ranks
from tflower.ir import Array, Dense, Inferred, Semantics, Value
from tflower.ir.attributes import result_element
from tflower.kernels import creation as k
from tflower.kernels.checks import indices, require, same_element, shape_operand
from tflower.kernels.elementwise import unary


def _infer_lin_space(start: Value, stop: Value, count: Value) -> Inferred:
    element, (length,) = same_element(start, stop), indices(count, 1)
    require(element.is_float, f"needs floats for its bounds, not {element}")
    require(not isinstance(length, int) or length > 0, f"needs a count above 0, not {length}")
    return element, (length,)


def _lin_space(start: Array, stop: Array, count: Array) -> Array:
    gaps = count.item() - 1
    if not gaps:
        return start[None]
    step = (stop - start) / np.asarray(gaps, start.dtype)
    return np.append(start + np.arange(gaps).astype(start.dtype) * step, stop)


Empty = declare(
    "Empty",
    "shape",
    Semantics(
        lambda shape, dtype, init: (dtype, shape_operand(shape)),
        lambda shape, dtype, init: np.broadcast_to(k.zero_of(dtype.dtype), shape.tolist()),
    ),
    dtype=result_element(),
    init=False,
)
LinSpace = declare(
    "LinSpace",
    "start stop count",
    with_ranks(Semantics(_infer_lin_space, _lin_space), start=[0], stop=[0], count=[0]),
)
Const = declare("Const", "", k.CONSTANT, value=Dense)
DIALECT.constant = Const.loose_form = Const
Fill = declare("Fill", "dims value", k.FILL)
OneHot = declare(
    "OneHot", "labels depth on off", with_ranks(k.ONE_HOT, depth=[0], on=[0], off=[0]), axis=-1
)
OnesLike = declare("OnesLike", "x", unary(np.ones_like))
Range = declare("Range", "start limit delta", k.RANGE)
ZerosLike = declare("ZerosLike", "x", unary(lambda x: np.full_like(x, k.zero_of(x.dtype))))
