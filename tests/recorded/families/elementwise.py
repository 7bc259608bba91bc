import numpy as np
import tensorflow as tf

from tests.recorded.recording import Drawn, Fed, bools, case, floats, ints, op, raw, weights


def record():
    for name in "Abs Ceil Cos Exp Expm1 Floor Neg Round Sign Sin Square OnesLike ZerosLike".split():
        op(name, floats(None, 5))
    for name in "Log Log1p Reciprocal Rsqrt Sqrt".split():
        op(name, floats(2, 5, low=1))
    op("Round", Fed([-2.5, -0.5, 0.5, 1.5, 2.5]))
    for name in ("Erf", "Erfc"):
        op(name, floats(None, 9))
        op(name, Fed([1e-8, -3e-9]))
        op(name, Fed([7, 7.1]))
    op("IsFinite", Fed([0, -np.inf, np.inf, np.nan, 3e38]))
    for name in ("Log1p", "Expm1"):
        op(name, Fed([1e-10, -3e-9, 1e-8]))
    op("Log1p", Fed([np.nan, -2, -1, 1]))
    orders = "Equal NotEqual Less LessEqual Greater GreaterEqual Maximum Minimum"
    for name in f"Add AddV2 Sub Mul SquaredDifference {orders}".split():
        op(name, floats(None, 1, 3), floats(2, 3))
        op(name, ints(2, 3, 4, dtype=np.int64), ints(3, 1, dtype=np.int64))
    for name in "Div RealDiv DivNoNan FloorDiv FloorMod".split():
        op(name, floats(3, 4), Fed([-1.5, 0.75, 2, -3]))
    for name in "Div FloorDiv FloorMod".split():
        op(name, ints(3, 4), Fed([-4, -3, 2, 5], np.int32))
    op("DivNoNan", Fed([0, 1, 2]), Fed([0, 0, 4]))
    op("FloorDiv", Fed([1, 6, 0.3]), Fed([0.1, 0.2, 0.1]))
    op("FloorDiv", Fed([2**63 - 1, -(2**62) - 1, 7], np.int64), Fed([3, 7, -2], np.int64))
    op("Pow", floats(2, 3, low=1), floats(3))
    op("Pow", ints(2, 3), ints(3, low=0, high=4))
    op("Pow", Fed([0, 1, -1, -1], np.int32), Fed([64, 1000, 128, 2**31 - 1], np.int32))
    op("FloorDiv", Fed([41, 82, 47, -94]), 41.0)
    op("ClipByValue", floats(8), 1.0, -1.0)
    op("LogicalAnd", bools(None, 2, 1, 1, 3), bools(1, 1, 2, 2, 3))
    op("LogicalOr", bools(2, 1), bools(4))
    op("LogicalNot", bools(4))
    op("Select", bools(3), floats(3, 3), floats(3, 3))
    op("SelectV2", bools(3), floats(3, 3), floats(3, 1))
    op("ClipByValue", floats(8), -1.0, 2.0)
    op("BiasAdd", floats(2, 3, 3), weights(3))
    op("BiasAdd", floats(2, 3, 3, 3), weights(3), data_format="NCHW")
    case("AddN", lambda *terms: tf.add_n(terms), floats(3), floats(3), floats(3))
    for dtype in (tf.int32, tf.bool, tf.int64):
        op("Cast", floats(8), DstT=dtype)
    op("Cast", Fed([300, -1, 2**40 + 5], np.int64), DstT=tf.uint8)
    for name in ("IsNan", "IsInf"):
        op(name, Fed([0, -np.inf, np.inf, np.nan, 3e38]))
    op("Rint", Fed([-2.5, -0.5, 0.7, 1.5, 2.5]))
    op("Inv", floats(3, low=1))
    op("Atan2", floats(None, 1), floats(5))
    op("Atan2", Fed([0, 0, -1, np.inf], np.float64), Fed([0, -1, 0, 2], np.float64))
    for name in "Mod TruncateMod TruncateDiv".split():
        op(name, Fed([[1], [-7], [1e10], [-1e-10]]), Fed([0.1, -2, 3]))
    op("MulNoNan", Fed([np.nan, np.inf, 2, 0]), Fed([0, 0, 3, np.nan]))
    for name in "Xdivy Xlogy Xlog1py".split():
        op(name, Fed([0, 0, 0, 2, -3]), Fed([0, -1, np.nan, 3, 0.5]))
    op("ApproximateEqual", Fed([1, 1, 1, np.nan]), Fed([1.25, 1.5, 0.25, 1]), tolerance=0.5)
    op("Cross", floats(None, 3), floats(None, 3))
    op("Mul", Drawn((None, 3), np.complex64, -4, 4), Drawn((3,), np.complex64, -4, 4))
    op("Cast", Fed([1j, 2.5 - 1j], np.complex64), DstT=tf.int32)
    for dtype in (tf.float16, tf.bfloat16):
        narrow = raw("Cast", DstT=dtype, Truncate=True)
        case(
            "Cast.truncating",
            lambda x, f=narrow: tf.cast(f(x), tf.float32),
            Fed([1.0009, 1.007, np.nan]),
        )
