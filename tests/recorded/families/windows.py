import numpy as np
import tensorflow as tf

from tests.recorded.recording import case, floats, ints, op, raw, weights


def channels_first(name, image, *others, **attrs):
    """The op in NCHW on a transposed `image`, against the same op in NHWC."""

    def moved(items):
        return [items[axis] for axis in (0, 3, 1, 2)]

    def twin(x, *rest):
        return tf.transpose(raw(name, **attrs)(tf.transpose(x, [0, 2, 3, 1]), *rest), [0, 3, 1, 2])

    changed = {key: moved(attrs[key]) for key in ("strides", "ksize") if key in attrs}
    function = raw(name, **attrs | changed, data_format="NCHW")
    case(name, function, floats(*moved(image.shape)), *others, twin=twin)


def record():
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
    record_other_forms()


def on_xla(name, function, *arguments):
    """For what has no kernel on a CPU."""
    case(name, function, *arguments, twin=tf.function(function, jit_compile=True, autograph=False))


def there_and_back(name, forward, backward, x, taps, **attrs):
    def function(x):
        return raw(backward, **attrs)(tf.shape(x), taps, raw(forward, **attrs)(x, taps))

    on_xla(name, function, x)


def record_other_forms():
    image, strides = floats(1, None, 5, 4), [1, 2, 2, 1]
    wide = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 3, 0, 1, 4, 0, 0]}
    plain = "Conv2D", "Conv2DBackpropInput"
    depthwise = "DepthwiseConv2dNative", "DepthwiseConv2dNativeBackpropInput"
    there_and_back("groups", *plain, image, weights(2, 3, 2, 6), strides=strides, **wide)
    first = {"strides": [1, 1, 2, 1], "dilations": [1, 1, 1, 2], "data_format": "NCHW"}
    there_and_back(
        "groups", *plain, floats(1, 4, 5, 6), weights(2, 2, 2, 2), padding="VALID", **first
    )
    there_and_back(
        "depthwise", *depthwise, image, weights(3, 2, 4, 2), strides=strides, padding="SAME"
    )
    same = {"strides": strides, "padding": "SAME"}
    op("Conv2DBackpropInput", [5, 4], weights(2, 3, 2, 3), floats(None, 3, 2, 3), **same)
    op("Conv", floats(2, None, 4, 5, 2), weights(2, 3, 2, 3), batch_dims=2, **same)
    op("Conv", image, weights(2, 2, 4, 1), strides=[1] * 4, dilations=strides, **wide)
    op("Conv2D", ints(1, None, 4, 2), ints(2, 3, 2, 3), **same)
    for dtype in (np.uint8, np.int32, np.int64):
        top = min(np.iinfo(dtype).max, 2**50)
        large = ints(1, None, 4, 2, low=top - 99, high=top, dtype=dtype)
        op("MaxPool", large, ksize=[1, 3, 2, 1], **same)
    deep = [1, 1, 1, 3]
    op("MaxPool", floats(1, None, 2, 6), ksize=deep, strides=deep, padding="VALID")
    channels_first("MaxPool", floats(1, 2, 2, 6), ksize=deep, strides=deep, padding="VALID")
