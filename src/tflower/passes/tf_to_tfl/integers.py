"""Computing with the integers that a kernel lacks, in a type that wraps around the same way."""

from functools import reduce
from operator import mul

from tflower.dialects import tf, tfl
from tflower.ir import ElementType, Operation, Value, one_of
from tflower.ir.types import I32, I64, U64, bits_of
from tflower.passes.constants import keeps_shape
from tflower.passes.tf_to_tfl.elementwise import ARITHMETIC, EQUALITIES, ORDERINGS
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)

SIGN_BIT = -(2**63)
"""Of an i64. Adding it flips that bit."""

_KERNELS = {
    **ARITHMETIC,
    **ORDERINGS,
    **EQUALITIES,
    tf.Abs: tfl.abs_,
    tf.Neg: tfl.neg,
}
_BLIND_TO_SIGN = {tf.AddV2, tf.Sub, tf.Mul, tf.Neg, *EQUALITIES}


@prepare(tf.Square)
def square_as_product(x: Value) -> Replacement:
    return x * x if x.element.is_integer else None


@prepare(tf.Abs)
def long_abs_as_maximum(x: Value) -> Replacement:
    return tf.Maximum(x, -x) if x.element is I64 else None


@prepare(tf.Sign)
def sign_by_clamping(x: Value) -> Replacement:
    return tf.ClipByValue(x, -1, 1) if x.element.is_integer and x.element is not I32 else None


@prepare(tf.Pow)
def raise_by_squaring(x: Value, y: Value) -> Replacement:
    """POW takes only i32, and would not wrap around where a narrower type does."""
    if not x.element.is_integer or x.element is I32:
        return None
    wide = I64 if bits_of(x.element) == 64 else I32
    base, exponent = tf.Cast(x, DstT=wide), tf.Cast(y, DstT=wide)
    places = bits_of(y.element) - (y.element.dtype.kind == "i")
    known = None
    if y.constant is not None:
        places = min(places, max(int(y.constant.bound()).bit_length(), 1))
        known = y.constant.splat() if keeps_shape(x, y.constant) else None
    factors = []
    for place in range(places):
        if not known:
            is_set = tf.Less(exponent * _as_signed(bits_of(wide) - 1 - place, wide), 0)
            factors.append(tf.SelectV2(is_set, base, 1))
        elif int(known) >> place & 1:
            factors.append(base)
        base = base * base
    return tf.Cast(reduce(mul, factors), DstT=x.element)


def _as_signed(place: int, element: ElementType) -> int:
    """The number that has only this bit set."""
    return -(1 << place) if place == bits_of(element) - 1 else 1 << place


@prepare(one_of(*_KERNELS)())
def compute_in_another_type(op: Operation) -> Replacement:
    kernel = _KERNELS[op.definition]
    given = op.operands[kernel.data_index].element
    if not given.is_integer or given in (I32, I64) or kernel.takes(given):
        return None
    bits, is_blind = bits_of(given), op.definition in _BLIND_TO_SIGN
    if given is U64 and not is_blind:
        return None
    carrier = I32 if bits < 32 or (bits == 32 and is_blind) else I64
    operands = [tf.Cast(x, DstT=carrier) if x.element is given else x for x in op.operands]
    return tf.Cast(op.rebuild(*operands), DstT=op.result.element)


@prepare(one_of(tf.Maximum, tf.Minimum, *ORDERINGS)())
def order_with_flipped_sign(op: Operation, x: Value, y: Value) -> Replacement:
    if x.element is not U64:
        return None
    result = op.rebuild(tf.Cast(x, DstT=I64) + SIGN_BIT, tf.Cast(y, DstT=I64) + SIGN_BIT)
    return result if op.definition in ORDERINGS else tf.Cast(result + SIGN_BIT, DstT=U64)
