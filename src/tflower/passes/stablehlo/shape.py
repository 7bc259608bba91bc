"""Simplifying ops that rearrange elements, and giving dynamic ops their static forms."""

import math

import numpy as np

from tflower.dialects import stablehlo
from tflower.ir import Const, Dense, ElementType, Operation, Val, Value, is_static, one_of
from tflower.passes.stablehlo import building
from tflower.passes.stablehlo.sizes import as_scalar, entries_of, scalar
from tflower.rewrite import Replacement, RuleSet
from tflower.rewrite.folding import MOST_ELEMENTS

canonical = RuleSet(stablehlo.DIALECT)

_RESHAPE = one_of(stablehlo.reshape, stablehlo.dynamic_reshape)
_BROADCAST = one_of(stablehlo.broadcast_in_dim, stablehlo.dynamic_broadcast_in_dim)
_GIVEN_A_SHAPE = one_of(stablehlo.dynamic_reshape, stablehlo.dynamic_broadcast_in_dim)


@canonical(_RESHAPE())
def drop_reshape_to_same_shape(op: Operation, x: Value) -> Replacement:
    return x if x.has_shape_of(op.result) else None


@canonical(_BROADCAST())
def drop_broadcast_to_same_shape(
    op: Operation, x: Value, broadcast_dimensions: tuple[int, ...]
) -> Replacement:
    in_order = list(broadcast_dimensions) == sorted(broadcast_dimensions)
    return x if in_order and x.has_shape_of(op.result) else None


@canonical(stablehlo.slice_)
def drop_slice_of_everything(op: Operation, x: Value) -> Replacement:
    return x if x.has_shape_of(op.result) else None


@canonical(stablehlo.transpose)
def drop_idle_transpose(x: Value, permutation: tuple[int, ...]) -> Replacement:
    return x if list(permutation) == sorted(permutation) else None


@canonical(stablehlo.convert)
def drop_conversion_to_same_type(x: Value, element: ElementType) -> Replacement:
    return x if x.element is element else None


@canonical(_RESHAPE())
def merge_reshapes(op: Operation, x: Value) -> Replacement:
    inner = x.defined_by(stablehlo.reshape, stablehlo.dynamic_reshape)
    if not inner or is_static(inner.operands[0].shape) != is_static(x.shape):
        return None
    return op.rebuild(inner.operands[0], *op.operands[1:])


@canonical(stablehlo.transpose(stablehlo.transpose(Val.source).named("inner")))
def merge_transposes(inner: Operation, source: Value, permutation: tuple[int, ...]) -> Replacement:
    return building.transpose(source, [inner.attrs["permutation"][axis] for axis in permutation])


@canonical(_BROADCAST())
def merge_broadcasts(op: Operation, x: Value, broadcast_dimensions: tuple[int, ...]) -> Replacement:
    inner = x.defined_by(stablehlo.broadcast_in_dim, stablehlo.dynamic_broadcast_in_dim)
    if not inner or (op.definition is stablehlo.broadcast_in_dim is not inner.definition):
        return None
    axes = tuple(broadcast_dimensions[axis] for axis in inner.attrs["broadcast_dimensions"])
    return op.rebuild(inner.operands[0], *op.operands[1:], broadcast_dimensions=axes)


@canonical(stablehlo.broadcast_in_dim(Const.source))
def broadcast_splat(source: Dense, shape: tuple[int, ...]) -> Replacement:
    number = source.splat()
    if number is None or math.prod(shape) > MOST_ELEMENTS:
        return None
    return scalar(np.broadcast_to(number, shape), source.element)


@canonical(stablehlo.dynamic_reshape, stablehlo.dynamic_broadcast_in_dim)
def use_static_shape(op: Operation, x: Value) -> Replacement:
    shape = op.result.shape
    if not (is_static(x.shape) and is_static(shape)):
        return None
    if op.definition is stablehlo.dynamic_reshape:
        return building.reshape(x, shape)
    return building.broadcast(x, shape, op.attrs["broadcast_dimensions"])


@canonical(stablehlo.dynamic_iota)
def use_static_iota(op: Operation, iota_dimension: int, element: ElementType) -> Replacement:
    shape = op.result.shape
    return building.iota(element, shape, iota_dimension) if is_static(shape) else None


def _numbers(vectors: list[Value]) -> list[tuple[int, ...]] | None:
    known = [numbers for vector in vectors if (numbers := vector.ints()) is not None]
    return known if len(known) == len(vectors) else None


@canonical(stablehlo.dynamic_pad)
def use_static_padding(op: Operation, x: Value, fill: Value) -> Replacement:
    amounts = _numbers(op.operands[2:])
    return building.pad(x, fill, *amounts) if amounts else None


@canonical(stablehlo.real_dynamic_slice)
def use_static_bounds(op: Operation, x: Value) -> Replacement:
    bounds = _numbers(op.operands[1:])
    return building.sliced(x, *bounds) if bounds else None


@canonical(
    stablehlo.real_dynamic_slice(
        Val.x, Val.starts, stablehlo.add(Val.starts, Val.sizes), Const.paces
    )
)
def slice_by_sizes(x: Value, starts: Value, sizes: Value, paces: Dense) -> Replacement:
    """This is how jax writes a window whose starts depend on data, and whose sizes do not."""
    return building.window_by_vectors(x, starts, sizes, paces.size) if paces.splat() == 1 else None


@canonical(stablehlo.dynamic_gather)
def use_static_slice_sizes(op: Operation, x: Value, starts: Value, sizes: Value) -> Replacement:
    known = sizes.ints()
    return None if known is None else stablehlo.gather(x, starts, slice_sizes=known, **op.attrs)


@canonical(stablehlo.get_dimension_size(_GIVEN_A_SHAPE().named("maker")))
def read_size_from_operand(maker: Operation, dimension: int) -> Replacement:
    """A tensor that is needed only for its shape then goes, even if that shape depends on data."""
    return as_scalar(entries_of(maker.operands[1])[dimension])
