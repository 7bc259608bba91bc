import numpy as np
import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

from tests.recorded.recording import Fed, bools, case, floats, ints, op


def places(values, dtype=np.int32):
    return Fed(values, dtype)


def update_slice_by_padding(x, update, starts):
    room = tf.shape(x) - tf.shape(update)
    corner = tf.clip_by_value(tf.cast(starts, tf.int32), 0, room)
    borders = tf.stack([corner, room - corner], 1)
    return tf.where(tf.pad(tf.ones_like(update, tf.bool), borders), tf.pad(update, borders), x)


def record_updates():
    name, twice = "TensorScatterUpdate", places([[2], [0], [2]])
    op(name, floats(None, 2), twice, floats(3, 2))
    op(name, Fed([np.nan, np.inf, -np.inf, np.nan]), places([[0], [1]]), Fed([1, np.nan]))
    op(name, bools(3, 4, 2), ints(None, 2, 2, low=0, high=3, dtype=np.int64), bools(None, 2, 2))
    op(name, ints(2, 2, 2, 2, 2), ints(3, 5, low=0, high=2), ints(3))
    op(name, floats(3, None, 2), places([[2, 1]]), floats(1, 2))
    op(name, floats(3), np.zeros((0, 1), np.int32), np.zeros(0, np.float32))
    op(name, floats(None, 2), [[1], [2]], floats(2, 2))
    op(name, floats(4, 2), places([[1], [4], [-1]]), floats(3, 2), bad_indices_policy="IGNORE")

    def update_from(x, start, rows):
        by_range = (tf.range(tf.shape(rows)[0]) + start)[:, None]
        by_sum = tf.cast(tf.expand_dims(start + tf.range(2), 1), tf.int64)
        return [
            tf.tensor_scatter_nd_update(x, *args) for args in ((by_range, rows), (by_sum, rows[:2]))
        ]

    case(name, update_from, floats(9, 3), places(1), floats(None, 3))

    def update_large(x, at, rows):
        return tf.tensor_scatter_nd_update(tf.tile(x, [1, 2048, 1]), at, rows)[:, :3]

    case(name, update_large, floats(2, 1, 3), places([[1, 2], [0, 1], [1, 2]]), floats(3, 3))


def record():
    record_updates()
    for arguments in (
        (floats(None, 4), floats(2, 3), places([1, 1])),
        (bools(3, None), bools(1, None), places([2**20, -5], np.int64)),
    ):
        case(
            "XlaDynamicUpdateSlice",
            xla.dynamic_update_slice,
            *arguments,
            twin=update_slice_by_padding,
        )
    op("ScatterNd", ints(None, 1, low=0, high=3), floats(None, 2), [3, 2])
    op("ScatterNd", ints(2, 3, 2, low=0, high=2, dtype=np.int64), bools(2, 3), np.int64([2, 3]))
    op("ScatterNd", places([[1], [1]]), ints(2, dtype=np.int16), places([3]))
    op("ScatterNd", places([[1, 3], [0, 1]]), bools(2), [2, 3], bad_indices_policy="IGNORE")
    for name in ("TensorScatterAdd", "TensorScatterSub"):
        op(name, floats(None, 2), ints(5, 1, low=0, high=3), floats(5, 2))
    op("SparseToDense", places([[0, 1], [2, 0]]), [3, 2], floats(2), floats())
    op("SparseToDense", places([0, 2], np.int64), places([4], np.int64), bools(), False)
    op("SparseToDense", places([[0, 1, 0, 1, 1]]), [1, 2, 1, 2, 3], 7, ints())
    for name, sign in (("TensorScatterMax", 1), ("TensorScatterMin", -1)):
        op(name, ints(None, 3, 2), ints(6, 2, low=0, high=3), ints(6, 2))
        worst = -sign * np.inf
        op(name, Fed([worst, worst, worst, np.nan]), places([[0], [1], [3]]), Fed([worst, 1, 1]))
