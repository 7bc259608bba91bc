import numpy as np

from tests.formats.keras.cases import case, floats, ints, with_gaps


def adapted(layer, *shape):
    layer.adapt(np.random.default_rng(0).normal(1, 2, shape).astype("float32"))
    return layer


@case(floats(None, None, None, 3), ints(None, 2, 4, 3, high=256, dtype="uint8"))
def rescaling(k, *inputs):
    options = (1 / 255,), (1 / 127.5, -1), ([0.5, 2.0, 3.0], [1.0, 0.0, -1.0])
    return [k.layers.Rescaling(*each)(x) for each, x in zip(options, inputs * 2, strict=False)]


@case(floats(None, 3, None, None), generations=[3])
def rescaling_channels_first(k, x):
    k.config.set_image_data_format("channels_first")
    return k.layers.Rescaling([0.5, 2.0, 3.0], 1.0)(x)


@case(floats(None, 3, 4, 3), generations=[3], refused="fits both data formats")
def rescaling_in_doubt(k, x):
    return k.layers.Rescaling([0.5, 2.0, 3.0])(x)


@case(floats(None, 2, 4, 3), ints(None, 3, None, None, high=256, dtype="uint8"))
def normalization(k, x, image):
    make = k.layers.Normalization
    return [
        *(adapted(make(axis), 5, 2, 4, 3)(x) for axis in (-1, None, 1, (3, 1))),
        adapted(make(invert=True), 5, 2, 4, 3)(x),
        make(mean=0.5, variance=0.0)(x),
        make((1, 3), mean=[1.0, 2.0, 3.0], variance=[0.5, 2.0, 4.0], invert=True)(x),
        make(1, mean=[120.0, 110.0, 100.0], variance=[50.0, 60.0, 70.0])(image),
    ]


@case(with_gaps(None, 12, 2), suffixes=[".keras"])
def scaling_and_masks(k, x):
    """Only Keras 3 passes the mask on."""
    y = k.layers.Rescaling(2.0, 1.0)(k.layers.Masking()(x))
    return k.layers.GlobalAveragePooling1D()(k.layers.Normalization(mean=0.5, variance=2.0)(y))


@case(ints(None, 2), suffixes=[".keras"], refused="only floats are supported")
def rescaling_in_integers(k, x):
    return k.layers.Rescaling(2, dtype="int32")(x)
