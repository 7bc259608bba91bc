"""Rules for recurrent layers."""

from tflower.dialects import tfl
from tflower.dialects.tfl.recurrent import lstm
from tflower.ir import Operation, Value
from tflower.passes.constants import scalar
from tflower.rewrite import Replacement, RuleSet

canonical = RuleSet(tfl.DIALECT)


@canonical(lstm, opaque=True)
def drop_zero_projection_bias(op: Operation, projection_bias: Value) -> Replacement:
    """A zero bias of the input gate stays: LiteRT needs it beside that gate's weights."""
    if projection_bias.constant is None or scalar(projection_bias.constant) != 0:
        return None
    operands = [*op.operands]
    operands[lstm.operand_names.index("projection_bias")] = tfl.no_value()
    twin = lstm.build(operands, op.attrs, results=[Value(op.result.element, op.result.shape)])
    twin.extra = op.extra
    return twin.result
