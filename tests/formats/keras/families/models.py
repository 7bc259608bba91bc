from tests.formats.keras.cases import case, floats


@case(floats(None, 5))
def sequential(k, x):
    return k.Sequential([k.Input([5], name="x"), k.layers.Dense(4, "relu"), k.layers.Dense(4)])
