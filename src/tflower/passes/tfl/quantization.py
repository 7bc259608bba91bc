"""Rules for the ops that quantize."""

from tflower.dialects import tfl
from tflower.dialects.tfl.quantization import fake_quant
from tflower.ir import Operation, Value
from tflower.rewrite import Replacement, RuleSet

canonical = RuleSet(tfl.DIALECT)


def _has_range(op: Operation) -> bool:
    minmax = op.extra.get("minmax")
    return isinstance(minmax, tuple) and len(minmax) == 2


@canonical(fake_quant)
def drop_recorded_fake_quant(op: Operation, x: Value) -> Replacement:
    """Its range has been handed on, as `minmax`, to the ops that a quantizer will convert."""
    return x if _has_range(op) and all(map(_has_range, op.result.users)) else None
