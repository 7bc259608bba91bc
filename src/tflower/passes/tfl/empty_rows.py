"""Keeping rows of no elements from the softmax kernels, which crash on them."""

import numpy as np

from tflower.dialects import tfl
from tflower.ir import Module, Operation, Value
from tflower.ir.graph import insert_before
from tflower.ir.types import F32
from tflower.passes.tfl.empty_batches import on_found_sizes
from tflower.passes.tfl.target import rejection

_SOFTMAX = (tfl.softmax, tfl.log_softmax)


def add_spare_logits(module: Module) -> None:
    """Where the data decide the length, it gets one more logit, of no weight."""
    ops = module.body.walk()
    if any(op.definition in _SOFTMAX and _may_be_empty(op.operands[0]) for op in ops):
        for op in on_found_sizes(module, _SOFTMAX, axis=-1):
            if _may_be_empty(op.operands[0]):
                _add_spare_logit(op)


def _may_be_empty(x: Value) -> bool:
    pad = x.defined_by(tfl.padv2)
    if pad and any((pad.operands[1].ints() or ())[-2:]):
        return False
    return x.element is F32 and bool(x.shape and not isinstance(x.shape[-1], int))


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
