"""Removing reshapes."""

from tflower.dialects import tfl
from tflower.ir import Const, Dense, Operation, Val, Value
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)


@rules(tfl.reshape)
def drop_reshape_to_same_shape(op: Operation, x: Value) -> Replacement:
    return x if x.has_shape_of(op.result) else None


@rules(tfl.reshape(tfl.reshape(Val.inner, Val.unused), Val.shape))
def merge_reshapes(inner: Value, shape: Value) -> Replacement:
    return tfl.reshape(inner, shape)


@rules(
    tfl.fully_connected(tfl.reshape(Val.source, Val.unused), Const.w, Val.bias, keep_num_dims=False)
)
def let_fully_connected_flatten(op: Operation, source: Value, w: Dense, bias: Value) -> Replacement:
    """The op cuts its input into rows itself."""
    if not source.shape or len(source.shape) < 2:
        return None
    return op.rebuild(source, w, bias)


@rules(
    tfl.reshape(tfl.fully_connected(Val.source, Const.w, Val.bias).once().named("dense"), Val.shape)
)
def let_fully_connected_keep_axes(
    op: Operation, dense: Operation, source: Value, w: Dense, bias: Value
) -> Replacement:
    outputs, inputs = w.shape
    if not source.shape or op.result.shape != (*source.shape[:-1], outputs):
        return None
    return (
        dense.rebuild(source, w, bias, keep_num_dims=True) if source.shape[-1] == inputs else None
    )
