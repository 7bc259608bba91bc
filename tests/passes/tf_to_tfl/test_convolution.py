import pytest

from tests.harness import build, random, tensor
from tests.passes.tf_to_tfl.lowering import builtins, refusal
from tflower.dialects import tf
from tflower.rewrite import run_passes

WINDOW = {"strides": (1, 2, 2, 1), "padding": "SAME"}
EXPLICIT = {"padding": "EXPLICIT", "explicit_paddings": (0, 0, 2, 0, 1, 3, 0, 0)}
FIRST = {"data_format": "NCHW", "strides": (1, 1, 2, 2)}
IMAGE = tensor(None, 4, 5, 4)


@pytest.mark.parametrize(
    ("op", "builtin"), [(tf.Conv2D, "CONV_2D"), (tf.DepthwiseConv2dNative, "DEPTHWISE_CONV_2D")]
)
@pytest.mark.parametrize(
    ("attrs", "around"),
    [
        ({}, "{}"),
        ({"dilations": (1, 2, 3, 1)}, "{}"),
        (EXPLICIT, "PAD {}"),
        (FIRST, "TRANSPOSE {} TRANSPOSE"),
        (
            FIRST | EXPLICIT | {"explicit_paddings": (0, 0, 0, 0, 2, 0, 1, 3)},
            "TRANSPOSE PAD {} TRANSPOSE",
        ),
    ],
)
def test_convolution(op, builtin, attrs, around):
    ops = builtins(lambda x: op(x, random(2, 3, 4, 2), **WINDOW | attrs), IMAGE)
    assert ops == around.format(builtin)


@pytest.mark.parametrize(("per_group", "builtin"), [(2, "CONV_2D"), (1, "DEPTHWISE_CONV_2D")])
def test_groups(per_group, builtin):
    assert builtins(lambda x: tf.Conv2D(x, random(2, 2, per_group, 8), **WINDOW), IMAGE) == builtin


def test_a_filter_that_is_an_input():
    ops = builtins(lambda x, w: tf.Conv2D(x, w, **WINDOW), IMAGE, tensor(2, 2, 4, 3))
    assert ops == "TRANSPOSE CONV_2D"


def test_a_filter_of_dynamic_size():
    call = random(1, 4, 5, 4), random(3, 2, 4, 2)
    inputs = IMAGE, tensor(None, 2, 4, None)
    assert "FILL" in builtins(lambda x, w: tf.Conv2D(x, w, **WINDOW), *inputs, calls=[call])
    reason = refusal(lambda x, w: tf.DepthwiseConv2dNative(x, w, **WINDOW), *inputs)
    assert "last size of its filter is not static" in reason


@pytest.mark.parametrize(
    ("attrs", "expected"),
    [
        ({}, "TRANSPOSE_CONV"),
        ({"dilations": (1, 2, 3, 1), "strides": (1, 1, 1, 1)}, "CONV_2D"),
        (EXPLICIT, "TRANSPOSE_CONV SLICE"),
        (FIRST, "TRANSPOSE TRANSPOSE_CONV TRANSPOSE"),
    ],
)
def test_transposed_convolution(attrs, expected):
    sizes, weights = (2, 4, 7, 4), random(2, 3, 4, 3)
    small = tf.Conv2D(random(*sizes), weights, **WINDOW | attrs).type
    ops = builtins(lambda x: tf.Conv2DBackpropInput(sizes, weights, x, **WINDOW | attrs), small)
    assert ops == expected


def test_strides_along_the_batch_are_refused():
    def body(x):
        return tf.Conv2D(x, random(1, 1, 2, 2), strides=(2, 1, 1, 1), padding="SAME")

    assert "strides along the batch or channels" in refusal(body, tensor(2, 3, 3, 2))


VOLUME = tensor(None, 4, 3, 4, 2)
IN_3D = {"strides": (1, 1, 1, 1, 1), "padding": "VALID"}


