"""Most layers here have one shape, so that only values can show a mix-up of their weights."""

import numpy as np

from tests.formats.keras.cases import case, floats, ints

VECTOR = floats(None, 4)


def _block(k, *inner, **options):
    x = y = k.Input([4])
    for layer in inner or (k.layers.Dense(4, "tanh"), k.layers.BatchNormalization()):
        y = layer(y)
    return k.Model(x, y, **options)


def _lambda(k, function, **options):
    """Keras saves its bytecode, which would hold the path of this checkout."""
    function.__code__ = function.__code__.replace(co_filename="models.py")
    return k.layers.Lambda(function, **options)


@case(VECTOR)
def sequential(k, _):
    """With over ten of a class, numbers and names sort differently."""
    return k.Sequential([k.Input([4], name="x"), *(k.layers.Dense(4, "tanh") for _ in range(12))])


@case(VECTOR)
def sequential_built_later(k, _):
    model = k.Sequential([k.layers.Dense(4, name="first"), k.Sequential([k.layers.Dense(2)])])
    model.build((None, 4))
    return model


@case(VECTOR)
def sequential_of_models(k, _):
    return k.Sequential([_block(k), k.Sequential([k.layers.Dense(4, input_shape=[4])]), _block(k)])


@case(VECTOR)
def trained(k, x):
    model = k.Model(x, _block(k)(x))
    model.compile("adam", "mse", metrics=["mae"])
    model.fit(np.ones((2, 4)), np.ones((2, 4)), verbose=0)
    return model


@case(VECTOR, VECTOR)
def shared(k, left, right):
    tower, dense = _block(k, _block(k), k.layers.Dense(4)), k.layers.Dense(4)
    stack = k.Sequential([k.Input([4]), k.layers.Dense(4)])
    return [dense(tower(dense(left))), stack(tower(right)), stack(left), tower(stack(right))]


@case(VECTOR)
def shared_between_models(k, x):
    dense = k.layers.Dense(4, "tanh")
    first, second = (_block(k, k.layers.Dense(4), dense, k.layers.Dense(4)) for _ in range(2))
    return k.layers.Dense(4)(dense(_block(k, first, second)(x)))


@case(VECTOR)
def cut_from_another_model(k, x):
    """Its layers have calls that are not part of it."""
    dense, block = k.layers.Dense(4), _block(k)
    block(dense(k.Input([4])))
    return [block(dense(block(dense(x)))), dense(x)]


@case(VECTOR)
def frozen(k, x):
    def layers():
        return [
            make(4)
            for _ in range(3)
            for make in (k.layers.Dense, lambda _: k.layers.BatchNormalization())
        ]

    partly, wholly, thawed = (_block(k, *layers()) for _ in range(3))
    partly.layers[1].trainable = partly.layers[4].trainable = False
    wholly.trainable = thawed.trainable = False
    thawed.layers[3].trainable = thawed.layers[6].trainable = True
    return [partly(x), thawed(x), _block(k, wholly, k.layers.Dense(4))(x)]


@case(floats(None, 2), floats(None, 3))
def named_by_keys(k, first, second):
    inner = {"q": k.Input([2]), "p": k.Input([3])}
    model = k.Model(inner, {"v": k.layers.Dense(4)(inner["p"]), "u": k.layers.Dense(5)(inner["q"])})
    results = model({"q": first, "p": second})
    return k.Model({"b": second, "a": first}, {"z": results["u"], "y": results["v"]})


@case(floats(None, 2), floats(None, 3))
def named_by_layers(k, first, second):
    x, y = k.Input([2], name="zebra"), k.Input([3], name="ant")
    pair = k.Model(
        [first, second], [k.layers.Dense(4)(second), k.layers.Dense(5)(first)], name="pair"
    )
    return k.Model([x, y], [k.layers.Dense(1, name="score")(x), *pair([x, y]), y])


@case(floats(None, 3, 1, low=0, high=5), ints(None, 4))
def conformed_inputs(k, ids, counts):
    """A nested model casts what it is given, and drops a last axis of 1."""
    inner = k.Input([3], dtype="int32")
    return [k.Model(inner, k.layers.Embedding(5, 2)(inner))(ids), _block(k)(counts)]


@case(VECTOR, generations=[2])
def names_with_slashes(k, x):
    return k.layers.Dense(4, name="conv1/conv")(k.layers.Dense(4, name="conv1")(x))


@case(VECTOR, generations=[2], suffixes=[".h5"])
def loss_with_code_of_its_own(k, x):
    hidden = k.layers.Dense(4)(x)
    model = k.Model(x, k.layers.Dense(2)(hidden))
    model.add_loss(_lambda(k, lambda y: y * y)(hidden))
    return model


@case(VECTOR, generations=[2], suffixes=[".h5"])
def thawed_and_renamed(k, x):
    """The weights' names no longer tell their layers."""
    base = _block(k, *(k.layers.Dense(4, "tanh") for _ in range(3)))
    base.trainable = False
    base.layers[2].trainable = True
    renamed = k.Sequential([k.Input([4]), *base.layers[1:]])
    renamed._trainable = False
    for layer in renamed.layers:
        layer._name = f"renamed_{layer.name}"
    return k.Sequential([k.Input([4]), renamed])


@case(VECTOR, generations=[2], suffixes=[".h5"], refused="Keras lost its inputs")
def shared_with_a_later_model(k, x):
    dense = k.layers.Dense(4)
    return _block(k, dense)(k.layers.Dense(4)(dense(x)))


@case(VECTOR)
def with_a_model_of_its_own_layers(k, x):
    hidden = k.layers.Dense(4)(x)
    return k.layers.Add()([hidden, k.Model(x, hidden)(k.layers.Dense(4)(hidden))])


