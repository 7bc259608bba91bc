"""Records what TensorFlow computes for small graphs, for `test_recorded.py` to compare against.

Run `python -m tests.recorded.record` from the checkout, in an environment with TensorFlow.
"""

import inspect
import zlib
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tests.recorded import archive

DYNAMIC_SIZES = (4, 7)
cases = {}


class Drawn(NamedTuple):
    """An input with values in [low, high). It is run at each of DYNAMIC_SIZES in place of None."""

    shape: tuple
    dtype: type
    low: int
    high: int

    def at(self, size, rng):
        shape = [size if given is None else given for given in self.shape]
        parts = 16 if np.dtype(self.dtype).kind == "f" else 1
        values = rng.integers(self.low * parts, self.high * parts, shape) / parts
        return np.asarray(values, self.dtype)


class Fed:
    """An input with these very values."""

    def __init__(self, values, dtype=np.float32):
        self.values = np.asarray(values, dtype)
        self.shape, self.dtype = self.values.shape, dtype

    def at(self, *_):
        return self.values


def floats(*shape, low=-4, high=4):
    return Drawn(shape, np.float32, low, high)


def ints(*shape, low=-9, high=10, dtype=np.int32):
    return Drawn(shape, dtype, low, high)


def bools(*shape):
    return Drawn(shape, np.bool_, 0, 2)


def weights(*shape, **bounds):
    return floats(*shape, **bounds).at(None, np.random.default_rng(shape))


def _is_input(argument):
    return isinstance(argument, Drawn | Fed)


def _trace(function, arguments):
    with tf.Graph().as_default() as graph:
        inputs = []

        def feed(given):
            inputs.append(tf.compat.v1.placeholder(given.dtype, given.shape, f"in{len(inputs)}"))
            return inputs[-1]

        results = function(*(feed(a) if _is_input(a) else a for a in arguments))
        outputs = [tf.identity(r, f"out{i}") for i, r in enumerate(tf.nest.flatten(results))]
    return graph, inputs, outputs


def case(name, function, *arguments, twin=None):
    """`twin` computes the same with other ops, where TensorFlow has no kernel for a CPU."""
    number = sum(known.rpartition("-")[0] == name for known in cases)
    label = f"{name}-{number}"
    rng = np.random.default_rng(zlib.crc32(label.encode()))
    given = list(filter(_is_input, arguments))
    graph, inputs, outputs = _trace(twin or function, arguments)
    config = tf.compat.v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    calls = []
    with tf.compat.v1.Session(graph=graph, config=config) as session:
        for size in DYNAMIC_SIZES[: 1 + any(None in x.shape for x in given)]:
            arrays = [x.at(size, rng) for x in given]
            results = session.run(outputs, dict(zip(inputs, arrays, strict=True)))
            calls.append((arrays, list(map(np.asarray, results))))
    graph_def = _trace(function, arguments)[0].as_graph_def()
    cases[label] = archive.Case(graph_def.SerializeToString(deterministic=True), calls)


def raw(name, **attrs):
    function = getattr(tf.raw_ops, name)
    names = inspect.signature(function).parameters
    return lambda *operands: function(**dict(zip(names, operands, strict=False)), **attrs)


def op(name, *operands, **attrs):
    case(name, raw(name, **attrs), *operands)


