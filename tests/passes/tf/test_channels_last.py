"""Channels-first graphs on LiteRT. Sizes are equal where that would hide a wrong axis."""

import pytest

from tests.harness import body_of, build, check_conversion, random, rewritten, tensor
from tests.harness.building import outside
from tests.harness.regions import branch
from tflower.dialects import tf
from tflower.formats.mlir import print_module
from tflower.ir import dense
from tflower.ir.dense import Deferred
from tflower.ir.types import BOOL
from tflower.pipelines import TO_TFLITE
from tflower.rewrite import run_passes

IMAGE = tensor(None, 4, 4, 4)
NCHW = {"data_format": "NCHW"}
SAME = {"strides": (1, 1, 1, 1), "padding": "SAME", **NCHW}
HALVE = {"ksize": (1, 1, 2, 2), "strides": (1, 1, 2, 2), "padding": "VALID", **NCHW}


def conv(x, taps=2):
    return tf.Conv2D(x, random(taps, taps, x.shape[1], 4) / 8, **SAME)


def to_last(x):
    return tf.Transpose(x, [0, 2, 3, 1])


def to_first(x):
    return tf.Transpose(x, [0, 3, 1, 2])


def ops(body, *inputs):
    return check_conversion(body, *(inputs or [IMAGE])).ops


def batch_norm(x, is_training):
    vectors = random(4), random(4), random(4), random(4, low=0.5, high=2)
    return tf.FusedBatchNormV3(x, *vectors, is_training=is_training, **NCHW)


def excite_by_dense_layer(x):
    gate = tf.Sigmoid(tf.MatMul(tf.Mean(x, [2, 3]), random(4, 4)))
    return x * tf.Reshape(gate, [-1, 4, 1, 1])


def swap_halves(x):
    return tf.ConcatV2(*tf.Split.build([1, x], {"num_split": 2}).results[::-1], -3)


def softmax_over_channels(x):
    return tf.Transpose(tf.Softmax(tf.Transpose(x, [0, 3, 2, 1])), [0, 3, 2, 1])


def deconvolve(x):
    batch = tf.StridedSlice(tf.Shape(x), [0], [1], [1], shrink_axis_mask=1)
    window = SAME | {"strides": (1, 1, 2, 1)}
    return tf.Conv2DBackpropInput(tf.Pack(batch, 3, 8, 4), random(2, 2, 3, 4), x, **window)


def dilate(x):
    blocks, none = [1, 2, 2], [[0, 0]] * 3
    spread = tf.SpaceToBatchND(x, blocks, [[0, 0], [2, 2], [0, 2]])
    window = SAME | {"padding": "VALID"}
    return tf.BatchToSpaceND(tf.Conv2D(spread, random(2, 2, 4, 4), **window), blocks, none)


def repeat_rows(x):
    return tf.Reshape(tf.Tile(tf.ExpandDims(x, 3), [1, 1, 1, 2, 1]), [-1, 4, 8, 4])


