"""Reducing the ops on variables to reads and writes, and unwritten variables to constants."""

from tflower.dialects import tf
from tflower.dialects.tf.state import NO_VALUE, held_by
from tflower.ir import Dense, ElementType, Module, Operation, Value, dense
from tflower.passes.tf.functional import in_place_of
from tflower.passes.tf.promotion import promote_variables
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tf.DIALECT)


@rules(tf.ResourceGather)
def read_then_gather(
    handle: Value, positions: Value, dtype: ElementType, batch_dims: int
) -> Replacement:
    params = tf.ReadVariableOp(handle, dtype=dtype)
    return tf.GatherV2(params, positions, batch_dims, batch_dims=batch_dims)


@rules(tf.ResourceGatherNd)
def read_then_gather_nd(handle: Value, positions: Value, dtype: ElementType) -> Replacement:
    return tf.GatherNd(tf.ReadVariableOp(handle, dtype=dtype), positions)


@rules(tf.VariableShape)
def read_then_measure(handle: Value, out_type: ElementType) -> Replacement:
    held = held_by(handle)
    return held and tf.Shape(tf.ReadVariableOp(handle, dtype=held.element), out_type=out_type)


@rules(tf.VarIsInitializedOp)
def know_that_it_has_a_value(handle: Value) -> Replacement:
    source = handle.defined_by(tf.VarHandleOp)
    has_value = source and source.attrs["initial_value"] is not NO_VALUE
    return tf.Const(value=dense(True)) if has_value else None


@rules(tf.AssignAddVariableOp, tf.AssignSubVariableOp)
def read_then_assign(op: Operation, handle: Value, value: Value) -> Replacement:
    old = tf.ReadVariableOp(handle, dtype=value.element)
    return assigning(op, old + value if op.definition is tf.AssignAddVariableOp else old - value)


def assigning(op: Operation, value: Value) -> Replacement:
    """In place of an op that updates a variable."""
    write = tf.AssignVariableOp.build([op.operands[0], value], location=op.location)
    return in_place_of(op, write)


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
    if in_doubt:
        promote_variables(module)
    return not in_doubt


def _make_constant(read: Operation, value: Dense) -> None:
    assert read.parent
    constant = tf.Const.build([], {"value": value}, location=read.location)
    read.parent.insert(constant, before=read)
    read.result.replace_uses(constant.result)
    read.erase()
