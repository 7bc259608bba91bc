"""Ops that write elements to given positions, in simpler `tf` ops."""

from tflower.dialects import tf
from tflower.dialects.tf.sizes import ranked_shape, reshape_to, sizes_of, vector_of
from tflower.ir import Operation, Value, dense, one_of
from tflower.ir.types import I32, I64
from tflower.kernels.scatter import IGNORE
from tflower.passes.tf.positions import in_i32, index_depth, one_longer
from tflower.rewrite import Replacement, RuleSet, Unsupported

rules = RuleSet(tf.DIALECT)
fallbacks = RuleSet(tf.DIALECT)

_TENSOR_SCATTER = one_of(
    tf.TensorScatterAdd,
    tf.TensorScatterSub,
    tf.TensorScatterMax,
    tf.TensorScatterMin,
    tf.TensorScatterUpdate,
)


def scatter_into_zeros(op: Operation, positions: Value, updates: Value, shape: Value) -> Value:
    zeros = tf.Fill(shape, dense(0, updates.element))
    return tf.TensorScatterAdd(zeros, positions, updates, **op.attrs)


@rules(tf.ScatterNd)
def spell_out_rare_scatter(
    op: Operation, positions: Value, updates: Value, shape: Value, bad_indices_policy: str
) -> Replacement:
    if bad_indices_policy != IGNORE and 0 not in (updates.shape or ()):
        return None
    return scatter_into_zeros(op, positions, updates, shape)


@rules(_TENSOR_SCATTER())
def drop_scatter_of_nothing(x: Value, updates: Value) -> Replacement:
    return x if 0 in (updates.shape or ()) else None


@rules(_TENSOR_SCATTER())
def broadcast_scalar_update(
    op: Operation, x: Value, positions: Value, updates: Value
) -> Replacement:
    if updates.rank != 0:
        return None
    sizes = [1, *sizes_of(positions)[:-1], *sizes_of(x)[index_depth(positions) :]]
    return op.rebuild(x, tf.ExpandDims(positions, 0), tf.Fill(vector_of(sizes), updates))


@rules(_TENSOR_SCATTER())
def send_bad_indices_to_a_spare_row(
    op: Operation, x: Value, positions: Value, updates: Value, bad_indices_policy: str
) -> Replacement:
    if bad_indices_policy != IGNORE:
        return None
    sizes, depth = sizes_of(x), index_depth(positions)
    wide = positions if positions.element is I32 else tf.Cast(positions, DstT=I64)
    limits = tf.Cast(vector_of(sizes[:depth]), DstT=wide.element)
    inside = tf.LogicalAnd(tf.GreaterEqual(wide, 0), tf.Less(wide, limits))
    spare = vector_of([sizes[0], *[0] * (depth - 1)])
    places = tf.SelectV2(tf.All(inside, -1, keep_dims=True), in_i32(positions), spare)
    longer = one_longer(x, 0)
    return tf.Slice(op.definition(longer, places, updates), [0] * len(sizes), vector_of(sizes))


@fallbacks(tf.SparseToDense)
def update_the_default(
    positions: Value, shape: Value, values: Value, default: Value
) -> Replacement:
    (rank,) = ranked_shape(shape)
    if not isinstance(rank, int):
        raise Unsupported("the rank of its result is not known")
    count = sizes_of(positions)[0] if positions.rank else 1
    updates = tf.BroadcastTo(values, vector_of([count]))
    rows = reshape_to(positions, [count, rank])
    return tf.TensorScatterUpdate(tf.Fill(shape, default), rows, updates)