def record_elementwise():
    for name in "Abs Ceil Cos Exp Expm1 Floor Neg Round Sign Sin Square OnesLike ZerosLike".split():
        op(name, floats(None, 5))
    for name in "Log Log1p Reciprocal Rsqrt Sqrt".split():
        op(name, floats(2, 5, low=1))
    op("Round", Fed([-2.5, -0.5, 0.5, 1.5, 2.5]))
    for name in ("Erf", "Erfc"):
        op(name, floats(None, 9))
        op(name, Fed([1e-8, -3e-9]))
        op(name, Fed([7, 7.1]))
    op("IsFinite", Fed([0, -np.inf, np.inf, np.nan, 3e38]))
    for name in ("Log1p", "Expm1"):
        op(name, Fed([1e-10, -3e-9, 1e-8]))
    orders = "Equal NotEqual Less LessEqual Greater GreaterEqual Maximum Minimum"
    for name in f"Add AddV2 Sub Mul SquaredDifference {orders}".split():
        op(name, floats(None, 1, 3), floats(2, 3))
        op(name, ints(2, 3, 4, dtype=np.int64), ints(3, 1, dtype=np.int64))
    for name in "Div RealDiv DivNoNan FloorDiv FloorMod".split():
        op(name, floats(3, 4), Fed([-1.5, 0.75, 2, -3]))
    for name in "Div FloorDiv FloorMod".split():
        op(name, ints(3, 4), Fed([-4, -3, 2, 5], np.int32))
    op("DivNoNan", Fed([0, 1, 2]), Fed([0, 0, 4]))
    op("FloorDiv", Fed([1, 6, 0.3]), Fed([0.1, 0.2, 0.1]))
    op("FloorDiv", Fed([2**63 - 1, -(2**62) - 1, 7], np.int64), Fed([3, 7, -2], np.int64))
    op("Pow", floats(2, 3, low=1), floats(3))
    op("Pow", ints(2, 3), ints(3, low=0, high=4))
    op("Pow", Fed([0, 1, -1, -1], np.int32), Fed([64, 1000, 128, 2**31 - 1], np.int32))
    op("FloorDiv", Fed([41, 82, 47, -94]), 41.0)
    op("ClipByValue", floats(8), 1.0, -1.0)
    op("LogicalAnd", bools(None, 2, 1, 1, 3), bools(1, 1, 2, 2, 3))
    op("LogicalOr", bools(2, 1), bools(4))
    op("LogicalNot", bools(4))
    op("Select", bools(3), floats(3, 3), floats(3, 3))
    op("SelectV2", bools(3), floats(3, 3), floats(3, 1))
    op("ClipByValue", floats(8), -1.0, 2.0)
    op("BiasAdd", floats(2, 3, 3), weights(3))
    op("BiasAdd", floats(2, 3, 3, 3), weights(3), data_format="NCHW")
    case("AddN", lambda *terms: tf.add_n(terms), floats(3), floats(3), floats(3))
    for dtype in (tf.int32, tf.bool, tf.int64):
        op("Cast", floats(8), DstT=dtype)
    op("Cast", Fed([300, -1, 2**40 + 5], np.int64), DstT=tf.uint8)


def record_activations():
    for name in "Elu Relu Relu6 Selu Sigmoid Softplus Softsign Tanh Softmax LogSoftmax".split():
        op(name, floats(None, 6, low=-8, high=8))
    op("Softplus", Fed([-30, -25, -20]))
    op("Softplus", Fed([100, 1e4]))
    op("LeakyRelu", floats(8), alpha=1.5)
    case("gelu", tf.nn.gelu, floats(8))
    case("gelu", lambda x: tf.nn.gelu(x, approximate=True), floats(8))
    case("gelu", lambda x: 0.5 * x * (1 + tf.math.erf(x / 2**0.5)), floats(8))
    case("gelu", lambda x: 0.5 * x * tf.math.erfc(-x * 0.5**0.5), floats(8))
    case("hard_swish", lambda x: x * tf.nn.relu6(x + 3) / 6, floats(8))


def channels_first(name, image, *others, **attrs):
    """The op in NCHW on a transposed `image`, against the same op in NHWC."""

    def moved(items):
        return [items[axis] for axis in (0, 3, 1, 2)]

    def twin(x, *rest):
        return tf.transpose(raw(name, **attrs)(tf.transpose(x, [0, 2, 3, 1]), *rest), [0, 3, 1, 2])

    changed = {key: moved(attrs[key]) for key in ("strides", "ksize") if key in attrs}
    function = raw(name, **attrs | changed, data_format="NCHW")
    case(name, function, floats(*moved(image.shape)), *others, twin=twin)


