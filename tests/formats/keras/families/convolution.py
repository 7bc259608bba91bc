from tests.formats.keras.cases import case, floats, ints

FIRST = {"data_format": "channels_first"}


@case(floats(None, None, 4))
def in_1d(k, x):
    layers = k.layers
    return [
        layer(x)
        for layer in (
            layers.Conv1D(3, 3, activation="relu"),
            layers.Conv1D(4, 2, strides=2, padding="same", groups=2, use_bias=False),
            layers.Conv1D(3, 3, padding="causal", dilation_rate=2),
            layers.DepthwiseConv1D(3, strides=2, depth_multiplier=2),
            layers.SeparableConv1D(3, 2, padding="same", dilation_rate=2),
            layers.Conv1DTranspose(3, 3, strides=2),
            layers.Conv1DTranspose(3, 4, strides=3, padding="same", output_padding=1),
        )
    ]


@case(floats(None, 7, 8, 4))
def in_2d(k, x):
    layers = k.layers
    return [
        layer(x)
        for layer in (
            layers.Conv2D(3, (3, 2), strides=(2, 1), activation="softmax"),
            layers.Conv2D(4, 3, padding="same", groups=2, dilation_rate=(2, 1)),
            layers.DepthwiseConv2D(3, strides=2, padding="same", depth_multiplier=2),
            layers.DepthwiseConv2D(2, dilation_rate=2, use_bias=False),
            layers.SeparableConv2D(3, 3, strides=2, depth_multiplier=2, activation="tanh"),
        )
    ]


@case(floats(None, None, None, 2))
def transposed(k, x):
    forms = [
        {"kernel_size": 3, "strides": 2},
        {"kernel_size": (2, 3), "strides": (3, 2), "padding": "same"},
        {"kernel_size": 1, "strides": 2, "use_bias": False},
        {"kernel_size": 3, "strides": 2, "padding": "same", "output_padding": (0, 1)},
        {"kernel_size": 2, "strides": 3, "output_padding": 1},
    ]
    return [k.layers.Conv2DTranspose(3, **form)(x) for form in forms]


@case(floats(None, 4, 5, 2), generations=[3])
def transposed_and_dilated(k, x):
    return k.layers.Conv2DTranspose(3, 3, dilation_rate=2)(x)


@case(floats(None, 4, 5, 3, 2))
def in_3d(k, x):
    return [
        k.layers.Conv3D(3, 2, strides=(1, 2, 1), padding="same")(x),
        k.layers.Conv3D(2, (2, 2, 1), dilation_rate=(2, 1, 1))(x),
        k.layers.Conv3DTranspose(2, 2, strides=(2, 1, 2))(x),
    ]


@case(floats(None, 3, 6), floats(None, 3, 6, 5), floats(None, 2, 3, 4, 3), generations=[3])
def channels_first(k, line, image, volume):
    layers = k.layers
    return [
        layers.Conv1D(2, 3, padding="causal", **FIRST)(line),
        layers.DepthwiseConv1D(3, **FIRST)(line),
        layers.Conv2D(4, 3, activation="softmax", **FIRST)(image),
        layers.SeparableConv2D(4, 2, **FIRST)(image),
        layers.Conv3D(3, 2, **FIRST)(volume),
    ]


@case(ints(None, 4, 4, 2, dtype="uint8"), generations=[3])
def of_integers(k, x):
    return k.layers.Conv2D(2, 2)(k.layers.Rescaling(0.5)(x))


@case(floats(None, 6, 3), floats(None, 5, 4, 3), generations=[2])
def locally_connected(k, line, image):
    outputs = []
    for form in ({}, FIRST):
        for implementation in (1, 2, 3):
            options = {"implementation": implementation, **form}
            outputs.append(k.layers.LocallyConnected1D(2, 2, **options)(line))
            outputs.append(k.layers.LocallyConnected2D(2, (2, 3), (2, 1), **options)(image))
    return [*outputs, k.layers.LocallyConnected2D(2, (2, 3), 2, "same", implementation=2)(image)]


@case(floats(None, None, 5, 4, 2), floats(None, 2, 5, 3), generations=[2])
def more_batch_axes(k, images, lines):
    causal = k.layers.Conv1D(2, 2, padding="causal")
    return [k.layers.Conv2D(2, 3, activation="relu")(images), causal(lines), causal(lines[:, None])]
