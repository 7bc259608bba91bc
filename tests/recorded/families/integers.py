import numpy as np
import tensorflow as tf

from tests.recorded.families.bitwise import each, edges
from tests.recorded.recording import Fed, bools, case, ints, op


def record():
    for dtype in (np.int8, np.uint16, np.uint32, np.int64, np.uint64):
        numbers = edges(dtype)
        x, y = Fed(numbers[:, None], dtype), Fed(numbers, dtype)
        case("Wrapping", each("AddV2", "Sub", "Mul", "Maximum", "Equal", "Less"), x, y)
        divisors = Fed([n for n in numbers.tolist() if n not in (0, -1)], dtype)
        case("Dividing", each("Div", "FloorDiv", "FloorMod"), x, divisors)
        signed = ("Abs", "Neg", "Sign") if numbers[0] else ()
        case("Unary", each("Square", "Relu", "Relu6", *signed), y)
    op("SelectV2", bools(None), ints(None, low=0, dtype=np.uint16), np.uint16(65535))
    op("Minimum", Fed([2**63, 5], np.uint64), Fed([7], np.uint64))
    for dtype in (np.int32, np.int64):
        operands = ints(None, 1, dtype=dtype), Fed([-4, 3, np.iinfo(dtype).min], dtype)
        case("Truncating", each("Mod", "TruncateMod", "TruncateDiv"), *operands)
    op("Pow", ints(None, 1, dtype=np.int8), Fed([0, 1, 5, 64, 127], np.int8))
    op("Pow", ints(None, dtype=np.int64), np.int64(45))
    op("Pow", ints(None, 1, dtype=np.int64), np.int64([0, 3, 41]))
    large = Fed([0, 7, 2**63 - 1, 2**63 + 2**39 + 1, 2**64 - 1], np.uint64)
    for dtype in (tf.bool, tf.int8, tf.float32, tf.float64):
        op("Cast", large, DstT=dtype)
    op("Cast", ints(5), DstT=tf.uint64)
    for dtype in (np.float32, np.float64):
        op("Cast", Fed([0, 2.5, 5e18, 1.5e19], dtype), DstT=tf.uint64)
    for dtype in (np.int32, np.int64):
        wide = {"low": -(2**31), "high": 2**31, "dtype": dtype}
        op("MatMul", ints(17, None, **wide), ints(17, None, **wide), transpose_a=True)
    op("BatchMatMulV2", ints(None, 1, 2, 3), ints(2, 4, 3), adj_y=True)
