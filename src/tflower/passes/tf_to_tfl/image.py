"""Lowering resizing, and the moves between space, batch and depth."""

from tflower.dialects import tf, tfl
from tflower.ir import OpDef, Operation, Value
from tflower.ir.types import F32
from tflower.passes.tf.windows import run_in_nhwc
from tflower.passes.tf_to_tfl.direct import build_builtin
from tflower.rewrite import Replacement, RuleSet, Unsupported

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)

prepare(tf.DepthToSpace, tf.SpaceToDepth)(run_in_nhwc)


@prepare(tf.ResizeBilinear)
def interpolate_in_float(op: Operation, x: Value, size: Value) -> Replacement:
    """TensorFlow gives f32 for any input type, where LiteRT keeps the type."""
    return None if x.element is F32 else op.rebuild(tf.Cast(x, DstT=F32), size)


_BUILTINS: dict[OpDef, tfl.BuiltinOp] = {
    tf.ResizeBilinear: tfl.resize_bilinear,
    tf.ResizeNearestNeighbor: tfl.resize_nearest_neighbor,
    tf.DepthToSpace: tfl.depth_to_space,
    tf.SpaceToDepth: tfl.space_to_depth,
    tf.BatchToSpaceND: tfl.batch_to_space_nd,
    tf.SpaceToBatchND: tfl.space_to_batch_nd,
}


@legalize(*_BUILTINS)
def lower_if_builtin_fits(op: Operation) -> Replacement:
    """Other types and ranks are left to be decomposed."""
    target = _BUILTINS[op.definition]
    attrs = {name: value for name, value in op.attrs.items() if name in target.attribute_types}
    lowered = build_builtin(target, *op.operands, **attrs)
    if problem := target.objection(lowered):
        raise Unsupported(problem)
    return lowered.results