BETWEEN_CONVOLUTIONS = {
    "activation": lambda x: x * tf.Sigmoid(x),
    "bias": lambda x: tf.Tanh(tf.BiasAdd(x, random(4), **NCHW)),
    "batch norm": lambda x: batch_norm(tf.Tanh(x), False),
    "batch norm in training": lambda x: batch_norm(x, True),
    "written-out batch norm": lambda x: tf.Tanh(x) * random(4, 1, 1) + random(1, 4, 1, 1),
    "constant along the width": lambda x: x * random(4) + random(4, 4),
    "residual": lambda x: tf.Relu(conv(tf.Relu(x)) + x),
    "excitation": lambda x: x * tf.Sigmoid(conv(tf.Mean(x, [-1, -2], keep_dims=True), 1)),
    "excitation by a dense layer": excite_by_dense_layer,
    "concat": lambda x: tf.ConcatV2(x, conv(x), 1),
    "concat along the width": lambda x: tf.ConcatV2(x, conv(x), 3),
    "split": swap_halves,
    "uneven split": lambda x: tf.SplitV.build([x, [1, 3], 2], {"num_split": 2}).results[1],
    "pad": lambda x: tf.Pad(x, [[0, 0], [1, 0], [0, 2], [3, 0]]),
    "mirror": lambda x: tf.MirrorPad(x, [[0, 0], [0, 0], [0, 2], [1, 0]], mode="REFLECT"),
    "slice": lambda x: tf.Slice(x, [0, 1, 0, 2], [-1, 2, 3, -1]),
    "strided slice": lambda x: tf.StridedSlice(
        x, [0, 1, 0], [0, 3, 0], [1, 1, -2], ellipsis_mask=1, begin_mask=4, end_mask=4
    ),
    "gather": lambda x: tf.GatherV2(x, [3, 1, 0], 1),
    "reverse": lambda x: tf.ReverseV2(x, [1]),
    "running sum": lambda x: tf.Cumsum(x, 2),
    "pooling": lambda x: tf.AvgPool(x, **HALVE) + tf.MaxPool(x, **HALVE),
    "pooling by operands": lambda x: tf.MaxPoolV2(
        x, [1, 1, 2, 1], [1, 1, 1, 2], padding="SAME", **NCHW
    ),
    "resize": lambda x: to_first(tf.ResizeBilinear(to_last(tf.Tanh(x)), [5, 6])),
    "repeat": repeat_rows,
    "depth to space": lambda x: tf.DepthToSpace(x, block_size=2, **NCHW),
    "space to depth": lambda x: tf.SpaceToDepth(x, block_size=2, **NCHW),
    "depthwise": lambda x: tf.DepthwiseConv2dNative(x, random(2, 1, 4, 2), **SAME),
    "transposed convolution": deconvolve,
    "dilation": dilate,
    "softmax": softmax_over_channels,
    "norm over channels": lambda x: x - tf.Max(x, [1], keep_dims=True),
}


@pytest.mark.parametrize("name", BETWEEN_CONVOLUTIONS)
def test_only_the_edges_are_transposed(name):
    made = ops(lambda x: conv(BETWEEN_CONVOLUTIONS[name](conv(x))))
    assert [at for at, op in enumerate(made) if op == "TRANSPOSE"] == [0, len(made) - 1]


def test_every_size_may_be_dynamic():
    def body(x):
        y = conv(x)
        return conv(y + tf.Fill(tf.Shape(y), 2.0) * conv(y)), tf.Shape(tf.Relu(y))

    calls = [[random(2, 4, 3, 5)], [random(1, 4, 6, 2)]]
    made = check_conversion(body, tensor(None, 4, None, None), calls=calls).ops
    assert made.count("TRANSPOSE") == 2


def test_the_batch_size_is_read_without_reordering_the_shape():
    assert "GATHER" not in ops(lambda x: deconvolve(conv(x)))


def test_a_bias_at_the_output_is_fused():
    made = ops(lambda x: tf.Relu(tf.BiasAdd(conv(x * 2), random(4), **NCHW)))
    assert made == ["TRANSPOSE", "CONV_2D", "TRANSPOSE"]


def test_a_vector_from_the_input_needs_no_transpose():
    made = ops(lambda x, v: conv(conv(x) * v), IMAGE, tensor(4, 1, 1))
    assert made.count("TRANSPOSE") == 2


@pytest.mark.parametrize(
    "head",
    [
        lambda x: tf.Mean(x, [2, 3]),
        lambda x: tf.Max(x, [2, 3], keep_dims=True),
        lambda x: tf.ArgMax(x, 1),
        lambda x: tf.StridedSlice(x, [0, 2], [0, 3], [1, 1], end_mask=1, shrink_axis_mask=2),
        lambda x: tf.MatMul(tf.Reshape(x, [-1, 64]), random(64, 3)),
        lambda x: tf.MatMul(tf.Reshape(x, [-1, 64]), random(3, 64), transpose_b=True),
    ],
)
def test_a_head_whose_axes_or_weights_can_take_it_needs_no_transpose(head):
    assert ops(lambda x: head(tf.Tanh(conv(x)))).count("TRANSPOSE") == 1


