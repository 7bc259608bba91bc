import numpy as np
import tensorflow as tf

from tests.formats.keras.cases import case, each, flags, floats, given, ints

UNUSUAL = given([[np.nan, np.inf, -np.inf, 1.5]])


def functions(k):
    return k.ops if hasattr(k, "ops") else tf.math


@case(floats(None, 3, low=-0.9, high=0.9), floats(None, 3, low=1.1, high=3))
def unary(k, x, large):
    module = functions(k)
    both = (
        "abs ceil cos cosh erf erfc erfinv exp expm1 floor log1p negative sign sin sinh square tan"
    )
    outputs = each(module, f"{both} tanh real imag conj angle", x)
    outputs += each(module, "log reciprocal rsqrt sqrt lgamma round", large)
    if module is tf.math:
        outputs += [*each(module, "acos asin asinh atan atanh", x), tf.identity(x)]
        outputs += [k.backend.cast_to_floatx(x > 0), k.backend.batch_flatten(x)]
        return outputs + each(module, "acosh digamma reciprocal_no_nan", large)
    outputs += each(
        module, "arccos arcsin arcsinh arctan arctanh deg2rad rad2deg exp2 fabs copy", x
    )
    outputs += [module.trunc(x * 5), module.round(x, 1), module.round(large * 20, -1)]
    return outputs + each(module, "arccosh log10 log2", large)


