from tests.formats.keras.cases import case, floats, ints, with_gaps


@case(floats(None, 5), floats(None, None, 4), floats(2, 3, 2, 4), ints(None, 3))
def dense(k, *inputs):
    return [k.layers.Dense(3, "tanh", use_bias=i != 1)(x) for i, x in enumerate(inputs)]


@case(floats(None, 6), generations=[3])
def ternary_dense(k, x):
    return [k.layers.TernaryDense(4, threshold=threshold)(x) for threshold in (None, 0.2)]


@case(floats(None, 5), generations=[3], suffixes=[".keras"])
def lora(k, x):
    return k.layers.Dense(4, lora_rank=2)(x)


@case(floats(None, 4, 5))
def einsum_dense(k, x):
    return [
        k.layers.EinsumDense("abc,cde->abde", (4, 2, 3), "relu", bias_axes="de")(x),
        k.layers.EinsumDense("...x,xy->...y", 3)(x),
        k.layers.EinsumDense("abc,cd->abd", (4, 3), bias_axes="b")(x),
    ]


@case(ints(None, None, high=9), floats(None, 3, low=0, high=9), ints(None, 2, dtype="int64"))
def embedding(k, *inputs):
    return [k.layers.Embedding(9, 4)(x) for x in inputs]


@case(ints(None, 4, high=9), generations=[3])
def reversible_embedding(k, x):
    tied = k.layers.ReversibleEmbedding(9, 4)
    untied = k.layers.ReversibleEmbedding(9, 4, tie_weights=False, logit_soft_cap=0.5)
    return [layer(layer(x), reverse=True) for layer in (tied, untied)]


@case(with_gaps(None, 6, 3))
def masking(k, x):
    return [k.layers.Masking()(x), k.layers.Masking(0.5)(k.layers.Activation("sigmoid")(x))]


@case(floats(None, 3, 4))
def training_only(k, x):
    layers = k.layers
    for layer in (
        layers.Dropout(0.5),
        layers.SpatialDropout1D(0.5),
        layers.GaussianNoise(1.0),
        layers.GaussianDropout(0.5),
        layers.AlphaDropout(0.5),
        layers.ActivityRegularization(0.1, 0.1),
        layers.Identity(),
    ):
        x = layer(x)
    return x


@case(floats(None, 3), refused=r"'dropout' \(Dropout\): it is called with training=True")
def dropout_that_stays_on(k, x):
    return k.layers.Dropout(0.5)(x, training=True)


@case(floats(None, 8), generations=[3], suffixes=[".keras"], refused="quantized by Keras")
def quantized(k, x):
    model = k.Model(x, k.layers.Dense(4)(x))
    model.quantize("int8")
    return model


@case(floats(None, 2, 2, 3), floats(None, 2, 1, 2, 3))
def spatial_dropout(k, image, volume):
    return [k.layers.SpatialDropout2D(0.5)(image), k.layers.SpatialDropout3D(0.5)(volume)]
