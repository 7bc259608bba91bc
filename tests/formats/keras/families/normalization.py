from tests.formats.keras.cases import case, floats


@case(floats(None, 4, 3, 6), floats(None, 5))
def batch(k, image, vector):
    forms = [{}, {"axis": 1}, {"center": False}, {"scale": False, "epsilon": 0.1}, {"renorm": True}]
    return [k.layers.BatchNormalization(**form)(x) for form in forms for x in (image, vector)]


@case(floats(None, 4, 3, 6), generations=[2])
def batch_over_two_axes(k, x):
    return k.layers.BatchNormalization(axis=[1, 3])(x)


@case(floats(None, 4, 3))
def batch_in_training(k, x):
    return [k.layers.BatchNormalization(trainable=t)(x, training=True) for t in (True, False)]


@case(floats(None, 4, 3, 6))
def layer(k, x):
    forms = [{}, {"axis": 1}, {"axis": [1, 3]}, {"center": False}, {"scale": False, "epsilon": 0.1}]
    return [k.layers.LayerNormalization(**form)(x) for form in forms]


@case(floats(None, 4, 3, 6), generations=[3])
def root_mean_square(k, x):
    return [
        k.layers.LayerNormalization(rms_scaling=True)(x),
        k.layers.RMSNormalization()(x),
        k.layers.RMSNormalization([-2, -1], 0.1)(x),
    ]


@case(floats(None, None, None, 6), floats(None, 4, 3, 5), floats(None, 6))
def group(k, last, first, vector):
    return [
        k.layers.GroupNormalization(2)(last),
        k.layers.GroupNormalization(-1, center=False)(last),
        k.layers.GroupNormalization(2, axis=1, scale=False)(first),
        k.layers.GroupNormalization(2)(vector),
    ]


@case(floats(None, 4, 3))
def unit(k, x):
    return [k.layers.UnitNormalization(axis)(x) for axis in (-1, 1, [1, 2])]


@case(floats(None, 4, 3), generations=[2])
def virtual_batches(k, x):
    return [k.layers.BatchNormalization(axis, virtual_batch_size=1)(x) for axis in (-1, 1)]


@case(floats(None, 3), generations=[2])
def synchronized(k, x):
    return k.layers.experimental.SyncBatchNormalization()(x)
