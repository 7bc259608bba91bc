"""Which ops treat each position on its own, where a position is a row along the last axis."""

from tflower.dialects import tfl
from tflower.ir import Operation

_BY_ROW = (tfl.softmax, tfl.log_softmax, tfl.l2_normalization)
_REDUCTIONS = (tfl.mean, tfl.sum_, tfl.reduce_max, tfl.reduce_min)


def is_pointwise(op: Operation) -> bool:
    return op.definition is tfl.conv_2d and _has_weights(op) and _taps(op) == (1, 1)


def works_on_rows(op: Operation) -> bool:
    """Whether each row of the result comes from that row of the first operand, and constants."""
    if op.definition is tfl.fully_connected:
        before, after = op.operands[0].shape or (), op.result.shape or ()
        return _has_weights(op) and len(before) > 1 and before[:-1] == after[:-1]
    if op.definition in _REDUCTIONS:
        x, axes = op.operands
        return op.attrs["keep_dims"] and axes.ints() in ((-1,), ((x.rank or 0) - 1,))
    if is_pointwise(op):
        return bool(op.attrs["stride_h"] == op.attrs["stride_w"] == 1)
    return op.definition in _BY_ROW


def _taps(conv: Operation) -> tuple[object, ...]:
    return (conv.operands[1].shape or ())[1:3]


def _has_weights(layer: Operation) -> bool:
    return layer.operands[1].constant is not None and len(layer.results) == 1