def record_windows():
    image, unit, strides = floats(1, None, 5, 2), [1, 1, 1, 1], [1, 2, 3, 1]
    explicit = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 0, 2, 1, 0, 0]}
    for padding in ({"padding": "SAME"}, {"padding": "VALID"}, explicit):
        op("Conv2D", image, weights(2, 3, 2, 3), strides=strides, **padding)
        op("Conv2D", image, weights(2, 2, 2, 1), strides=unit, dilations=strides, **padding)
        op("DepthwiseConv2dNative", image, weights(3, 2, 2, 2), strides=[1, 2, 2, 1], **padding)
        op("MaxPool", image, ksize=[1, 2, 3, 1], strides=strides, **padding)
        sizes, taps = [1, 6, 7, 2], weights(2, 3, 2, 3)
        small = tf.raw_ops.Conv2D(input=weights(*sizes), filter=taps, strides=strides, **padding)
        op("Conv2DBackpropInput", sizes, taps, floats(*small.shape), strides=strides, **padding)
    same = {"strides": strides, "padding": "SAME"}
    op("Conv2D", floats(1, 4, 4, 4), weights(2, 2, 2, 6), **same)
    op("Conv2D", image, floats(2, 2, 1, 4), **same)
    op("AvgPool", image, ksize=[1, 3, 4, 1], **same)
    channels_first("Conv2D", image, weights(2, 3, 2, 3), **same)
    channels_first("MaxPool", image, ksize=[1, 2, 3, 1], **same)
    channels_first("DepthToSpace", floats(1, 2, 3, 8), block_size=2)
    case("dilated", lambda x: tf.nn.atrous_conv2d(x, weights(3, 3, 2, 2), 2, "SAME"), image)
    taps, window = weights(2, 2, 2, 1), {"strides": unit, "padding": "SAME"}
    spaced = np.zeros((3, 4, 2, 1), np.float32)
    spaced[::2, ::3] = taps
    case(
        "Conv2DBackpropInput",
        lambda x: raw("Conv2DBackpropInput", dilations=strides, **window)([1, 4, 5, 2], taps, x),
        floats(1, 4, 5, 1),
        twin=lambda x: raw("Conv2DBackpropInput", **window)([1, 4, 5, 2], spaced, x),
    )


def record_images():
    for name in ("ResizeBilinear", "ResizeNearestNeighbor"):
        for sampling in ({}, {"align_corners": True}, {"half_pixel_centers": True}):
            op(name, floats(1, None, 3, 1), [5, 7], **sampling)
        op(name, ints(1, 3, 1, 1, low=0, high=256, dtype=np.uint8), [1000, 1])
    op("DepthToSpace", floats(1, 2, 3, 8), block_size=2)
    op("SpaceToDepth", floats(1, 4, 2, 2), block_size=2)
    op("SpaceToBatchND", floats(2, 3, 5, 1), [2, 3], [[1, 0], [0, 1]])
    op("BatchToSpaceND", floats(12, 2, 2, 1), [2, 3], [[1, 0], [0, 1]])
    op("LRN", floats(1, 2, 2, 6), depth_radius=2, bias=2.0, alpha=0.1, beta=0.75)
    vectors = weights(3), weights(1, 3)[0], weights(2, 3)[1], weights(3, low=1)
    for name in ("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"):
        for training, layout in ((False, "NHWC"), (True, "NCHW")):
            normalize = raw(name, is_training=training, data_format=layout, epsilon=0.01)
            case(name, lambda x, f=normalize: f(x, *vectors)[0], floats(2, 3, 2, 3))


def record_training_ops():
    strides = [1, 2, 3, 1]
    op("MaxPoolV2", floats(1, 5, 5, 2), [1, 2, 3, 1], strides, padding="SAME")
    op("DataFormatVecPermute", ints(4))
    op("DataFormatVecPermute", ints(4, 2), src_format="NCHW", dst_format="HWNC")
    op("DataFormatVecPermute", ints(2), src_format="NHWC", dst_format="NCWH")
    image, slopes = floats(2, 5, 5, 2), floats(2, 3, 2, 3)
    op("Conv2DBackpropFilter", image, [2, 3, 2, 3], slopes, strides=strides, padding="SAME")
    vectors = floats(2), floats(2), floats(2, low=1), floats(2)
    for training in (False, True):
        gradient = raw("FusedBatchNormGradV3", is_training=training, epsilon=0.01)
        case("FusedBatchNormGradV3", lambda *xs, f=gradient: f(*xs)[:3], image, image, *vectors)


def record_fake_quantization():
    x = floats(40, 3)
    for how in ({}, {"num_bits": 3, "narrow_range": True}, {"num_bits": 16}):
        op("FakeQuantWithMinMaxArgs", x, min=-1.3, max=2.9, **how)
        for low, high in ((-3.1, 0.7), (0.4, 2.1), (-2.2, -0.3), (0, 0)):
            op("FakeQuantWithMinMaxVars", x, Fed(low), Fed(high), **how)
        op("FakeQuantWithMinMaxVarsPerChannel", x, Fed([-1.1, 0, 0.2]), Fed([2.3, 0, 3.1]), **how)
    op("FakeQuantWithMinMaxArgs", Fed([-1.5, -0.5, 0.5, 1.5, 2.5]), min=-3.5, max=3.5, num_bits=3)
    op("FakeQuantWithMinMaxArgs", Fed([-7, -1, 0.3, 7]))


