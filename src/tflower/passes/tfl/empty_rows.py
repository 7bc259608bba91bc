"""Keeping rows of no elements from the softmax kernels, which crash on them."""

import numpy as np

from tflower.dialects import tfl
from tflower.ir import Module, Operation, Size, Value
from tflower.ir.graph import insert_before
from tflower.ir.types import F32
from tflower.passes.tfl.empty_batches import on_found_sizes
from tflower.passes.tfl.target import rejection

_SOFTMAX = (tfl.softmax, tfl.log_softmax)
_CUTTING = (tfl.range_, tfl.slice_, tfl.split_v, tfl.strided_slice)


def add_spare_logits(module: Module) -> None:
    """Where a length may be 0 though no input is empty, it gets one more logit, of no weight.

    That is one that the data decide, or that a slice or a range has.
    """
    ops = module.body.walk()
    softmaxes = [op for op in ops if op.definition in _SOFTMAX and _may_be_empty(op.operands[0])]
    if not softmaxes:
        return
    found, cut = set(on_found_sizes(module, _SOFTMAX, axis=-1)), _cut_sizes(ops)
    for op in softmaxes:
        if op in found or not cut.isdisjoint((op.operands[0].shape or ())[-1:]):
            _add_spare_logit(op)


def _may_be_empty(x: Value) -> bool:
    pad = x.defined_by(tfl.padv2)
    if pad and any((pad.operands[1].ints() or ())[-2:]):
        return False
    return x.element is F32 and bool(x.shape and not isinstance(x.shape[-1], int))


def _cut_sizes(ops: list[Operation]) -> set[Size]:
    seen: set[Size] = set()
    cut: set[Size] = set()
    for op in ops:
        seen.update(
            size for region in op.regions for x in region.arguments for size in x.shape or ()
        )
        sizes = {size for x in op.results for size in x.shape or ()}
        if op.definition in _CUTTING:
            cut |= sizes - seen - {size for x in op.operands for size in x.shape or ()}
        seen |= sizes
    return cut


def _add_spare_logit(op: Operation) -> None:
    (x,) = op.operands
    others = (x.rank or 0) - 1
    border = np.array([[0, 0]] * others + [[0, 1]], np.int32)
    pad = tfl.padv2.build([x, border, np.array(-np.inf, np.float32)])
    bounds = [0] * (others + 1), [0] * others + [-1], [1] * (others + 1)
    crop = tfl.strided_slice.build([op.rebuild(pad.result), *bounds], {"end_mask": 2**others - 1})
    if op.attrs.get("beta", 1) <= 0 or rejection(pad) or rejection(crop):
        return
    crop.result.refine(op.result.shape)
    insert_before(op, [crop.result])
    op.result.replace_uses(crop.result)
    op.erase()
