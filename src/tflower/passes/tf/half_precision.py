"""Computing in f32 where a model uses f16 or bf16. Each result is rounded, as in TensorFlow."""

from tflower.dialects import tf
from tflower.ir import ElementType, Operation, one_of
from tflower.ir.types import F32, HALVES
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)

# These round in steps of their own, go by the type, or only move elements.
_NOT_COMPUTING = (
    *(tf.Cast, tf.Bitcast, tf.Const, tf.Shape, tf.Size, tf.Rank, tf.Fill, tf.ZerosLike),
    *(tf.Reshape, tf.Squeeze, tf.ExpandDims, tf.Transpose, tf.BroadcastTo, tf.Tile),
    *(tf.ConcatV2, tf.Pack, tf.Unpack, tf.Split, tf.SplitV, tf.Slice, tf.StridedSlice),
    *(tf.Gather, tf.GatherV2, tf.GatherNd),
    *(tf.NonMaxSuppressionV2, tf.NonMaxSuppressionV3),
    *(tf.NonMaxSuppressionV4, tf.NonMaxSuppressionV5),
    *(tf.UnsortedSegmentMax, tf.UnsortedSegmentMin, tf.SegmentMaxV2, tf.SegmentMinV2),
    tf.Dilation2D,
)
_COMPUTING = [
    definition
    for definition in tf.DIALECT.ops.values()
    if definition.semantics.kernel and not definition.is_stateful
    if definition not in _NOT_COMPUTING
]
# Rounding their input gives the same as rounding their result.
_COMMUTING = (tf.Abs, tf.Neg, tf.Relu, tf.Relu6, tf.MaxPool, tf.Max, tf.Min)


def _widened(attribute: object) -> object:
    return F32 if isinstance(attribute, ElementType) and attribute in HALVES else attribute


@rules(one_of(*_COMMUTING)())
def round_afterwards(op: Operation) -> Replacement:
    x, *others = op.operands
    rounding = x.defined_by(tf.Cast) if x.element in HALVES and x.has_one_use else None
    if not rounding or rounding.operands[0].element is not F32 or rounding.attrs["Truncate"]:
        return None
    return rounding.rebuild(op.rebuild(rounding.operands[0], *others))


@rules(one_of(*_COMPUTING)())
def compute_in_f32(op: Operation) -> Replacement:
    if not any(x.element in HALVES for x in op.operands):
        return None
    if not op.results or not all(x.element.is_number for x in op.operands + op.results):
        return None
    operands = [tf.Cast(x, DstT=F32) if x.element in HALVES else x for x in op.operands]
    attrs = {name: _widened(value) for name, value in op.attrs.items()}
    results = op.definition.build(operands, attrs).results
    return [tf.Cast(new, DstT=old.element) for new, old in zip(results, op.results, strict=True)]
