"""Lowering products of integer matrices. LiteRT multiplies only i8, into sums of i32."""

from functools import reduce
from operator import add

from tflower.dialects import tf, tfl
from tflower.dialects.tf.sizes import ranked_shape
from tflower.ir import ElementType, Operation, Size, Value
from tflower.ir.types import I8, I32, I64, bits_of
from tflower.passes.tf_to_tfl.matmul import swap_last_two
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)

# With a size this small, all the products take no more than as many times the largest tensor.
_SHORT = 16
# This many products of two i8 cannot overflow i32.
_MOST_TERMS = 2**17 - 1


def _at_most(size: Size, limit: int) -> bool:
    return isinstance(size, int) and size <= limit


def _digits(x: Value, wide: ElementType) -> list[Value]:
    """In base 256, from -128 to 127, lowest first. They give `x` but for wrapping around."""
    cast = x.defined_by(tf.Cast)
    source = cast.operands[0] if cast and cast.operands[0].element.is_integer else x
    if source.element is I8 and x.element.dtype.kind == "i":
        return [source]
    offset = int.from_bytes(b"\x80" * wide.dtype.itemsize, signed=True)
    digits = tf.BitwiseXor(tf.Bitcast(tf.Cast(x, DstT=wide) + offset, type=I8), -128)
    count = min(x.element.dtype.itemsize, source.element.dtype.itemsize + 1)
    return [tf.GatherV2(digits, place, -1) for place in range(count)]


def _multiply_digits(x: Value, y: Value, flags: dict[str, bool], wide: ElementType) -> Value:
    shape = tf.BatchMatMulV2(x, y, **flags).shape
    by_place: dict[int, list[Value]] = {}
    rights = _digits(y, wide)
    for first, left in enumerate(_digits(x, wide)):
        for place, right in zip(range(first, x.element.dtype.itemsize), rights, strict=False):
            sums = tfl.batch_matmul.build([left, right], flags, results=[Value(I32, shape)]).result
            by_place.setdefault(place, []).append(tf.Cast(sums, DstT=wide))
    scaled: list[Value] = [reduce(add, sums) * 256**place for place, sums in by_place.items()]
    return reduce(add, scaled)


@prepare(tf.MatMul, tf.BatchMatMulV2)
def multiply_integers(op: Operation, x: Value, y: Value) -> Replacement:
    if not x.element.is_integer:
        return None
    names = ("transpose_a", "transpose_b") if op.definition is tf.MatMul else ("adj_x", "adj_y")
    adj_x, adj_y = (op.attrs[name] for name in names)
    wide = I64 if bits_of(x.element) == 64 else I32
    left = tf.Transpose(x, swap_last_two(len(ranked_shape(x)))) if adj_x else x
    right = y if adj_y else tf.Transpose(y, swap_last_two(len(ranked_shape(y))))
    sizes = (*ranked_shape(left)[-2:], *ranked_shape(right)[-2:])
    is_exact = wide is I32 or any(_at_most(size, _MOST_TERMS) for size in sizes[1::2])
    if is_exact and not any(_at_most(size, _SHORT) for size in sizes):
        total = _multiply_digits(x, y, {"adj_x": adj_x, "adj_y": adj_y}, wide)
    else:
        rows, columns = tf.Cast(left, DstT=wide), tf.Cast(right, DstT=wide)
        total = tf.Sum(tf.ExpandDims(rows, -2) * tf.ExpandDims(columns, -3), [-1])
    return tf.Cast(total, DstT=x.element)
