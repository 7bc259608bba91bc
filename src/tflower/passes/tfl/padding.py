"""Simplifying ops that add a border."""

from tflower.dialects import tfl
from tflower.ir import Operation, Value, one_of
from tflower.passes.constants import as_i32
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
    narrow = as_i32(paddings)
    return None if narrow is None or narrow is paddings else with_operand(op, 1, narrow)
