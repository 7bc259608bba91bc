"""Short ways to build what many layers need."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.dialects.tf.sizes import ranked_shape
from tflower.errors import Unsupported, quote
from tflower.ir import ElementType, Value, dense
from tflower.ir.types import I32, I64
from tflower.kernels.checks import wrap_axis

_LARGEST_TABLE = 1 << 24


def constant(values: Any, element: ElementType | None = None) -> Value:
    return tf.DIALECT.make_constant(dense(values, element))


def check_table(*sizes: int) -> None:
    """Before a table is worked out whose sizes are only numbers in a configuration."""
    if math.prod(max(abs(operator.index(size)), 1) for size in sizes) > _LARGEST_TABLE:
        problem = f"it needs a table of the shape {list(sizes)}"
        raise Unsupported(f"{problem}, which is above the limit of {_LARGEST_TABLE:,} elements")


def like(x: Value, number: float) -> Value:
    """A scalar of `x`'s type."""
    return constant(number, x.element)


def rank_of(x: Value) -> int:
    return len(ranked_shape(x))


def axes_of(x: Value, axes: int | Sequence[int] | None) -> list[int]:
    """Counted from the start. None is all of them."""
    if axes is None:
        return list(range(rank_of(x)))
    return [wrap_axis(axis, rank_of(x)) for axis in ([axes] if isinstance(axes, int) else axes)]


def fixed_size(x: Value, axis: int) -> int:
    size = ranked_shape(x)[wrap_axis(axis, rank_of(x))]
    if not isinstance(size, int):
        raise Unsupported(f"axis {axis} of its input needs a fixed size; see --input-shape")
    return size


def choice(value: Any, choices: str, option: str) -> str:
    if value not in choices.split():
        raise Unsupported(f"its {option} {quote(str(value))} is not supported")
    return str(value)


def per_axis(value: int | Sequence[int], count: int) -> tuple[int, ...]:
    """An option that has a number for each spatial axis, or one for all."""
    numbers = (value,) * count if isinstance(value, int) else tuple(value)
    if len(numbers) != count or not all(isinstance(number, int) for number in numbers):
        raise Unsupported(f"it needs {count} whole numbers in place of {quote(str(value))}")
    return numbers


def is_channels_first(data_format: str | None) -> bool:
    given = choice(data_format or "channels_last", "channels_last channels_first", "data_format")
    return given == "channels_first"


def move_axis(x: Value, source: int, destination: int) -> Value:
    source, destination = axes_of(x, [source, destination])
    order = [axis for axis in range(rank_of(x)) if axis != source]
    order.insert(destination, source)
    return x if source == destination else tf.Transpose(x, order)


def channels_last(x: Value, data_format: str | None) -> Value:
    return move_axis(x, 1, -1) if is_channels_first(data_format) else x


def channels_as(x: Value, data_format: str | None) -> Value:
    """Undoes `channels_last`."""
    return move_axis(x, -1, 1) if is_channels_first(data_format) else x


def as_indices(x: Value) -> Value:
    return x if x.element in (I32, I64) else cast_to(x, I32)


def where(condition: Value, x: Value | float, y: Value | float) -> Value:
    model = x if isinstance(x, Value) else y
    if not isinstance(model, Value):
        raise Unsupported("its input is not a tensor")
    return tf.SelectV2(condition, *(v if isinstance(v, Value) else like(model, v) for v in (x, y)))


def clip(x: Value, low: Value | float, high: Value | float) -> Value:
    return tf.Maximum(tf.Minimum(x, high), low)


def matmul(x: Value, y: Value, transpose_y: bool = False) -> Value:
    """Both have two axes or more, and the others broadcast."""
    if rank_of(x) == rank_of(y) == 2:
        return tf.MatMul(x, y, transpose_b=transpose_y)
    return tf.BatchMatMulV2(x, y, adj_y=transpose_y)


def split(x: Value, count: int, axis: int = -1) -> list[Value]:
    return tf.Split.build([axis, x], {"num_split": count}).results


def concatenate(parts: Sequence[Value], axis: int) -> Value:
    return tf.ConcatV2(*parts, axis) if len(parts) > 1 else parts[0]


def take_slice(x: Value, axis: int, part: slice) -> Value:
    """`x[..., part, ...]`, along one axis."""
    return index(x, [*[slice(None)] * wrap_axis(axis, rank_of(x)), part])


def index(x: Value, keys: Sequence[Any]) -> Value:
    """`x[keys]`. Each is a position, a slice, None or an ellipsis; positions may be values."""
    bounds: list[list[Any]] = [[], [], []]
    masks = dict.fromkeys(("begin", "end", "ellipsis", "new_axis", "shrink_axis"), 0)
    for place, key in enumerate(keys):
        entry: tuple[Any, ...] = 0, 0, 1
        if isinstance(key, slice):
            entry = key.start or 0, key.stop or 0, 1 if key.step is None else key.step
            masks["begin"] |= (key.start is None) << place
            masks["end"] |= (key.stop is None) << place
        elif key is None or key is ...:
            masks["new_axis" if key is None else "ellipsis"] |= 1 << place
        else:
            entry = key, key + 1, 1
            masks["shrink_axis"] |= 1 << place
        for listed, bound in zip(bounds, entry, strict=True):
            listed.append(bound)
    attrs = {f"{name}_mask": mask for name, mask in masks.items()}
    return tf.StridedSlice(x, *map(_positions, bounds), **attrs) if keys else x


def _positions(entries: list[Any]) -> Value:
    for entry in entries:
        is_scalar = isinstance(entry, Value) and entry.rank == 0 and entry.element.is_integer
        if not is_scalar and type(entry) is not int:
            raise Unsupported("it indexes by something other than whole numbers and slices")
    limit = np.iinfo(np.int32).max
    known = [e if isinstance(e, Value) else min(max(e, -limit), limit) for e in entries]
    if not any(isinstance(entry, Value) for entry in known):
        return constant(known, I32)
    return tf.Pack(*(cast_to(e, I32) if isinstance(e, Value) else constant(e, I32) for e in known))
