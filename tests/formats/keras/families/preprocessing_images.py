from functools import partial

from tests.formats.keras.cases import Input, case, floats, ints

predicted = partial(case, predicted=True)
pixels = partial(ints, high=256, dtype="uint8")
FIRST = {"data_format": "channels_first"}


@predicted(pixels(1, 7, 5, 1))
def interpolations(k, x):
    methods = "nearest bilinear bicubic area lanczos3 lanczos5"
    methods += " gaussian mitchellcubic" * (k.__name__ == "tf_keras")
    return [k.layers.Resizing(3, 6, method)(x) for method in methods.split()]


@predicted(floats(1, 9, 8, 1), floats(None, None, None, 1), generations=[3])
def antialias(k, x, dynamic):
    make = partial(k.layers.Resizing, 3, 4, antialias=True)
    return [*(make(method)(x) for method in ("nearest", "bicubic", "lanczos3")), make()(dynamic)]


@predicted(floats(None, None, None, 1), pixels(9, 4, 2), floats(None, 3, 8, 1))
def crop_to_aspect_ratio(k, *inputs):
    return [k.layers.Resizing(4, 3, crop_to_aspect_ratio=True)(x) for x in inputs]


@predicted(floats(None, None, None, 1), pixels(2, 9, 4), floats(1, 2, 3, 8), generations=[3])
def pad_to_aspect_ratio(k, x, *channels_first):
    make = partial(k.layers.Resizing, 4, 3, pad_to_aspect_ratio=True)
    return [make(fill_value=0.5)(x), *(make(**FIRST)(image) for image in channels_first)]


@predicted(floats(1, 3, 3, 1, low=0, high=255))
def resizing_to_bytes(k, x):
    methods = ["bilinear", "nearest"] + ["lanczos3"] * (k.__name__ == "keras")
    return [k.layers.Resizing(7, 8, method, dtype="uint8")(x) for method in methods]


@predicted(floats(None, None, None, 1), pixels(None, 7, 9, 1), floats(3, 8, 2))
def center_crop(k, *inputs):
    """The dynamic image is large enough in one call only."""
    return [k.layers.CenterCrop(4, 6)(x) for x in inputs]


@predicted(floats(None, 2, 6, 7), pixels(2, 3, 7), generations=[3])
def center_crop_channels_first(k, *inputs):
    return [k.layers.CenterCrop(4, 4, **FIRST)(x) for x in inputs]


@predicted(pixels(None, 6, 12, 1))
def random_crop(k, x):
    """After its own output come those that it has in other releases."""
    layers = k.layers
    return [
        layers.RandomCrop(4, 4)(x),
        layers.Resizing(4, 4, crop_to_aspect_ratio=True)(x),
        layers.CenterCrop(4, 4)(layers.Resizing(4, 8)(x)),
        layers.Cropping2D(((0, 2), (3, 5)))(layers.Rescaling(1)(x)),
    ]


_TINY = pixels(None, 2, 2, 3), floats(2, 2, 3)


@predicted(*_TINY, generations=[2], suffixes=[".h5"], name="augmentation_in_h5")
@predicted(*_TINY, suffixes=[".keras"])
def augmentation(k, x, unbatched):
    arguments = {"Flip": (), "Translation": (0.3, 0.3), "Zoom": (0.3,)}
    arguments |= dict.fromkeys(("Brightness", "Contrast", "Rotation"), (0.3,))
    if k.__name__ == "tf_keras":
        arguments |= dict.fromkeys(("Height", "Width"), (0.3,))
    outputs = [getattr(k.layers, f"Random{name}")(*args)(x) for name, args in arguments.items()]
    return [*outputs, k.layers.RandomFlip()(unbatched)]


@predicted(pixels(None, 2, 2, 3), suffixes=[".keras"])
def augmentation_in_a_sequential(k, x):
    inner = k.Sequential([k.layers.RandomFlip(), k.layers.RandomRotation(0.2)])
    return k.Sequential([k.Input((2, 2, 3), dtype="uint8"), inner, k.layers.Dense(2)])


@predicted(pixels(None, 2, 2, 3), generations=[3], suffixes=[".keras"])
def newer_augmentation(k, x):
    random = (
        "ColorDegeneration ColorJitter ElasticTransform Erasing GaussianBlur Grayscale Hue Invert "
        "Perspective Saturation Sharpness Shear"
    )
    names = ["AugMix", "CutMix", "MixUp", "Mosaic", "RandAugment", "Solarization"]
    for name in names + [f"Random{name}" for name in random.split()]:
        needs_factor = name.endswith(("Degeneration", "Hue", "Saturation", "Sharpness"))
        x = getattr(k.layers, name)(*[0.5] * needs_factor)(x)
    return k.layers.MaxNumBoundingBoxes(3)(k.layers.RandomPosterization(3)(x))


@case(floats(None, 2, 2, 1), refused="it is called with training=True")
def augmentation_that_stays_on(k, x):
    return k.layers.RandomFlip()(x, training=True)


@case(floats(None, 2, 2, 1), suffixes=[".h5"], refused="lacks the option 'mode'")
def augmentation_of_a_user(k, x):
    class RandomFlip(k.layers.Layer):
        def call(self, x):
            return x[:, ::-1]

    return RandomFlip()(x)


@case(floats(None, 2, 2, 1), generations=[3], refused="is given a dict")
def images_in_a_dict(k, x):
    return k.layers.RandomFlip()({"images": x})


@predicted(pixels(None, 4, 4, 2), generations=[3], suffixes=[".keras"])
def pipeline(k, x):
    layers = k.layers
    scale = layers.Normalization()
    scale.adapt(k.ops.reshape(k.ops.arange(32.0), (1, 4, 4, 2)))
    inner = layers.Pipeline([layers.RandomFlip(), layers.CenterCrop(2, 2)])
    return layers.Pipeline([scale, inner, layers.Dense(2)])(x)


def _with_a_flat_channel(random, sizes):
    return random.uniform(-1, 1, sizes) * [1, 0] + [0, 0.25]


@predicted(
    pixels(None, None, 3, 2),
    Input((3, 4, 2), "float32", _with_a_flat_channel),
    floats(1, 2, 3, 3, low=0, high=1),
    generations=[3],
)
def auto_contrast(k, x, flat, first):
    make = k.layers.AutoContrast
    return [make()(x), make((-1, 1))(flat), make((0, 1), **FIRST)(first)]


@predicted(pixels(None, None, None, 2), floats(1, 6, 7, low=0, high=1), generations=[3])
def local_equalization(k, x, first):
    make = k.layers.ContrastLimitedAdaptiveHistogramEqualization
    return [make(tile_grid_size=(3, 2))(x), make((0, 1), 0, (2, 3), **FIRST)(first)]
