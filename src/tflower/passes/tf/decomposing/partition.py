"""Dealing rows out and putting them together, by gathering."""

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.sizes import ranked_shape, sizes_of, vector_of
from tflower.ir import Value, dense
from tflower.kernels.constant_shapes import known_elements
from tflower.kernels.creation import zero_of
from tflower.passes.tf.positions import count_from_ids, count_up_to, with_leading_axis
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(tf.DynamicPartition)
def gather_each_partition(x: Value, partitions: Value, num_partitions: int) -> Replacement:
    rows, ids = (with_leading_axis(v, len(ranked_shape(partitions))) for v in (x, partitions))
    found = (tf.Where(tf.Equal(ids, number)) for number in range(num_partitions))
    return [tf.GatherV2(rows, tf.Squeeze(at, squeeze_dims=(1,)), 0) for at in found]


def _name_every_row(places: list[Value]) -> bool:
    known = [array.ravel() for array in map(known_elements, places) if array is not None]
    if len(known) < len(places):
        return False
    named = np.unique(np.concatenate(known))
    return len(named) == int(named.max(initial=-1)) + 1


@rules(tf.DynamicStitch, tf.ParallelDynamicStitch)
def gather_from_all_parts(operands: list[Value]) -> Replacement:
    places, parts = operands[: len(operands) // 2], operands[len(operands) // 2 :]
    ranks = [len(ranked_shape(at)) for at in places]
    ids = tf.ConcatV2(*map(with_leading_axis, places, ranks), 0)
    rows = list(map(with_leading_axis, parts, ranks))
    if not _name_every_row(places):
        zero = dense(zero_of(parts[0].element.dtype), parts[0].element)
        rows.append(tf.Fill(vector_of([1, *sizes_of(rows[0])[1:]]), zero))
    (count,) = sizes_of(ids)
    sources = tf.SparseToDense(ids, vector_of([count_from_ids(ids)]), count_up_to(count), count)
    return tf.GatherV2(tf.ConcatV2(*rows, 0), sources, 0)