def test_reordered_weights_are_not_computed():
    weights = dense(random(64, 300))
    module = build(lambda x: tf.MatMul(tf.Reshape(conv(x), [-1, 64]), weights), IMAGE)
    run_passes(module, TO_TFLITE)
    assert isinstance(body_of(module).yielded[0].op.operands[1].constant, Deferred)


def test_a_flattened_output_keeps_its_order():
    assert ops(lambda x: tf.Reshape(conv(x), [-1, 64])).count("TRANSPOSE") == 2


def test_one_transpose_serves_several_outputs():
    def body(x):
        y = conv(x)
        return tf.Sin(y), tf.Cos(y), tf.Exp(y)

    assert ops(body).count("TRANSPOSE") == 2


def test_only_what_leads_to_a_layer_is_turned_over_if_that_is_cheaper():
    def body(x):
        y = tf.Tanh(conv(x))
        return tf.Mean(conv(y), [2, 3]), tf.Sin(y), tf.Cos(y), tf.Exp(y)

    assert ops(body).count("TRANSPOSE") == 2


def test_only_what_follows_a_layer_is_turned_over_if_that_is_cheaper():
    def body(x, a, b, c):
        return tf.Mean(conv(conv(x) + (a * b + c)), [2, 3])

    assert ops(body, *[tensor(2, 4, 4, 4)] * 4).count("TRANSPOSE") == 2


def test_a_branch_may_use_a_value_from_outside():
    def body(x, flag):
        y = outside(tf.Tanh(conv(x)))
        return conv(y) + branch(flag, lambda: tf.Sin(y), lambda: conv(y))

    assert "IF" in ops(body, tensor(2, 4, 4, 4), tensor(element=BOOL))


def test_layers_that_come_between_their_own_transposes():
    def layer(x):
        window = SAME | {"data_format": "NHWC"}
        return to_first(tf.Conv2D(to_last(x), random(2, 2, 4, 4), **window)) + random(1, 4, 1, 1)

    assert ops(lambda x: layer(tf.Relu(layer(x)))) == ["TRANSPOSE", *["CONV_2D"] * 2, "TRANSPOSE"]


def test_a_transpose_that_would_only_change_places_stays():
    def body(x):
        y = tf.Conv2D(x, random(1, 1, 4, 4), **SAME | {"data_format": "NHWC"})
        return to_last(tf.Tanh(y + random(4)))

    module = build(body, IMAGE)
    before = print_module(module)
    run_passes(module, ["tf-use-nhwc"])
    assert print_module(module) == before


def test_new_ops_take_the_location_of_the_op_that_they_serve():
    module = build(lambda x: tf.Tanh(conv(x)), IMAGE)
    run_passes(module, ["tf-use-nhwc"])
    kinds = [op.location.op_type for op in body_of(module) if op.operands]
    assert kinds == ["Conv2D", "Conv2D", "Tanh", "Tanh", "return"]


def test_a_long_chain_needs_no_recursion():
    def body(x):
        y = conv(x)
        for _ in range(3000):
            y = tf.Neg(y)
        return conv(y)

    assert rewritten("tf-use-nhwc", body, tensor(1, 4, 2, 2)).count("Transpose") == 2


@pytest.mark.parametrize(
    "layer",
    [
        conv,
        deconvolve,
        BETWEEN_CONVOLUTIONS["depthwise"],
        lambda x: tf.DepthToSpace(tf.ConcatV2(x, x, 1), block_size=2, **NCHW),
        BETWEEN_CONVOLUTIONS["space to depth"],
        lambda x: tf.MaxPool(x, **HALVE),
        lambda x: tf.AvgPool(x, **HALVE),
    ],
)
def test_lowering_alone_puts_a_layer_between_transposes(layer):
    passes = [name for name in TO_TFLITE if name != "tf-use-nhwc"]
    assert check_conversion(layer, IMAGE, passes=passes).ops.count("TRANSPOSE") == 2
