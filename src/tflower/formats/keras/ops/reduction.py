"""Ops that combine the elements along axes."""

from typing import Any

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.dialects.tf.sizes import reshape_to, sizes_of
from tflower.formats.keras.building import rank_of, where
from tflower.formats.keras.calls import Call
from tflower.formats.keras.elements import inexact
from tflower.formats.keras.ops.declaring import op, ops
from tflower.formats.keras.ops.elementwise import counted
from tflower.formats.keras.ops.operands import alike, as_dtype, axes, flat_unless, tensor, truths
from tflower.formats.keras.serialization import element_named
from tflower.ir import OpDef, Value
from tflower.ir.types import BOOL, I8, I16, I32, U8, U16, U32

_WIDENED = {BOOL: I32, I8: I32, I16: I32, U8: U32, U16: U32}
_V1 = {"keep_dims": "keepdims", "reduction_indices": "axis"}


def reduce(definition: OpDef, x: Value, axis: Any, keepdims: bool | None = True) -> Value:
    along = axis if isinstance(axis, Value) else axes(x, axis)
    return definition(x, along, keep_dims=bool(keepdims))


def widened(call: Call, x: Value) -> Value:
    return cast_to(x, _WIDENED.get(x.element, x.element)) if call.generation == 3 else x


def _variance(x: Value, axis: Any, keepdims: bool | None = True) -> Value:
    return reduce(tf.Mean, tf.SquaredDifference(x, reduce(tf.Mean, x, axis)), axis, keepdims)


def _log_sum_exp(x: Value, axis: Any, keepdims: bool) -> Value:
    largest = reduce(tf.Max, x, axis)
    shift = where(tf.IsFinite(largest), largest, 0)
    total = tf.Log(reduce(tf.Sum, tf.Exp(x - shift), axis)) + shift
    dropped = () if keepdims else tuple(axes(x, axis))
    return tf.Squeeze(total, squeeze_dims=dropped) if dropped else total


def _reduction(entry: Any) -> Any:
    definition, prepare = entry

    def build(
        call: Call, x: Any, axis: Any = None, keepdims: bool = False, dtype: str | None = None
    ) -> Value:
        x = as_dtype(call, tensor(x), dtype) if dtype else prepare(call, tensor(x))
        return reduce(definition, x, axis, keepdims)

    return build


ops(
    _reduction,
    {
        "All math.reduce_all*": (tf.All, lambda _, x: truths(x)),
        "Any math.reduce_any*": (tf.Any, lambda _, x: truths(x)),
        "Mean math.reduce_mean*": (tf.Mean, inexact),
        "Prod math.reduce_prod*": (tf.Prod, widened),
        "Sum math.reduce_sum*": (tf.Sum, widened),
        "math.reduce_euclidean_norm": (tf.EuclideanNorm, inexact),
    },
    **_V1,
)
ops(
    lambda function: (
        lambda call, x, axis=None, keepdims=False: function(inexact(call, x), axis, keepdims)
    ),
    {
        "Logsumexp math.reduce_logsumexp*": _log_sum_exp,
        "Std math.reduce_std": lambda *arguments: tf.Sqrt(_variance(*arguments)),
        "Var math.reduce_variance": _variance,
    },
    **_V1,
)


def _extreme(entry: tuple[OpDef, OpDef, OpDef]) -> Any:
    of_numbers, of_truths, of_two = entry

    def build(
        _: Call, x: Any, axis: Any = None, keepdims: bool = False, initial: Any = None
    ) -> Value:
        x = tensor(x)
        y = reduce(of_truths if x.element is BOOL else of_numbers, x, axis, keepdims)
        return y if initial is None else of_two(y, initial)

    return build


ops(
    _extreme,
    {
        "Max Amax math.reduce_max*": (tf.Max, tf.Any, tf.Maximum),
        "Min Amin math.reduce_min*": (tf.Min, tf.All, tf.Minimum),
    },
    **_V1,
)


def _position(definition: OpDef) -> Any:
    def build(
        call: Call, x: Value, axis: Any = None, keepdims: bool = False, output_type: str = "int64"
    ) -> Value:
        if call.generation == 2:
            return definition(x, axes(x, axis or 0)[0], output_type=element_named(output_type))
        flat, along = flat_unless(counted(x), axis)
        y = definition(flat, along, output_type=I32)
        if not keepdims:
            return y
        return tf.Reshape(y, [1] * rank_of(x)) if axis is None else tf.ExpandDims(y, along)

    return build


ops(
    _position,
    {"Argmax math.argmax*": tf.ArgMax, "Argmin math.argmin*": tf.ArgMin},
    dimension="axis",
)


def _running(definition: OpDef) -> Any:
    def build(
        call: Call,
        x: Value,
        axis: Any = None,
        dtype: str | None = None,
        exclusive: bool = False,
        reverse: bool = False,
    ) -> Value:
        axis = 0 if axis is None and call.generation == 2 else axis
        x, axis = flat_unless(counted(as_dtype(call, x, dtype)), axis)
        return as_dtype(call, definition(x, axis, exclusive=exclusive, reverse=reverse), dtype)

    return build


ops(_running, {"Cumprod math.cumprod": tf.Cumprod, "Cumsum math.cumsum": tf.Cumsum})


@op("CountNonzero math.count_nonzero*", **_V1)
def _count_nonzero(
    call: Call, x: Value, axis: Any = None, keepdims: bool = False, dtype: str = "int64"
) -> Value:
    total = reduce(tf.Sum, cast_to(truths(x), I32), axis, keepdims)
    return total if call.generation == 3 else as_dtype(call, total, dtype)


@op("Average")
def _average(call: Call, x: Any, weights: Any = None, axis: Any = None) -> Value:
    if weights is None:
        return reduce(tf.Mean, inexact(call, x), axis, False)
    x, weights = (inexact(call, v) for v in alike(call, x, weights))
    if rank_of(weights) != rank_of(x):
        (along,), (size,) = axes(x, axis), sizes_of(weights)
        weights = reshape_to(weights, [size if at == along else 1 for at in range(rank_of(x))])
    return reduce(tf.Sum, x * weights, axis, False) / reduce(tf.Sum, weights, axis, False)


@op("Moments", synchronized="")
def _moments(_: Call, x: Value, axes: Any, keepdims: bool = False) -> list[Value]:
    return [reduce(tf.Mean, x, axes, keepdims), _variance(x, axes, keepdims)]
