"""Lowering ops that read or change shapes."""

from tflower.dialects import stablehlo, tf
from tflower.dialects.tf.permutations import constant_order
from tflower.ir import UNKNOWN, ElementType, Value
from tflower.kernels.checks import wrap_axis
from tflower.passes.stablehlo.building import broadcast, reshape, transpose
from tflower.passes.stablehlo.sizes import (
    Extent,
    broadcast_size,
    entries_of,
    extents_of,
    if_negative,
    most,
    packed,
    total,
)
from tflower.passes.stablehlo.target import DATA_DEPENDENT
from tflower.rewrite import Replacement, RuleSet, Unsupported

legalize = RuleSet(tf.DIALECT)


def constant_axes(axes: Value, rank: int) -> list[int]:
    given = axes.ints()
    if given is None and rank == 1 and axes.entries():
        return [0]  # No other is valid.
    if given is None:
        raise Unsupported(f"its axis is not a constant, so {DATA_DEPENDENT}")
    return sorted({wrap_axis(axis, rank) for axis in given})


@legalize(tf.Shape)
def lower_shape(x: Value, out_type: ElementType) -> Replacement:
    return packed(extents_of(x), out_type)


@legalize(tf.Reshape)
def lower_reshape(x: Value, shape: Value) -> Replacement:
    sizes = entries_of(shape)
    # Of the entries that are not known to be sizes, any one may be -1.
    places = [i for i, entry in enumerate(shape.entries() or ()) if entry is UNKNOWN or entry == -1]
    if -1 in sizes:
        places = [sizes.index(-1)]
    given = [if_negative(size, 1, size) if i in places else size for i, size in enumerate(sizes)]
    # Beside a 0, TensorFlow leaves the zeros out of both products.
    floor = if_negative(total(given) - 1, 1, 0)
    rest = total(most(size, floor) for size in extents_of(x)) // total(most(n, 1) for n in given)
    for place in places:
        sizes[place] = if_negative(sizes[place], rest, sizes[place])
    return reshape(x, sizes)


@legalize(tf.ExpandDims)
def lower_expand_dims(x: Value, axis: Value) -> Replacement:
    sizes = extents_of(x)
    sizes.insert(constant_axes(axis, len(sizes) + 1)[0], 1)
    return reshape(x, sizes)


@legalize(tf.Squeeze)
def lower_squeeze(x: Value, squeeze_dims: tuple[int, ...]) -> Replacement:
    sizes = extents_of(x)
    if not squeeze_dims:
        raise Unsupported(
            "it has no axes, so its rank depends on a dynamic size; use --input-shape"
        )
    gone = {wrap_axis(axis, len(sizes)) for axis in squeeze_dims}
    return reshape(x, [size for axis, size in enumerate(sizes) if axis not in gone])


@legalize(tf.Transpose)
def lower_transpose(x: Value, perm: Value) -> Replacement:
    order = range(x.rank or 0) if x.rank in (0, 1) else constant_order(perm)
    if order is None:
        raise Unsupported(f"its permutation is not a constant, so {DATA_DEPENDENT}")
    return transpose(x, order)


@legalize(tf.ReverseV2)
def lower_reverse(x: Value, axes: Value) -> Replacement:
    rank = x.rank or 0
    if axes.ints() is not None:
        chosen = tuple(constant_axes(axes, rank))
        return stablehlo.reverse(x, dimensions=chosen) if chosen else x
    for axis in range(rank):
        is_listed = tf.Any(tf.Equal(tf.FloorMod(axes, rank), axis), list(range(axes.rank or 0)))
        x = tf.SelectV2(is_listed, stablehlo.reverse(x, dimensions=(axis,)), x)
    return x


@legalize(tf.BroadcastTo)
def lower_broadcast_to(x: Value, shape: Value) -> Replacement:
    return broadcast(x, entries_of(shape))


@legalize(tf.BroadcastArgs)
def lower_broadcast_args(first: Value, second: Value) -> Replacement:
    shorter, longer = sorted(map(entries_of, (first, second)), key=len)
    shorter[:0] = [1] * (len(longer) - len(shorter))
    return packed(list(map(broadcast_size, shorter, longer)), first.element)


@legalize(tf.Tile)
def lower_tile(x: Value, multiples: Value) -> Replacement:
    pairs = list(zip(entries_of(multiples), extents_of(x), strict=True))
    spread: list[Extent] = []
    places = []
    for count, size in pairs:
        spread += [size] if count == 1 else [count, size]
        places.append(len(spread) - 1)
    return reshape(broadcast(x, spread, places), list(map(total, pairs)))
