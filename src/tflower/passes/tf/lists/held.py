"""How a list is held in tensors, and the steps that its ops are made of."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.sizes import RunTimeSize, ranked_shape, reshape_to, sizes_of, vector_of
from tflower.ir import UNKNOWN, ElementType, Size, Value, dense
from tflower.ir.sizes import compatible
from tflower.ir.types import I32
from tflower.passes.tf.positions import minus, most
from tflower.rewrite import Unsupported

UNSET = -1


class Held(NamedTuple):
    """A list. Its `rows` are made at the first write, which tells their type and shape.

    There may be more rows than items, since no back end can write to an empty tensor, even in a
    loop that never runs. Rows that were never set are zeros.

    If the items are not known to have one shape, each is padded to the largest, and `sizes` has
    its own shape, or UNSET.
    """

    length: RunTimeSize
    stated: Value | None
    """The `element_shape` that it was made with, unless that depends on a branch."""
    rows: Value | None = None
    sizes: Value | None = None


def run_time_size(scalar: Value) -> RunTimeSize:
    if not scalar.element.is_integer:
        raise Unsupported(f"a length or an index cannot be a {scalar.type}")
    known = scalar.ints()
    return known[0] if known else tf.Reshape(tf.Cast(scalar, DstT=I32), np.zeros(0, np.int32))


def symbol_of(size: RunTimeSize) -> Size:
    return size if isinstance(size, int) else (size.entries() or [UNKNOWN])[0]


def same(a: RunTimeSize, b: RunTimeSize) -> bool:
    return a is b or symbol_of(a) == symbol_of(b)


def larger(a: RunTimeSize, b: RunTimeSize) -> RunTimeSize:
    return a if same(a, b) else most(a, b)


def filled(sizes: Value, element: ElementType, value: int = 0) -> Value:
    return tf.Fill(sizes, dense(value if element.is_number else b"", element))


def padded_to(x: Value, sizes: Sequence[RunTimeSize], value: int = 0) -> Value:
    """`sizes` are those of the first axes, and none is less than that of `x`."""
    own = sizes_of(x)
    wanted = [*sizes, *own[len(sizes) :]]
    extra = [0 if same(a, b) else minus(a, b) for a, b in zip(wanted, own, strict=True)]
    if not any(extra):
        return x
    paddings = tf.Reshape(vector_of([n for after in extra for n in (0, after)]), [len(own), 2])
    result = tf.PadV2(x, paddings, dense(value, x.element)) if value else tf.Pad(x, paddings)
    result.refine(tuple(map(symbol_of, wanted)))
    return result


def first_rows(x: Value, count: RunTimeSize) -> Value:
    rows, *rest = ranked_shape(x)
    if rows == symbol_of(count):
        return x
    result = tf.Slice(x, [0] * (1 + len(rest)), vector_of([count, *[-1] * len(rest)]))
    result.refine((symbol_of(count), *rest))
    return result


def with_rows(held: Held, element: ElementType, item: Sequence[RunTimeSize]) -> Held:
    return held._replace(rows=filled(vector_of([larger(held.length, 1), *item]), element))


def with_sizes(held: Held, is_set: bool = True) -> Held:
    """The same list, ready for items of other shapes."""
    assert held.rows
    if held.sizes:
        return held
    count, *item = sizes_of(held.rows)
    row = vector_of(item if is_set else [UNSET] * len(item))
    return held._replace(sizes=tf.BroadcastTo(row, vector_of([count, len(item)])))


def with_room(held: Held, length: RunTimeSize) -> Held:
    """At least this long."""
    length = larger(held.length, length)
    if held.rows is None or same(length, held.length):
        return held._replace(length=length)
    count = larger(sizes_of(held.rows)[0], length)
    sizes = held.sizes and padded_to(held.sizes, [count], UNSET)
    return Held(length, held.stated, padded_to(held.rows, [count]), sizes)


def fitted(held: Held, new_rows: Value) -> tuple[Held, Value, Value | None]:
    """The list and the new rows with one item shape, and if it has `sizes`, the rows for those."""
    count, *item = sizes_of(new_rows)
    if held.rows is None or ranked_shape(held.rows)[0] == 0:
        return with_rows(held._replace(sizes=None), new_rows.element, item), new_rows, None
    if held.rows.element is not new_rows.element:
        raise Unsupported(f"its list holds {held.rows.element}, not {new_rows.element}")
    if held.rows.rank != new_rows.rank:
        raise Unsupported("the items of its list have different ranks")
    if held.sizes is None and ranked_shape(held.rows)[1:] == ranked_shape(new_rows)[1:]:
        return held, new_rows, None
    capacity, *old = sizes_of(held.rows)
    bound = list(map(larger, old, item))
    return (
        with_sizes(held)._replace(rows=padded_to(held.rows, [capacity, *bound])),
        padded_to(new_rows, [count, *bound]),
        tf.BroadcastTo(vector_of(item), vector_of([count, len(item)])),
    )


def shaped_like_the_others(held: Held, item: Value) -> Value:
    if held.rows is None or held.sizes or not compatible(ranked_shape(held.rows)[1:], item.shape):
        return item
    shape = ranked_shape(held.rows)[1:]
    if item.shape != shape:
        item = reshape_to(item, sizes_of(held.rows)[1:])
        item.refine(shape)
    return item


def common_shape(sizes: Value) -> Value:
    """That of the items that are set, where TensorFlow demands one. As sizes for a slice."""
    return tf.Maximum(tf.Max(sizes, [0]), UNSET)


def cut_to(rows: Value, item_shape: Value) -> Value:
    sizes = tf.ConcatV2(vector_of([-1]), item_shape, 0)
    return tf.Slice(rows, [0] * len(ranked_shape(rows)), sizes)
