"""Lowering the ops that draw other numbers at each call."""

from tflower.dialects import func, tf, tfl
from tflower.dialects.tf.random import PIECE_BITS, STATEFUL_TRIES
from tflower.dialects.tf.sizes import sizes_of
from tflower.ir import ElementType, Operation, Value, dense
from tflower.ir.types import F32, F64, I32, STRING, U16, bits_of
from tflower.kernels.distributions import MANTISSA_BITS, TRUNCATION
from tflower.passes.tf.philox import within
from tflower.rewrite import Replacement, RuleSet, Unsupported

legalize = RuleSet(tf.DIALECT)


def _changes_shapes(loop: Operation) -> bool:
    return not all(map(Value.has_shape_of, loop.operands, loop.results))


def _seeds(op: Operation) -> dict[str, int]:
    """LiteRT goes back to the seeds whenever it prepares an op, which may be before every run.

    It does so in a branch or a loop, after a loop that changes a shape, and if an input is of
    strings. There, numbers that cannot be repeated are better than numbers that never change.
    """
    seeds = {name: op.attrs[name] for name in ("seed", "seed2")}
    assert op.parent and op.parent.owner
    if not any(seeds.values()) or op.parent.owner.definition is not func.func:
        return {}
    if any(x.element is STRING for x in op.parent.arguments):
        return {}
    loops = (
        other for other in op.parent.walk() if other.definition in (tf.WhileRegion, tfl.while_)
    )
    return {} if any(map(_changes_shapes, loops)) else seeds


def _draw(builtin: tfl.BuiltinOp, op: Operation, shape: Value) -> Value:
    return builtin(tf.Cast(shape, DstT=I32), **_seeds(op))


def _require_single_precision(element: ElementType) -> None:
    if element is F64:
        raise Unsupported("LiteRT draws no numbers in double precision")


@legalize(tf.RandomUniform)
def lower_uniform(op: Operation, shape: Value, dtype: ElementType) -> Replacement:
    """A narrower type takes the last of the random bits, as rounding might give 1."""
    _require_single_precision(dtype)
    drawn = _draw(tfl.random_uniform, op, shape)
    if dtype is F32:
        return drawn
    shifted = drawn * (1 << MANTISSA_BITS[F32] - MANTISSA_BITS[dtype])
    return tf.Cast(shifted - tf.Floor(shifted), DstT=dtype)


@legalize(tf.RandomStandardNormal)
def lower_normal(op: Operation, shape: Value, dtype: ElementType) -> Replacement:
    _require_single_precision(dtype)
    return tf.Cast(_draw(tfl.random_standard_normal, op, shape), DstT=dtype)


@legalize(tf.TruncatedNormal)
def take_first_normal_inside(op: Operation, shape: Value, dtype: ElementType) -> Replacement:
    _require_single_precision(dtype)
    stacked = tf.ConcatV2(dense([STATEFUL_TRIES], shape.element), shape, 0)
    tries = tf.Unpack.build(
        [_draw(tfl.random_standard_normal, op, stacked)], {"num": STATEFUL_TRIES}
    )
    chosen = tf.DIALECT.make_constant(dense(0, F32))
    for numbers in reversed(tries.results):
        chosen = tf.SelectV2(tf.Less(tf.Abs(numbers), TRUNCATION), numbers, chosen)
    return tf.Cast(chosen, DstT=dtype)


@legalize(tf.RandomUniformInt)
def join_random_pieces(op: Operation, shape: Value, low: Value, high: Value) -> Replacement:
    """A float has too few bits to give every integer of a wide range its chance."""
    stacked = tf.Pack(tf.Prod(tf.Cast(shape, DstT=I32), 0), bits_of(low.element) // PIECE_BITS)
    pieces = tf.Cast(_draw(tfl.random_uniform, op, stacked) * (1 << PIECE_BITS), DstT=U16)
    return tf.Reshape(within(tf.Bitcast(pieces, type=low.element), low, high), shape)


@legalize(tf.RandomShuffle)
def sort_by_random_keys(op: Operation, x: Value) -> Replacement:
    if x.rank == 0:
        return x
    count = sizes_of(x)[0]
    keys = _draw(tfl.random_uniform, op, tf.Pack(count))
    return tf.GatherV2(x, tf.TopKV2.build([keys, count]).results[1], 0)


@legalize(tf.Multinomial)
def lower_multinomial(
    op: Operation, logits: Value, count: Value, output_dtype: ElementType
) -> Replacement:
    _require_single_precision(logits.element)
    single = tf.Cast(logits, DstT=F32)
    return tfl.multinomial(single, count, out_type=output_dtype, **_seeds(op))