def normalized(x):
    vectors = random(3), random(3), random(3), random(3, low=0.5, high=2)
    return tf.FusedBatchNormV3(x, *vectors, is_training=False, data_format="NDHWC")


def test_what_surrounds_a_convolution_in_three_dimensions_fuses_into_it():
    def body(x):
        padded = tf.Pad(x * random(2), [[0, 0], [1, 1], [0, 1], [0, 0], [0, 0]])
        convolved = tf.Conv3D(padded, random(3, 2, 1, 2, 3), **IN_3D)
        return tf.Relu(normalized(tf.BiasAdd(convolved, random(3))))

    assert builtins(body, VOLUME) == "CONV_3D"


def test_a_batch_norm_fuses_into_a_transposed_convolution_in_three_dimensions():
    def body(x):
        spread = tf.Conv3DBackpropInputV2((1, 5, 3, 4, 3), random(2, 1, 1, 3, 2), x, **IN_3D)
        return tf.Relu6(normalized(spread))

    assert builtins(body, tensor(1, 4, 3, 4, 2)) == "CONV_3D_TRANSPOSE"


def test_a_dilation_is_recognised_in_three_dimensions():
    def body(x):
        spread = tf.SpaceToBatchND(x, [2, 3, 1], [[2, 2], [0, 0], [0, 0]])
        convolved = tf.Conv3D(spread, random(3, 1, 1, 2, 3), **IN_3D)
        return tf.BatchToSpaceND(convolved, [2, 3, 1], [[0, 0]] * 3)

    assert builtins(body, VOLUME) == "CONV_3D"


def test_volumes_with_channels_first_are_transposed_only_at_the_edges():
    first = IN_3D | {"data_format": "NCDHW"}

    def body(x):
        x = tf.Relu(
            tf.BiasAdd(tf.Conv3D(x, random(2, 1, 1, 4, 3), **first), random(3), data_format="NCHW")
        )
        return tf.Conv3D(x, random(1, 2, 1, 3, 2), **first)

    assert builtins(body, VOLUME) == "TRANSPOSE CONV_3D CONV_3D TRANSPOSE"


def test_preparing_alone_puts_the_channels_of_volumes_last():
    first, weights = IN_3D | {"data_format": "NCDHW"}, random(2, 1, 1, 4, 3)

    def body(x):
        x = tf.Conv3DBackpropInputV2(tf.Shape(x), weights, tf.Conv3D(x, weights, **first), **first)
        return [pool(x, ksize=(1, 1, 2, 2, 1), **first) for pool in (tf.MaxPool3D, tf.AvgPool3D)]

    module = build(body, VOLUME)
    run_passes(module, ["tfl-prepare-tf"])
    formats = {op.attrs.get("data_format") for op in module.body.walk()}
    assert formats == {None, "NHWC", "NDHWC"}


@pytest.mark.parametrize(("channels", "multiplier"), [(4833, 1), (2, 2417)])
def test_too_many_channels_for_the_depthwise_kernel_go_in_groups(channels, multiplier):
    weights = random(2, 2, channels, multiplier)

    def body(x):
        return tf.Relu(tf.DepthwiseConv2dNative(x, weights, **WINDOW))

    assert builtins(body, tensor(None, 3, 3, channels)) == "CONV_2D"


@pytest.mark.parametrize(
    ("op", "builtin"), [(tf.Conv2D, "CONV_2D"), (tf.DepthwiseConv2dNative, "DEPTHWISE_CONV_2D")]
)
def test_a_border_too_wide_for_the_kernels_is_added_first(op, builtin):
    def body(x):
        window = {"strides": (1, 1, 1, 1), "dilations": (1, 1, 2**14, 1), "padding": "SAME"}
        return op(x, random(1, 5, 2, 1), **window)

    assert builtins(body, tensor(1, 1, 17000, 2)) == f"PAD {builtin}"
