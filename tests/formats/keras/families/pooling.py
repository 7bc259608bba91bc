from tests.formats.keras.cases import case, floats

INPUTS = floats(None, 7, 3), floats(None, 7, 6, 3), floats(None, 5, 4, 6, 3)


def _pools(k, inputs, name, *args, **options):
    return [
        getattr(k.layers, f"{name.format(kind)}Pooling{rank}D")(*args, **options)(x)
        for rank, x in enumerate(inputs, 1)
        for kind in ("Max", "Average")
    ]


@case(*INPUTS)
def windows(k, *inputs):
    return _pools(k, inputs, "{}", 2) + _pools(k, inputs, "{}", 3, strides=2, padding="same")


@case(floats(None, None, 3), floats(None, None, None, 3), floats(None, 2, 4, None, 3))
def whole(k, *inputs):
    first = {"data_format": "channels_first"}
    forms = [{}, first, {"keepdims": True}, {"keepdims": True, **first}]
    return [y for form in forms for y in _pools(k, inputs, "Global{}", **form)]


@case(*INPUTS, generations=[3])
def channels_first(k, *inputs):
    return _pools(k, inputs, "{}", 2, data_format="channels_first")


@case(*INPUTS, generations=[3])
def adaptive(k, *inputs):
    forms = [(3, "channels_last"), (2, "channels_first")]
    even = k.layers.AdaptiveAveragePooling2D((2, 3))(
        k.layers.Cropping2D(((1, 0), (0, 0)))(inputs[1])
    )
    return [even, *(y for form in forms for y in _pools(k, inputs, "Adaptive{}", *form))]
