"""Running an op in another type that gives the same result, where its kernel lacks the op's own."""

from collections.abc import Callable, Sequence
from functools import partial

from tflower.dialects import tf, tfl
from tflower.ir import ElementType, OpDef, Operation, Value, dense, is_static, one_of
from tflower.ir.types import C64, C128, F64, I64, U64
from tflower.kernels.reduction import extreme
from tflower.passes.tf_to_tfl.double_precision import in_order
from tflower.passes.tf_to_tfl.exact_types import wider_type
from tflower.passes.tf_to_tfl.integers import SIGN_BIT
from tflower.passes.tf_to_tfl.reduction import REDUCERS
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)

# None of these computes a new number, so the type cannot change a result.
_MOVING = {
    tf.BroadcastTo: tfl.broadcast_to,
    tf.ConcatV2: tfl.concatenation,
    tf.DepthToSpace: tfl.depth_to_space,
    tf.Fill: tfl.fill,
    tf.GatherNd: tfl.gather_nd,
    tf.GatherV2: tfl.gather,
    tf.MirrorPad: tfl.mirror_pad,
    tf.OneHot: tfl.one_hot,
    tf.Pack: tfl.pack,
    tf.Pad: tfl.pad,
    tf.PadV2: tfl.padv2,
    tf.ResizeNearestNeighbor: tfl.resize_nearest_neighbor,
    tf.ReverseSequence: tfl.reverse_sequence,
    tf.ReverseV2: tfl.reverse_v2,
    tf.SelectV2: tfl.select_v2,
    tf.Slice: tfl.slice_,
    tf.SpaceToDepth: tfl.space_to_depth,
    tf.Split: tfl.split,
    tf.SplitV: tfl.split_v,
    tf.StridedSlice: tfl.strided_slice,
    tf.Tile: tfl.tile,
    tf.Transpose: tfl.transpose,
    tf.Unpack: tfl.unpack,
}
_POSITIONS = {tf.ArgMax: tfl.arg_max, tf.ArgMin: tfl.arg_min}
# Integers wrap around in the same way when the result is cast back.
_COMPUTING = {**REDUCERS, tf.Cumsum: tfl.cumsum}
_KERNELS = {**_MOVING, **_POSITIONS, **_COMPUTING}


def _lacking(op: Operation) -> ElementType | None:
    """The type of the op's data, if its kernel does not take that."""
    kernel = _KERNELS[op.definition]
    element = op.operands[kernel.data_index].element
    return None if kernel.takes(element) else element


def _runs_in_i64(definition: OpDef) -> bool:
    """Two ops have rules of their own for it."""
    return definition in (tf.Unpack, *_POSITIONS) or _KERNELS[definition].takes(I64)


def _rebuilt(op: Operation, element: ElementType, carry: Callable[[Value], Value]) -> list[Value]:
    """With `carry` of each operand that has this type, but for those that hold positions."""
    kernel = _KERNELS[op.definition]
    operands = [
        carry(x) if x.element is element and place not in kernel.index_types else x
        for place, x in enumerate(op.operands)
    ]
    return op.definition.build(operands, op.attrs).results


@prepare(one_of(*_KERNELS)())
def run_in_wider_type(op: Operation) -> Replacement:
    narrow, kernel = _lacking(op), _KERNELS[op.definition]
    if narrow is None or (wide := wider_type(kernel, narrow)) is narrow:
        return None
    if not (wide.name in kernel.versions or (wide is I64 and _runs_in_i64(op.definition))):
        return None
    widen = partial(tf.Cast, DstT=wide)
    results = _rebuilt(op, narrow, widen)
    if op.definition in (tf.Max, tf.Min) and narrow.is_integer:
        results = [_bounded(op, results[0], widen)]
    return [tf.Cast(new, DstT=old.element) for new, old in zip(results, op.results, strict=True)]


def _bounded(op: Operation, result: Value, carry: Callable[[Value], Value]) -> Value:
    """Of no elements, the extreme is that of the op's own type."""
    x, is_least = op.operands[0], op.definition is tf.Min
    if is_static(x.shape):
        return result
    bound = tf.DIALECT.make_constant(dense(extreme(x.element.dtype, is_least), x.element))
    return (tf.Minimum if is_least else tf.Maximum)(result, carry(bound))


def _bits(x: Value) -> Value:
    return tf.Bitcast(x, type=I64)


def _from_bits(values: Sequence[Value], element: ElementType) -> list[Value]:
    return [tf.Bitcast(x, type=element) for x in values]


@prepare(one_of(*_MOVING, tf.Sum, tf.Prod, tf.Cumsum)())
def run_on_bits(op: Operation) -> Replacement:
    element = _lacking(op)
    exact = (U64, F64, C64) if op.definition in _MOVING else (U64,)
    if element is None or element not in exact or not _runs_in_i64(op.definition):
        return None
    return _from_bits(_rebuilt(op, element, _bits), element)


@prepare(one_of(*_MOVING)())
def move_each_half_of_the_bits(op: Operation) -> Replacement:
    if _lacking(op) is not C128 or not _runs_in_i64(op.definition):
        return None

    def moved(half: int) -> list[Value]:
        return _rebuilt(op, C128, lambda x: tf.GatherV2(_bits(x), half, -1))

    pairs = zip(moved(0), moved(1), strict=True)
    return _from_bits([tf.Pack(*pair, axis=-1) for pair in pairs], C128)


def _in_order(bits: Value, element: ElementType) -> Value:
    """Signed integers that compare as the numbers with these bits do. It is its own inverse."""
    return in_order(bits) if element is F64 else bits + SIGN_BIT


@prepare(one_of(tf.Max, tf.Min, *_POSITIONS)())
def find_extreme_of_bits(op: Operation, x: Value) -> Replacement:
    element = x.element
    if element not in (U64, F64):
        return None

    def key(value: Value) -> Value:
        return _in_order(_bits(value), element)

    (result,) = _rebuilt(op, element, key)
    if op.definition in _POSITIONS:
        return result
    return _from_bits([_in_order(_bounded(op, result, key), element)], element)


@prepare(one_of(*_POSITIONS)())
def find_position_of_long_extreme(op: Operation, x: Value, axis: Value) -> Replacement:
    if x.element is not I64:
        return None
    best = (tf.Max if op.definition is tf.ArgMax else tf.Min)(x, axis, keep_dims=True)
    return tf.ArgMax(tf.Equal(x, best), axis, **op.attrs)
