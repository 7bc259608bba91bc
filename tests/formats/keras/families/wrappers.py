from tests.formats.keras.cases import case, floats


@case(floats(None, None, 4), floats(None, 3, 5, 5, 2))
def time_distributed(k, steps, frames):
    stem = k.Sequential([k.layers.Conv2D(3, 2), k.layers.BatchNormalization(), k.layers.Flatten()])
    return [
        k.layers.TimeDistributed(k.layers.Dense(3, "relu"))(steps),
        k.layers.TimeDistributed(k.layers.MaxPooling2D())(frames),
        k.layers.TimeDistributed(stem)(frames),
    ]


@case(floats(None, 4, 4, 2))
def spectral_normalization(k, x):
    return k.layers.SpectralNormalization(k.layers.Conv2D(3, 2))(x)


@case(floats(None, 4, 4, 3, high=255), generations=[3], suffixes=[".keras"], predicted=True)
def equalization_in_a_pipeline(k, x):
    """On its own, Keras takes it for a cycle."""
    return k.layers.Pipeline([k.layers.Rescaling(0.5), k.layers.Equalization()])(x)
