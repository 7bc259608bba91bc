"""Shape rules: what they know of dynamic sizes, and what they reject."""

import numpy as np
import pytest

from tflower.dialects import tf, tfl
from tflower.ir import UNKNOWN, InvalidOp, Value
from tflower.ir.sizes import fresh_symbol
from tflower.ir.types import BOOL, F32, I32, I64

N, M = fresh_symbol(), fresh_symbol()
UNIT = (1, 1, 1, 1)
VALID = {"strides": UNIT, "padding": "VALID"}
SOME = "a size of its own"


def x(*shape, element=F32):
    return Value(element, shape)


def size(value, axis):
    return tf.StridedSlice(tf.Shape(value), [axis], [axis + 1], [1], shrink_axis_mask=1)


def conv(image, taps=(3, 3, 2, 4), **attrs):
    return tf.Conv2D(image, x(*taps), **VALID | attrs)


SHAPES = {
    "broadcast": (lambda: tf.AddV2(x(N, 1, 3), x(M, 1)), (N, M, 3)),
    "broadcast_against_static": (lambda: tf.AddV2(x(N), x(3)), (3,)),
    "either_may_be_1": (lambda: tf.AddV2(x(N), x(M)), (SOME,)),
    "flatten": (lambda: tf.Reshape(x(N, 4, 6), [-1, 12]), (N * 2, 12)),
    "flatten_inexactly": (lambda: tf.Reshape(x(N, 3), [-1, 2]), (SOME, 2)),
    "reshape_to_sizes": (lambda: tf.Reshape(x(N, M, 6), tf.Pack(size(x(N), 0), -1)), (N, M * 6)),
    "long_sizes": (lambda: tf.Fill(tf.Cast(tf.Shape(x(N, 2)), DstT=I64), 1.0), (N, 2)),
    "product_of_sizes": (lambda: tf.Range(0, tf.Prod(tf.Shape(x(N, M)), [0]), 1), (N * M,)),
    "size_plus_one": (lambda: tf.Range(0, tf.AddV2(size(x(N), 0), 1), 1), (SOME,)),
    "concat_twice": (lambda: tf.ConcatV2(x(N, 2), x(N, 2), 0), (N * 2, 2)),
    "concat_others": (lambda: tf.ConcatV2(x(N, 2), x(M, 2), 0), (SOME, 2)),
    "split": (lambda: tf.Split(0, x(N * 4), num_split=2), (N * 2,)),
    "tile": (lambda: tf.Tile(x(N, 2), [3, 2]), (N * 3, 4)),
    "pad": (lambda: tf.Pad(x(N, M, 2), [[0, 0], [1, 0], [1, 2]]), (N, SOME, 5)),
    "squeeze_all": (lambda: tf.Squeeze(x(N, 1)), None),
    "squeeze_one": (lambda: tf.Squeeze(x(N, 1), squeeze_dims=(-1,)), (N,)),
    "slice": (lambda: tf.Slice(x(N, M, 5), [0, 1, 1], [-1, -1, -1]), (N, SOME, 4)),
    "slice_may_clamp": (lambda: tf.StridedSlice(x(N), [0], [2], [1]), (SOME,)),
    "reverse": (lambda: tf.StridedSlice(x(N), [0], [0], [-1], begin_mask=1, end_mask=1), (N,)),
    "gather": (lambda: tf.GatherV2(x(N, 5, 3), x(N, M, element=I32), 1, batch_dims=1), (N, M, 3)),
    "one_hot": (lambda: tf.OneHot(x(N, element=I32), 4, 1.0, 0.0, axis=0), (4, N)),
    "reduce": (lambda: tf.Sum(x(N, M, 3), [-2], keep_dims=True), (N, 1, 3)),
    "reduce_unknown_axes": (lambda: tf.Sum(x(2, 3), x(1, element=I32)), None),
    "same_conv": (lambda: conv(x(N, M, 7, 2), strides=(1, 1, 2, 1), padding="SAME"), (N, M, 4, 4)),
    "dilated_conv": (lambda: conv(x(N, M, 7, 2), dilations=(1, 1, 2, 1)), (N, SOME, 3, 4)),
    "channels_first": (lambda: conv(x(N, 2, 5, 6), data_format="NCHW"), (N, 4, 3, 4)),
    "depth_to_space": (lambda: tf.DepthToSpace(x(1, N, 3, 8), block_size=2), (1, N * 2, 6, 2)),
    "matmul": (lambda: tf.BatchMatMulV2(x(N, 1, 3, M), x(2, 3, 5), adj_x=True), (N, 2, M, 5)),
    "einsum": (lambda: tf.Einsum(x(N, M, 3), x(3, 2), equation="...a,ab->b..."), (2, N, M)),
    "dense_rows": (lambda: tfl.fully_connected(x(N, 2, 6), x(5, 4), None), (N * 3, 5)),
    "unranked": (lambda: tf.AddV2(Value(F32, None), x(3)), None),
}


