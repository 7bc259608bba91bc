import numpy as np
import tensorflow as tf

from tests.recorded.recording import Fed, bools, case, floats, ints, op


def record():
    x = floats(None, 1, 3)
    for name in ("Shape", "Size"):
        op(name, x, out_type=tf.int64)
    op("Rank", x)
    op("Reshape", x, Fed([3, -1], np.int64))
    op("ExpandDims", x, -2)
    op("Squeeze", x, axis=[-2])
    op("Transpose", floats(2, 3, 4), [2, 0, 1])
    op("Transpose", floats(), Fed([], np.int32))
    op("Tile", x, [2, 3, 1])
    op("ReverseV2", x, [0, -1])
    op("BroadcastTo", floats(3, 1), Fed([2, 3, 2], np.int32))
    op("BroadcastArgs", Fed([2, 1, 3], np.int32), Fed([4, 1], np.int32))
    op("Fill", Fed([2, 3], np.int32), floats())
    op("Range", Fed(7, np.int32), -3, -2)
    op("Range", Fed(1), 1.3, 0.1)
    case("Range", lambda step: tf.range(0.0, 1e5, step)[::100_000], Fed(0.1))
    op("OneHot", ints(2, 3, low=-1, high=5), 4, 2.0, -1.0, axis=1)
    borders = [[1, 2], [0, 0], [2, 0]]
    op("Pad", x, borders)
    op("PadV2", x, borders, 7.0)
    for mode in ("REFLECT", "SYMMETRIC"):
        op("MirrorPad", x, borders, mode=mode)
    case("ConcatV2", lambda *parts: tf.concat(parts, -2), x, floats(None, 2, 3))
    case("Pack", lambda *parts: tf.stack(parts, -1), bools(2, 3), bools(2, 3))
    op("Unpack", x, num=3, axis=-1)
    op("Split", -1, floats(2, 6), num_split=3)
    op("SplitV", floats(None, 2), [1, -1, 2], 0, num_split=3)

    def halves(x):
        rows, _, columns = tf.unstack(tf.shape(x, tf.int64))
        return x[: (rows + 1) // 2], tf.reshape(x, [columns, rows]), rows // 2

    case("long_sizes", halves, x)
    grid = floats(None, 4, 3)
    op("Roll", grid, np.int64([1, -9, 2, 3]), [1, -2, 0, 2])
    op("Roll", grid, ints(3), ints(3, low=-3, high=3))
    op("ReverseSequence", floats(3, 2, None), ints(None, low=0, high=4), seq_dim=0, batch_dim=2)
    op("ReverseV2", grid, Fed([-1, 0], np.int32))
    op("Reverse", grid, [True, False, True])
    op("Reverse", grid, bools(3))
    op("ConjugateTranspose", grid, [2, 0, 1])
    op("InvertPermutation", Fed([2, 0, 3, 1], np.int64))
    case("ShapeN", lambda x, y: tf.raw_ops.ShapeN(input=[x, y]), grid, floats(2))
    for shapes in (([5, 1, 1], [4, 1]), ([2, 1], [2, 1]), ([1], [1, 1])):
        op("BroadcastGradientArgs", *map(np.int32, shapes))
    op("BroadcastGradientArgs", Fed([5, 1, 1], np.int64), Fed([4, 1], np.int64))
    case("Concat", lambda x: tf.raw_ops.Concat(concat_dim=-1, values=[x, -x]), grid)
    case(
        "ConcatOffset",
        lambda x: tf.raw_ops.ConcatOffset(concat_dim=0, shape=[tf.shape(x)] * 3),
        grid,
    )
    case("Empty", lambda x: tf.raw_ops.Empty(shape=tf.shape(x), dtype=tf.int64, init=True), grid)
    op("DeepCopy", grid)
    for count in (1, 6):
        op("LinSpace", floats(), floats(), count)
