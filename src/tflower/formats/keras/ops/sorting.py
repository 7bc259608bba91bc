"""Ops that rank elements."""

from typing import Any

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.dialects.tf.sizes import sizes_of
from tflower.errors import Unsupported
from tflower.formats.keras.building import choice, like, move_axis
from tflower.formats.keras.calls import Call
from tflower.formats.keras.elements import rounded
from tflower.formats.keras.ops.declaring import op, ops
from tflower.formats.keras.ops.elementwise import counted
from tflower.formats.keras.ops.operands import as_dtype, flat_unless, integers, tensor
from tflower.ir import Value
from tflower.ir.types import F32, I32, I64


@op("TopK math.top_k", sorted="", is_stable="")
def _top_k(call: Call, x: Value, k: Any = 1, index_type: str | None = None) -> list[Value]:
    values, places = tf.TopKV2.build([x, cast_to(integers(k), I32)]).results
    return [values, as_dtype(call, places, index_type)]


def _mirrored(x: Value) -> Value:
    """In the opposite order, without overflow. It is its own inverse."""
    if x.element.is_float:
        return -x
    limits = np.iinfo(x.element.dtype)
    return like(x, limits.min + limits.max) - x


def _sorting(gives_places: bool) -> Any:
    def build(call: Call, x: Value, axis: Any = -1, direction: str = "ASCENDING") -> Value:
        rises = choice(direction, "ASCENDING DESCENDING", "direction") == "ASCENDING"
        orient = _mirrored if rises else tf.Identity
        rows, axis = flat_unless(counted(x), axis)
        rows = move_axis(rows, axis, -1)
        values, places = _top_k(call, orient(rows), sizes_of(rows)[-1])
        return move_axis(places if gives_places else cast_to(orient(values), x.element), -1, axis)

    return build


ops(_sorting, {"Sort sort": False, "Argsort argsort": True}, stable="")


@op("Digitize")
def _digitize(call: Call, x: Value, bins: Any) -> Value:
    edges = tensor(bins, F32).constant
    if edges is None:
        raise Unsupported("its bins must be constants")
    x = rounded(x, call.element_of(x)) if x.element.is_float else cast_to(x, I64)
    return tf.Bucketize(x, boundaries=tuple(map(float, edges.array())))
