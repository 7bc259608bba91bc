from tests.formats.keras.cases import case, flags, floats, with_gaps

_IN_BOTH = (
    "linear relu elu exponential gelu hard_sigmoid leaky_relu log_softmax mish relu6 selu sigmoid "
    "silu swish softmax softplus softsign tanh"
)
_IN_KERAS_3 = (
    "celu glu hard_shrink hard_silu hard_swish hard_tanh log_sigmoid soft_shrink sparse_plus "
    "sparse_sigmoid sparsemax squareplus tanh_shrink"
)


@case(floats(None, 3, 6, low=-7, high=7))
def functions(k, x):
    return [k.layers.Activation(name)(x) for name in _IN_BOTH.split()]


@case(floats(None, 3, 6, low=-4, high=4), generations=[3])
def newer_functions(k, x):
    return [k.layers.Activation(name)(x) for name in _IN_KERAS_3.split()]


@case(floats(None, 40, low=-8, high=8))
def rectifiers(k, x):
    forms = [
        (None, 0, 0),
        (6, 0, 0),
        (1.5, 0, 0),
        (None, 0.2, 0),
        (3, 0.1, 1),
        (6, 0, 2),
        (6, 0.3, 0),
    ]
    others = [k.layers.LeakyReLU(0.15), k.layers.LeakyReLU(), k.layers.ELU(), k.layers.ELU(0.4)]
    return [k.layers.ReLU(*form)(x) for form in forms] + [layer(x) for layer in others]


@case(floats(None, 9), generations=[2])
def thresholded(k, x):
    return k.layers.ThresholdedReLU(0.7)(x)


@case(floats(None, 3, 4, 5))
def prelu(k, x):
    return [k.layers.PReLU(shared_axes=axes)(x) for axes in (None, [1, 2], [3])]


@case(floats(None, 3, 4), flags(None, 3, 4))
def softmax(k, x, mask):
    plain = [k.layers.Softmax(axis)(x) for axis in (-1, 1, [1, 2])]
    return [*plain, k.layers.Softmax()(x, mask=mask), k.layers.Softmax(1)(x, mask=mask)]


@case(with_gaps(None, 4, 4))
def layer_as_activation(k, x):
    return k.layers.Dense(3, activation=k.layers.LeakyReLU(0.1))(x)
