"""Layers that are given integers, or that compute in half precision."""

from functools import partial

import numpy as np

from tests.formats.keras.cases import case, flags, floats, given, ints

case = partial(case, suffixes=[".keras"])
_SIGNED = ints(None, 4, 2, low=-4, high=8)
_BYTES = ints(None, 3, 3, 1, high=256, dtype="uint8")


@case(_SIGNED)
def integers(k, x):
    layers = k.layers
    return [
        *(layers.GlobalAveragePooling1D()(x), layers.Activation("relu6")(x), layers.ReLU(2.5)(x)),
        *(layers.LeakyReLU()(x), layers.ReLU(None, 0.3)(x), layers.UnitNormalization()(x)),
        *(layers.BatchNormalization()(x), layers.Dense(2)(layers.Average()([x, x * x, x]))),
    ]


@case(_SIGNED, ints(None, 4, 2, dtype="int8"), given([[[1], [2], [1]]], "int32"), generations=[3])
def promoted_integers(k, x, narrow, ones):
    layers = k.layers
    return [
        *(layers.Activation("hard_sigmoid")(x), layers.Softmax()(x), layers.Add()([narrow, x])),
        *(
            layers.Dot(1, normalize=True)([x, x]),
            layers.Masking(1.5)(ones),
            layers.Masking(1)(ones),
        ),
    ]


@case(_BYTES)
def image_of_bytes(k, x):
    outputs = [k.layers.UpSampling2D(interpolation=name)(x) for name in ("bilinear", "bicubic")]
    return outputs + [k.layers.GlobalAveragePooling2D()(x)] * (k.__name__ == "keras")


for _name, _normalize in {
    "layer": lambda k, x: k.layers.LayerNormalization()(x),
    "group": lambda k, x: k.layers.GroupNormalization(1)(x),
    "rms": lambda k, x: k.layers.RMSNormalization()(x),
    "op": lambda k, x: k.ops.rms_normalization(x),
}.items():
    case(_SIGNED, name=f"{_name}_of_integers", generations=[3], refused="truncates")(_normalize)


@case(_SIGNED, generations=[3], refused="integers with a mask")
def masked_integers(k, x):
    return k.layers.GlobalAveragePooling1D()(k.layers.Masking()(x))


@case(floats(None, 3), flags(None, 3), generations=[2], refused="different types")
def floats_times_flags(k, x, y):
    return k.layers.Multiply()([x, y])


@case(given([[257, 259, 3, 261.5]]), rounding="bfloat16")
def rounded_ids(k, x):
    """bfloat16 holds only every other number from 256."""
    ids = k.layers.Flatten(dtype="mixed_bfloat16")(x)
    cast = k.ops.cast if k.__name__ == "keras" else k.backend.cast
    return [k.layers.Embedding(264, 1)(ids), cast(ids, "int32")]


@case(floats(None, 3, low=0, high=5), ints(None, 3), rounding="float16")
def half_results(k, x, labels):
    policies = ["mixed_float16", "float16"] * (k.__name__ == "keras")  # Keras 2 fails on them.
    encoded = [k.layers.CategoryEncoding(5, "one_hot", dtype=name)(labels) for name in policies]
    return [k.layers.Embedding(5, 2, dtype="mixed_float16")(x), *encoded]


def _half_masking(value, k, x):
    return k.layers.Masking(value, dtype="mixed_float16")(x)


_PADDED = given([[[1], [-9999], [-9998.5], [-9990]]])
case(_PADDED, name="half_masking")(partial(_half_masking, -9999))
case(_PADDED, name="half_masking_float", generations=[2])(partial(_half_masking, -9999.0))
case(_PADDED, name="half_masking_lost", generations=[3], refused="f16 cannot hold")(
    partial(_half_masking, -9999.0)
)


@case(floats(None, 3), generations=[3])
def constants_of_numpy(k, x):
    mean, deviation = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
    return k.layers.Dense(2)((x - mean) / deviation)
