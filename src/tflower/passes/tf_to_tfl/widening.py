"""Moving and comparing booleans and short integers in a wider type, where a kernel lacks theirs."""

from tflower.dialects import tf, tfl
from tflower.dialects.tfl.releases import first_release
from tflower.dialects.tfl.runtime import reaches_before
from tflower.ir import ElementType, Operation, one_of
from tflower.ir.types import BOOL, F32, I8, I16, I32, U8, U16
from tflower.passes.tf_to_tfl.elementwise import EQUALITIES, ORDERINGS
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)

_EXACT_IN_I32_AND_F32 = (BOOL, I8, I16, U8, U16)

# None of these computes a new number, so the type cannot change a result.
_KERNELS = {
    tf.ConcatV2: tfl.concatenation,
    tf.Pack: tfl.pack,
    tf.Split: tfl.split,
    tf.SplitV: tfl.split_v,
    tf.Pad: tfl.pad,
    tf.PadV2: tfl.padv2,
    tf.MirrorPad: tfl.mirror_pad,
    tf.Tile: tfl.tile,
    tf.DepthToSpace: tfl.depth_to_space,
    tf.SpaceToDepth: tfl.space_to_depth,
    tf.ResizeNearestNeighbor: tfl.resize_nearest_neighbor,
    **EQUALITIES,
    **ORDERINGS,
}


def _takes(kernel: tfl.BuiltinOp, element: ElementType) -> bool:
    version = kernel.versions.get(element.name)
    return version is not None and not reaches_before(first_release(kernel.code, version))


@prepare(one_of(*_KERNELS)())
def run_in_wider_type(op: Operation) -> Replacement:
    kernel = _KERNELS[op.definition]
    narrow = op.operands[kernel.data_index].element
    if narrow not in _EXACT_IN_I32_AND_F32 or _takes(kernel, narrow):
        return None
    wide = I32 if I32.name in kernel.versions else F32
    operands = [tf.Cast(x, DstT=wide) if x.element is narrow else x for x in op.operands]
    results = op.definition.build(operands, op.attrs).results
    return [tf.Cast(new, DstT=old.element) for new, old in zip(results, op.results, strict=True)]
