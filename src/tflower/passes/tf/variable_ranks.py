"""Finding the rank of a variable that was declared with none, as a growing cache often is."""

from tflower.dialects import tf
from tflower.dialects.tf.state import NO_VALUE, held_by
from tflower.errors import Error
from tflower.ir import Module, Operation, TensorType
from tflower.ir.types import UNTYPED, resource_type
from tflower.passes.shape_inference import infer_shapes


def infer_ranks(module: Module) -> None:
    """Suppose that each keeps the rank that it starts with, and see whether the writes agree."""
    if not _unranked_handles(module):
        return
    trial = module.clone()
    try:
        handles = _keep_first_ranks(trial)
    except Error:
        return
    for handle in handles:
        rank = len(handle.attrs["initial_value"].shape)
        if any(not use.results and use.operands[1].rank != rank for use in handle.result.users):
            return
    _keep_first_ranks(module)


def _unranked_handles(module: Module) -> list[Operation]:
    """None, if any of them is more than read and assigned."""
    handles = [
        op
        for op in module.body.walk()
        if op.definition is tf.VarHandleOp and (held := held_by(op.result)) and held.shape is None
    ]
    uses = {use.definition for handle in handles for use in handle.result.users}
    have_values = all(handle.attrs["initial_value"] is not NO_VALUE for handle in handles)
    return handles if have_values and uses <= {tf.ReadVariableOp, tf.AssignVariableOp} else []


def _keep_first_ranks(module: Module) -> list[Operation]:
    handles = _unranked_handles(module)
    for handle in handles:
        first = handle.attrs["initial_value"]
        shape = (None,) * len(first.shape)
        handle.attrs["shape"] = TensorType(UNTYPED, shape)
        handle.result.element = resource_type(TensorType(first.element, shape))
    infer_shapes(module)
    return handles
