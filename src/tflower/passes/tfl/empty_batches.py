"""Keeping an empty batch from XNNPACK, which then leaves the other sizes of an image unset.

That is the second stage of a detector when the first has found nothing. A reflected border fails
on it too.
"""

from collections.abc import Container

import numpy as np

from tflower.dialects import func, tfl
from tflower.dialects.tfl.detection import non_max_suppression_v4, non_max_suppression_v5
from tflower.ir import Module, OpDef, Operation, Value, is_static
from tflower.ir.graph import insert_before
from tflower.ir.types import F32

_COUNTING = (tfl.where, tfl.while_, non_max_suppression_v4, non_max_suppression_v5)
_NEEDING_AN_IMAGE = (
    tfl.average_pool_2d,
    tfl.conv_2d,
    tfl.depth_to_space,
    tfl.depthwise_conv_2d,
    tfl.max_pool_2d,
    tfl.mirror_pad,
    tfl.resize_bilinear,
    tfl.space_to_depth,
)
_ONE_MORE = np.array([[0, 1], [0, 0], [0, 0], [0, 0]], np.int32)


def add_spare_images(module: Module) -> None:
    """Where the data decide the batch size, ops on images get one more, which is then dropped."""
    with_spare: dict[Value, Value] = {}
    for op in on_found_sizes(module, _NEEDING_AN_IMAGE, axis=0):
        x, *others = op.operands
        if op.definition is tfl.mirror_pad and not _keeps_the_batch(op):
            continue
        longer = op.rebuild(with_spare.get(x) or tfl.pad(x, _ONE_MORE), *others)
        result = tfl.strided_slice(longer, [0] * 4, [-1, 0, 0, 0], [1] * 4, end_mask=0b1110)
        result.refine(op.result.shape)
        with_spare[result] = longer
        insert_before(op, [result])
        op.result.replace_uses(result)
        op.erase()
    for result in with_spare:
        if result.op and not result.users:
            result.op.erase()


def _keeps_the_batch(pad: Operation) -> bool:
    return pad.result.rank == len(_ONE_MORE) and (pad.operands[1].ints() or ())[:2] == (0, 0)


def on_found_sizes(module: Module, kinds: Container[OpDef], axis: int) -> list[Operation]:
    """The ops whose first operand has a size along `axis` that the data may decide."""
    inputs = [x for entry in func.entries(module) for x in entry.regions[0].arguments]
    given = {size for x in inputs for size in x.shape or ()}
    ops = module.body.walk()
    found = found_by_counting(ops)

    def needs_spare(x: Value) -> bool:
        size = x.shape[axis] if x.shape else 1
        return x in found and x.element is F32 and not (isinstance(size, int) or size in given)

    return [op for op in ops if op.definition in kinds and needs_spare(op.operands[0])]


def found_by_counting(ops: list[Operation]) -> set[Value]:
    """Tensors whose sizes, and integers whose values, may come from a count of what was found."""
    found: set[Value] = set()
    for op in ops:
        if op.definition in _COUNTING:
            found.update(x for x in op.results if x.element.is_integer)
        sources = [
            *op.operands,
            *(x for region in op.regions if op.results for x in region.yielded),
        ]
        if not (found.isdisjoint(sources) or _adds_an_image(op)):
            found.update(x for x in op.results if x.element.is_integer or not is_static(x.shape))
    return found


def _adds_an_image(op: Operation) -> bool:
    return op.definition is tfl.pad and any((op.operands[1].ints() or ())[:2])