def record_products():
    op("MatMul", floats(None, 3), weights(3, 2))
    op("MatMul", floats(3, 2), floats(4, 3), transpose_a=True, transpose_b=True)
    op("BatchMatMul", floats(2, 3, 2), floats(2, 3, 4), adj_x=True)
    op("BatchMatMulV2", floats(None, 1, 2, 3), floats(2, 4, 3), adj_y=True)
    op("BatchMatMulV3", floats(2, 2, 3), weights(3, 2), Tout=tf.float32)
    for equation, *operands in (
        ("abc,cde->abde", floats(None, 2, 3), weights(3, 2, 2)),
        ("aecd,abcd->acbe", floats(1, None, 2, 3), floats(1, None, 2, 3)),
        ("...ij,...jk->...ki", floats(2, 1, 2, 3), floats(3, 3, 2)),
        ("abc->ca", floats(2, 3, 4)),
    ):
        case("Einsum", lambda *xs, e=equation: tf.raw_ops.Einsum(inputs=xs, equation=e), *operands)


def record_reductions():
    for name in "Sum Mean Max Min Prod".split():
        op(name, floats(None, 2, 3), [-1, 0], keep_dims=True)
        op(name, ints(2, 3, 4), np.int64(1))
    for name in ("All", "Any"):
        op(name, bools(6, 2), [1])
    op("ArgMax", ints(4, 5, low=0, high=3), -1)
    for name in ("ArgMax", "ArgMin"):
        case("nan_position", raw(name), Fed([[1, np.nan, 3, 0], [2, 4, 1, np.nan]]), 1)
    op("ArgMin", floats(4, None), 0, output_type=tf.int32)
    for flags in ({}, {"exclusive": True}, {"exclusive": True, "reverse": True}):
        op("Cumsum", floats(3, 4), -2, **flags)


def record_shapes():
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


def record_slices():
    x = floats(None, 3, 4)
    for index in (
        np.s_[1:, -1],
        np.s_[::-1, None, ..., 1:100:2],
        np.s_[-100:2, 5:0:-2],
        np.s_[..., None, 0],
        np.s_[-1, -2, -3],
    ):
        case("StridedSlice", lambda x, index=index: x[index], x)
    op("StridedSlice", x, Fed([1, -1], np.int64), np.int64([2**62, -(2**62)]), np.int64([1, -1]))
    op("Slice", x, [1, 0, 2], [-1, 2, 1])
    op("Gather", x, ints(2, low=0, high=4))
    op("GatherV2", weights(2, 5), ints(None, 2, low=0, high=5, dtype=np.int64), -1)
    op("GatherV2", floats(2, 3, 4), ints(2, 2, low=0, high=4), 2, batch_dims=1)
    op("GatherNd", x, ints(2, 2, 2, low=0, high=3))
    op("MatrixBandPart", floats(2, None, 4), 1, -1)


def record_identities():
    x = floats(3)
    for name in "Identity Snapshot StopGradient PreventGradient".split():
        op(name, x)
    op("CheckNumerics", x, message="finite")
    op("EnsureShape", x, shape=[3])
    op("PlaceholderWithDefault", x, shape=[3])
    case("IdentityN", lambda *values: tf.identity_n(values), x, ints(2))
    case("dropout", lambda x: x * tf.floor(1 + tf.random.uniform([3], seed=1)), x)

    def asserted(x):
        with tf.control_dependencies([raw("Assert")(tf.reduce_max(x) < 9, [x])]):
            return x * 2

    case("Assert", asserted, x)


def record_control_flow():
    def branches(x, y, count):
        return tf.cond(count > 0, lambda: (x + y, x), lambda: (y, tf.ones_like(x)))

    def loops(x, y, count):
        def step(turn, a, b):
            return turn + 1, b, tf.cond(tf.equal(turn % 2, 0), lambda: a + y, lambda: a)

        return tf.while_loop(lambda turn, *_: turn < count, step, (0, x, y))

    def choices(x, y, index):
        return tf.switch_case(index, [lambda: x, lambda: x - y, lambda: y * 2, lambda: x * y])

    for function, counts in ((branches, (0, 3)), (loops, (0, 3)), (choices, (-1, 0, 1, 2, 4))):
        for count in counts:
            case(function.__name__, function, floats(None), floats(None), Fed(count, np.int32))


if __name__ == "__main__":
    for record in (
        record_elementwise,
        record_activations,
        record_windows,
        record_images,
        record_training_ops,
        record_fake_quantization,
        record_products,
        record_reductions,
        record_shapes,
        record_slices,
        record_identities,
        record_control_flow,
    ):
        record()
    archive.save(cases)
    print(f"{len(cases)} cases from TensorFlow {tf.__version__}")