@case(VECTOR, generations=[2], suffixes=[".h5"], refused="Keras lost its inputs")
def shared_with_a_model_of_the_same_input(k, x):
    dense = k.layers.Dense(4)
    return k.Model(x, dense(x))(dense(k.layers.Dense(4)(x)))


@case(floats(2, 3, 4), generations=[2])
def constant_states(k, x):
    return k.layers.LSTM(2)(x, initial_state=[k.backend.constant([[1, 2], [3, n]]) for n in (4, 5)])


@case(floats(None, 3, 4), generations=[3], suffixes=[".keras"], refused="cannot have the type i32")
def wrapper_of_integers(k, x):
    return k.layers.TimeDistributed(k.layers.Dense(4), dtype="int32")(x)


@case(VECTOR)
def shared_with_a_later_sequential(k, x):
    dense = k.layers.Dense(4)
    return k.Sequential([k.Input([4]), dense])(k.layers.Dense(4)(dense(x)))


@case(VECTOR, generations=[3], suffixes=[".keras"], refused="lists a layer twice")
def listed_twice(k, _):
    squash = k.layers.Activation("tanh")
    layers = [k.layers.Dense(4), squash, k.layers.Dense(4), squash, k.layers.Activation("relu")]
    return k.Sequential([k.Input([4]), *layers])


@case(floats(None, 3, 4))
def constant_arguments(k, x):
    offset = np.linspace(-1, 1, 12, dtype="float32").reshape(1, 3, 4)
    causal = np.tril(np.ones((1, 3, 3), bool))
    attention = k.layers.MultiHeadAttention(1, 2)
    return [k.layers.Add()([x, offset]), attention(x, x, attention_mask=causal)]


@case(floats(None, 4, low=-9, high=9), generations=[3])
def policy_of_integers(k, x):
    return k.layers.Flatten(dtype="int32")(x)


@case(VECTOR, generations=[3], suffixes=[".keras"])
def activation_of_keras_ops(k, x):
    return k.layers.Activation(k.ops.gelu)(x)


def _mixed(k, policy, x):
    k.mixed_precision.set_global_policy(policy)
    return _block(k)(k.layers.Dense(4)(x))


@case(VECTOR, rounding="float16")
def mixed_float16(k, x):
    y = _mixed(k, "mixed_float16", x)
    return [y, k.layers.Activation("softmax", dtype="float32")(y)]


@case(VECTOR, rounding="bfloat16")
def mixed_bfloat16(k, x):
    return k.layers.Activation("sigmoid", dtype="float32")(_mixed(k, "mixed_bfloat16", x))


@case(floats(None, 4, dtype="float16"), rounding="float16")
def float16(k, x):
    return k.layers.Dense(3, dtype="float16")(x)


@case(VECTOR, rounding="bfloat16", generations=[3], suffixes=[".keras"])
def bfloat16_weights(k, x):
    return k.layers.Identity(dtype="float32")(k.layers.Dense(3, dtype="bfloat16")(x))


@case(floats(None, 4, dtype="float64"))
def float64_input(k, x):
    return k.layers.Dense(3)(x)


def _custom_classes(k):
    class Attention(k.layers.Layer):
        """Named as a built-in layer is."""

        def build(self, shape):
            self.calls = self.add_weight(
                name="calls", shape=[4], trainable=False, initializer="ones"
            )
            self.gain = self.add_weight(name="gain", shape=[4])

        def call(self, x):
            return x * self.gain + self.calls

    class Residual(k.layers.Layer):
        def __init__(self, factor, **options):
            super().__init__(**options)
            self.factor, self.project = factor, k.layers.Dense(4, "tanh")

        def call(self, x):
            return x + self.project(x) * self.factor

        def get_config(self):
            return {**super().get_config(), "factor": self.factor}

    return Attention, Residual


def cube(x):
    return x * x * x


@case(VECTOR, refused="a model's own code is never run")
def own_code(k, x):
    attention, residual = _custom_classes(k)
    x = _lambda(k, lambda y: y * 2, name="double")(x)
    x = k.layers.Dense(4, activation=cube, name="cubed")(x)
    x = _block(k, attention(name="gate"), residual(0.5, name="skip"), name="inner")(x)
    return _lambda(k, lambda y: -y, name="negate")(x)


@case(VECTOR, suffixes=[".keras"], refused="Net")
def subclassed(k, _):
    """Keras keeps one of these under its attribute, and the other in a list."""

    class Net(k.Model):
        def __init__(self, **options):
            super().__init__(**options)
            self.hidden, self.out = k.layers.Dense(4, "tanh"), k.layers.Dense(4, "tanh")

        def call(self, x):
            return self.out(self.hidden(x))

        def get_config(self):
            return {"name": self.name}

    (net := Net())(np.ones((1, 4), "float32"))
    return net


@case(VECTOR, refused="Adapter")
def adapter(k, x):
    class Adapter(k.layers.Layer):
        def __init__(self, activation="tanh", **options):
            super().__init__(**options)
            self.base = k.layers.Dense(4, "tanh", trainable=False)
            self.extra, self.supports_masking = k.layers.Dense(4, "tanh"), True

        def call(self, x):
            return self.extra(self.base(x))

        def get_config(self):
            return {**super().get_config(), "activation": "tanh"}

    steps = k.layers.Masking()(k.layers.ReLU()(k.layers.Reshape((4, 1))(x)))
    return k.layers.GlobalAveragePooling1D(name="mean")(Adapter()(k.layers.Dense(4)(steps)))
