from tests.formats.keras.cases import case, floats, with_gaps

_OF_MANY = ("Add", "Average", "Multiply", "Maximum", "Minimum")


@case(floats(None, 3, 4), floats(None, 3, 1), floats(None, 4))
def elementwise(k, *inputs):
    many = [getattr(k.layers, name)()(list(inputs)) for name in _OF_MANY]
    return [*many, k.layers.Subtract()(list(inputs[1:]))]


@case(floats(None, None, 3), floats(None, None, 3))
def concatenate(k, x, y):
    return [k.layers.Concatenate(axis)([x, y, x]) for axis in (-1, 1)]


@case(floats(None, 4), floats(None, 3, 4), floats(None, 4, 5), floats(None, 2, 4, 3))
def dot(k, vector, rows, columns, cube):
    return [
        k.layers.Dot(1)([vector, vector]),
        k.layers.Dot(-1, normalize=True)([rows, vector]),
        k.layers.Dot((1, 2))([vector, rows]),
        k.layers.Dot((2, 1))([rows, columns]),
        k.layers.Dot((2, 1), normalize=True)([cube, columns]),
        k.layers.Dot(2)([rows, cube]),
    ]


def _with_its_mask(k, x):
    """The average leaves out masked steps, and so shows the mask."""
    return [x, k.layers.GlobalAveragePooling1D()(x)]


@case(with_gaps(None, 16, 3), with_gaps(None, 16, 3), floats(None, 16, 3))
def masked(k, first, second, plain):
    x, y = (k.layers.Dense(3)(k.layers.Masking()(each)) for each in (first, second))
    layers = [getattr(k.layers, name)() for name in (*_OF_MANY, "Concatenate")]
    merged = [layer(pair) for layer in layers for pair in ([x, y], [plain, x])]
    merged.append(k.layers.Concatenate(1)([x, y]))
    return [output for each in merged for output in _with_its_mask(k, each)]
