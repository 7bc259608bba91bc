"""Turning variables that nothing writes into constants."""

from tflower.dialects import tf
from tflower.dialects.tf.state import NO_VALUE
from tflower.ir import Dense, ElementType, Module, Operation, Value
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(tf.ResourceGather)
def read_then_gather(
    handle: Value, positions: Value, dtype: ElementType, batch_dims: int
) -> Replacement:
    params = tf.ReadVariableOp(handle, dtype=dtype)
    return tf.GatherV2(params, positions, batch_dims, batch_dims=batch_dims)


def freeze_unwritten(module: Module) -> bool:
    """Freeze the variables that every function only reads. Returns whether that is all of them."""
    handles = [op for op in module.body.walk() if op.definition is tf.VarHandleOp]
    in_doubt = {
        handle.attrs["shared_name"]
        for handle in handles
        if handle.attrs["initial_value"] is NO_VALUE
        or any(user.definition is not tf.ReadVariableOp for user in handle.result.users)
    }
    for handle in handles:
        if handle.attrs["shared_name"] not in in_doubt:
            for read in list(handle.result.users):
                _make_constant(read, handle.attrs["initial_value"])
            handle.erase()
    return not in_doubt


def _make_constant(read: Operation, value: Dense) -> None:
    assert read.parent
    constant = tf.Const.build([], {"value": value}, location=read.location)
    read.parent.insert(constant, before=read)
    read.result.replace_uses(constant.result)
    read.erase()
