"""Ops that make a tensor from a shape or from a few numbers."""

from typing import Any

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.formats.keras.building import as_indices, rank_of
from tflower.formats.keras.calls import Call, held_as
from tflower.formats.keras.ops.declaring import op, ops
from tflower.formats.keras.ops.operands import alike, as_dtype, integers, tensor, vector
from tflower.formats.keras.serialization import element_named
from tflower.ir import Value
from tflower.ir.types import F32, I32
from tflower.kernels.checks import wrap_axis


def _filled(call: Call, shape: Any, fill: Any, dtype: str) -> Value:
    element = element_named(dtype)
    y = tf.BroadcastTo(cast_to(tensor(fill, element), held_as(element)), vector(shape))
    return call.with_element(y, element)


@op("FullLike")
def _full_like(call: Call, x: Value, fill_value: Any, dtype: str | None = None) -> Value:
    if fill_value == 0 and dtype is None and x.element.is_float:
        return tf.ZerosLike(x)
    return _filled(call, tf.Shape(x), fill_value, dtype or call.element_of(x).numpy_name)


ops(
    lambda fill: lambda call, x, dtype=None: _full_like(call, x, fill, dtype),
    {"OnesLike ones_like*": 1, "ZerosLike zeros_like*": 0},
    optimize="",
)
ops(
    lambda fill: lambda call, shape, dtype="float32": _filled(call, shape, fill, dtype),
    {"ones": 1, "zeros": 0},
)
op("fill")(lambda _, dims, value: tf.Fill(vector(dims), tensor(value)))


@op("range", limit="stop", delta="step")
def _range(
    call: Call, start: Any, stop: Any = None, step: Any = 1, dtype: str | None = None
) -> Value:
    bounds = list(map(tensor, (0, start, step) if stop is None else (start, stop, step)))
    order = ["int32", "int64", "float32", "float64"]
    element = element_named(dtype or max((b.element.numpy_name for b in bounds), key=order.index))
    return call.with_element(
        tf.Range(*(tensor(cast_to(b, held_as(element))) for b in bounds)), element
    )


@op("linspace")
def _linear_space(call: Call, start: Any, stop: Any, num: Any) -> Value:
    return tf.LinSpace(*alike(call, start, stop), integers(num))


@op("OneHot")
def _one_hot(
    call: Call, x: Value, num_classes: int, axis: int = -1, dtype: str | None = None
) -> Value:
    place = wrap_axis(axis, rank_of(x) + 1)
    return _one_hot_of(call, x, num_classes, axis=place, dtype=dtype)


@op("MultiHot")
def _multi_hot(
    call: Call, x: Value, num_classes: int, axis: int = -1, dtype: str | None = None
) -> Value:
    hot = _one_hot(call, x, num_classes, axis)
    return as_dtype(call, tf.Max(hot, min(rank_of(x) - 1, 1)), dtype)


@op("one_hot")
def _one_hot_of(
    call: Call,
    x: Any,
    depth: Any,
    on_value: Any = None,
    off_value: Any = None,
    axis: int | None = None,
    dtype: str | None = None,
) -> Value:
    given = [tensor(value).element for value in (on_value, off_value) if value is not None]
    element = element_named(dtype) if dtype else (given or [F32])[0]
    on, off = (tensor(n if v is None else v, element) for v, n in ((on_value, 1), (off_value, 0)))
    y = tf.OneHot(
        as_indices(tensor(x)), integers(depth), on, off, axis=-1 if axis is None else axis
    )
    return call.with_element(y, element)


@op("sequence_mask")
def _sequence_mask(call: Call, lengths: Value, maxlen: Any = None, dtype: str = "bool") -> Value:
    if maxlen is None:
        maxlen = tf.Maximum(tf.Max(tf.Reshape(lengths, [-1]), 0), 0)
    places = tf.Range(0, cast_to(integers(maxlen), I32), 1)
    return as_dtype(call, tf.Less(places, tf.ExpandDims(cast_to(lengths, I32), -1)), dtype)