@case(floats(None, 3), floats(None, 1, low=0.5, high=2))
def binary(k, x, y):
    outputs = [x + y, x - y, x * y, x / y, x // y, x % y, y**x, 2 - x, 3 / y, 2**x, x * 0.5, -x]
    outputs += [x < y, x <= 0.5, x > y, x >= 0, *each(functions(k), "maximum minimum", x, y)]
    outputs += each(functions(k), "divide_no_nan equal not_equal", x, functions(k).floor(y))
    if hasattr(k, "ops"):
        outputs += [*each(k.ops, "arctan2 logaddexp fmod", x, y), k.ops.where(y // 1, x, 2)]
        return [*outputs, (x * 0 + 1) // 0.1, k.ops.clip(x, -1, 0.5), x + np.float32([1, 2, 3])]
    outputs += each(tf.math, "atan2 multiply_no_nan squared_difference xdivy xlog1py xlogy", x, y)
    outputs += [*each(tf, "realdiv truncatemod", x, y), tf.compat.v1.div(x, y)]
    return [*outputs, tf.add_n([x, x, x]), tf.clip_by_value(x, -y, 0.5), x + [1, 2, 3]]  # noqa: RUF005


@case(flags(None, 3), flags(None, 3), floats(None, 3))
def logic(k, p, q, x):
    outputs = [p & q, p | q, p ^ q, ~p]
    if hasattr(k, "ops"):
        return [*outputs, k.ops.logical_and(p, x // 1), k.ops.where(p, 1, 0.5), p * x, p + 1]
    return [*outputs, tf.where(p, x, 2), tf.compat.v1.where(q[:, 0], x, -x)]


@case(ints(None, 3, low=-9, high=9), ints(None, 3, low=1))
def whole_numbers(k, i, j):
    module = getattr(k, "ops", tf.bitwise)
    outputs = each(module, "bitwise_and bitwise_or bitwise_xor left_shift right_shift", i, j)
    outputs += [i // j, i % j, i * 3 - 1, abs(i)]
    if module is tf.bitwise:
        return [*outputs, module.invert(i), tf.truncatediv(i, j), tf.compat.v1.div(i, j)]
    return [*outputs, module.bitwise_not(i), i / j, i * 0.5, i > 1.5, module.sqrt(j)]


@case(
    ints(None, 3, high=250, dtype="uint8"),
    ints(None, 3, dtype="int64"),
    ints(None, 3, dtype="int8"),
    floats(None, 3),
    generations=[3],
    LiteRT="f64|i16",
)
def promotion(k, byte, long, signed, x):
    outputs = [byte + 10, byte + signed, byte / 255, byte < 300, long + signed, long * x, long / 2]
    return [*outputs, long * 0.5, x * np.array([0.1, 0.2, 0.3]), k.ops.sum(byte), k.ops.sum(x > 0)]


@case(ints(None, 3, low=1), ints(None, 3, dtype="int64"), generations=[2], LiteRT="f64")
def constants_take_the_type_of_the_tensor(_, i, long):
    return [i / 2, long * 2**40, 7 - long, tf.cast(i, "float64") * 0.1, tf.cast(i, "uint8") / 3]


@case(UNUSUAL)
def unusual_floats(k, x):
    if not hasattr(k, "ops"):
        return each(tf.math, "is_finite is_inf is_nan", x)
    outputs = [k.ops.nan_to_num(x), k.ops.nan_to_num(x, 1.0, 2.0, 3.0), k.ops.isclose(x, 1.500001)]
    return [*outputs, k.ops.isclose(x, abs(x)), *each(k.ops, "isfinite isinf isnan", x)]


@case(floats(None, 4, low=-300, high=300))
def casts(k, x):
    module, saturate = (k.ops, k.ops.saturate_cast) if hasattr(k, "ops") else (tf, tf.saturate_cast)
    outputs = [module.cast(module.cast(x, dtype), "float32") for dtype in ("int32", "float16")]
    return [*outputs, module.cast(x // 200, "bool"), saturate(x, "uint8"), saturate(x, "int8")]


@case(ints(None, 5, high=3))
def only_a_cast_that_does_nothing_keeps_the_mask(k, ids):
    x = k.layers.Embedding(3, 2, mask_zero=True)(ids)
    same = getattr(k, "ops", tf).cast(x, "float32")
    return [k.layers.GlobalAveragePooling1D()(y) for y in (same, x * 1)]


@case(floats(None, 4), rounding="float16")
def mixed_precision(k, x):
    k.mixed_precision.set_global_policy("mixed_float16")
    module, half = getattr(k, "ops", tf), k.layers.Activation("relu")(x)
    outputs = [half * 2 + 1, module.cast(half, "float32") + x, module.zeros_like(half), half > 1]
    outputs += [module.cast(x, "float16") * half, module.stack([half, half]), half[:, 1:]]
    return [*outputs, module.ones_like(x, "float16"), *([half * x] if module is not tf else [])]


@case(floats(None, 3, 4), ints(None, 5, high=3))
def reductions(k, x, i):
    if hasattr(k, "ops"):
        o = k.ops
        outputs = each(o, "sum mean prod max min std var logsumexp", x, axis=(1, -1))
        outputs += [*each(o, "sum argmax", x), *each(o, "mean logsumexp argmin", x, 1, True)]
        outputs += [
            *each(o, "all any count_nonzero mean cumsum", i, 1),
            o.max(i > 1, 1),
            o.cumsum(i),
        ]
        outputs += [o.max(x, 1, initial=1.0), o.argmax(x, keepdims=True), o.cumprod(x, -1)]
        outputs += [
            o.average(x, 1, np.float32([1, 2, 4])),
            o.average(x, 2),
            o.cumsum(i, 1, "float32"),
        ]
        return [*outputs, *o.moments(x, [1], keepdims=True)]
    names = "sum mean prod max min std variance logsumexp euclidean_norm".split()
    outputs = each(tf.math, " ".join(f"reduce_{name}" for name in names), x, (1, -1))
    outputs += [tf.reduce_sum(x), tf.compat.v1.reduce_mean(x, reduction_indices=1, keep_dims=True)]
    outputs += [*each(tf, "reduce_all reduce_any", i > 0, 1), tf.math.count_nonzero(i, 1, True)]
    outputs += [tf.argmax(x), tf.argmin(x, -1, tf.int32), tf.reduce_mean(i, 1), tf.cumsum(x)]
    outputs += [tf.cumsum(x, 1, True, True), tf.math.cumprod(x, -1)]
    return [*outputs, *tf.nn.moments(x, [1, 2])]