@pytest.mark.parametrize("name", SHAPES)
def test_inferred_shape(name):
    make, expected = SHAPES[name]
    shape = make().shape

    def described(size):
        assert size is not UNKNOWN
        return size if isinstance(size, int) or {*size.symbols} <= {*(N * M).symbols} else SOME

    assert (shape and tuple(map(described, shape))) == expected


def test_a_size_that_would_wrap_around_is_not_tracked():
    assert tf.Mul(tf.Shape(x(2**20, 3)), 2**12).entries() == [UNKNOWN, 3 * 2**12]


REJECTED = {
    "do not broadcast": lambda: tf.AddV2(x(2), x(3)),
    "different types": lambda: tf.AddV2(x(2), x(2, element=I32)),
    "must be boolean": lambda: tf.SelectV2(x(2), x(2), x(2)),
    "must be equal": lambda: tf.Select(x(3, element=BOOL), x(2, 3), x(2, 3)),
    "length of the bias": lambda: tf.BiasAdd(x(2, 3), x(2)),
    "cannot reshape": lambda: tf.Reshape(x(2, 3), [4, -1]),
    "only one size may be -1": lambda: tf.Reshape(x(4), [-1, -1]),
    "needs integers": lambda: tf.Reshape(x(4), np.float32([4])),
    "cannot squeeze": lambda: tf.Squeeze(x(2), squeeze_dims=(0,)),
    "repeats an axis": lambda: tf.Transpose(x(2, 2), [0, -2]),
    "cannot broadcast": lambda: tf.BroadcastTo(x(2), [1]),
    "negative size": lambda: tf.Fill([-2], 1.0),
    "axis 2 is outside": lambda: tf.Cumsum(x(2, 2), 2),
    "expected rank 1": lambda: tf.ConcatV2(x(2), x(2, 1), 0),
    "cannot split": lambda: tf.Split(0, x(5), num_split=2),
    "negative padding": lambda: tf.Pad(x(3), [[-1, 0]]),
    "more than it has to mirror": lambda: tf.MirrorPad(x(2), [[2, 0]], mode="REFLECT"),
    "stride of 0": lambda: tf.StridedSlice(x(2), [0], [1], [0]),
    "bounds must have rank 1": lambda: tf.StridedSlice(tf.Shape(x(N)), 0, [1], [1]),
    "index 2 is outside": lambda: tf.StridedSlice(x(2), [2], [3], [1], shrink_axis_mask=1),
    "cannot take 2 elements": lambda: tf.Slice(x(2), [1], [2]),
    "more batch axes": lambda: tf.GatherV2(x(2, 2), [[0], [1]], 0, batch_dims=1),
    "points away": lambda: tf.Range(3, 1, 1),
    "does not fit an input of 3 channels": lambda: conv(x(1, 5, 5, 3)),
    "does not fit in a size of 1": lambda: conv(x(1, 1, 5, 2)),
    "not one of SAME": lambda: conv(x(1, 5, 5, 2), padding="FULL"),
    "cannot make": lambda: tf.Conv2DBackpropInput([1, 9, 9, 1], x(*UNIT), x(1, 2, 2, 1), **VALID),
    "no multiple of 2": lambda: tf.SpaceToDepth(x(1, 3, 2, 1), block_size=2),
    "cannot resize to 0": lambda: tf.ResizeBilinear(x(*UNIT), [0, 1]),
    "inner sizes": lambda: tf.MatMul(x(2, 3), x(2, 3)),
    "the sizes of b": lambda: tf.Einsum(x(2, 3), x(2), equation="ab,b->a"),
    "no input has": lambda: tf.Einsum(x(2), equation="a->b"),
    "into rows of 4": lambda: tfl.fully_connected(x(2, 3), x(5, 4), None),
}


@pytest.mark.parametrize("reason", REJECTED)
def test_invalid_op_is_rejected(reason):
    with pytest.raises(InvalidOp, match=reason):
        REJECTED[reason]()
