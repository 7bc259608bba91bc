from tests.formats.keras.cases import case, floats

FIRST = {"data_format": "channels_first"}


@case(floats(None, 3, 4, 2), floats(None, None, 6), floats(None, 3), floats(None))
def moving(k, image, steps, vector, scalar):
    return [
        *(k.layers.Flatten()(x) for x in (image, steps, scalar)),
        k.layers.Flatten(**FIRST)(image),
        k.layers.Reshape((2, -1, 3))(image),
        k.layers.Reshape((-1, 3))(steps),
        k.layers.Permute((3, 1, 2))(image),
        k.layers.RepeatVector(3)(vector),
    ]


@case(floats(None, None, 3), floats(None, None, 5, 4), floats(None, 3, 4, 5, 3))
def borders(k, line, image, volume):
    outputs = []
    for name in ("ZeroPadding", "Cropping"):
        in_1d, in_2d, in_3d = (getattr(k.layers, f"{name}{rank}D") for rank in (1, 2, 3))
        outputs += [
            in_1d(1)(line),
            in_1d((2, 0))(line),
            in_3d(1)(volume),
            in_3d(1, **FIRST)(volume),
        ]
        outputs += [in_2d(((1, 0), (0, 2)), **form)(image) for form in ({}, FIRST)]
    return outputs


@case(
    floats(None, None, 3),
    floats(None, 3, 4, 2),
    floats(None, None, None, 2),
    floats(None, 2, 3, 2, 2),
)
def up_sampling(k, line, image, any_image, volume):
    return [
        k.layers.UpSampling1D(3)(line),
        *(
            k.layers.UpSampling2D((2, 3), interpolation=name)(image)
            for name in ("nearest", "bilinear", "bicubic", "lanczos3")
        ),
        k.layers.UpSampling2D(2, interpolation="bilinear", **FIRST)(image),
        k.layers.UpSampling2D(3)(any_image),
        k.layers.UpSampling3D((2, 1, 3))(volume),
        k.layers.UpSampling3D(2, **FIRST)(volume),
    ]
