"""Simplifying ops that add a border."""

import numpy as np

from tflower.dialects import tfl
from tflower.ir import Operation, Value, dense, one_of
from tflower.ir.types import I32
from tflower.passes.tfl.rebuilding import with_operand
from tflower.rewrite import Replacement, RuleSet

canonical = RuleSet(tfl.DIALECT)

_PADDING = one_of(tfl.pad, tfl.padv2, tfl.mirror_pad)


@canonical(_PADDING(), opaque=True)
def drop_empty_border(op: Operation, x: Value, paddings: Value) -> Replacement:
    amounts = paddings.ints()
    is_empty = amounts is not None and not any(amounts)
    return x if is_empty and x.element is op.result.element and x.has_shape_of(op.result) else None


@canonical(_PADDING(), opaque=True)
def narrow_paddings(op: Operation, paddings: Value) -> Replacement:
    """XNNPACK and older runtimes take only i32."""
    if paddings.element is I32 or paddings.constant is None:
        return None
    amounts = paddings.constant.array()
    narrow = amounts.astype(np.int32)
    return with_operand(op, 1, dense(narrow)) if (narrow == amounts).all() else None
