"""Why `tf` ops stay, where the reason is the same for every back end."""

from tflower.dialects import tf
from tflower.ir import Operation, UndeclaredOp
from tflower.ir.types import UNTYPED

_WRITERS = {tf.AssignVariableOp, tf.AssignAddVariableOp, tf.AssignSubVariableOp}
# A variable stays only on account of another op that uses it, which is the one to report.
_CONSEQUENCES = {tf.VarHandleOp, tf.ReadVariableOp}


def reason(op: Operation) -> str:
    definition = op.definition
    if definition in _WRITERS:
        return "the model writes this variable, and only a .tflite file can keep state"
    if "Random" in definition.short_name:
        return "random numbers are not supported; export without training-time layers"
    return definition.why if isinstance(definition, UndeclaredOp) else ""


def is_consequence(op: Operation) -> bool:
    if isinstance(op.definition, UndeclaredOp):
        return False
    # No rule runs on what follows an unknown op, since its types are not known.
    untyped = any(value.element is UNTYPED for value in op.operands + op.results)
    return untyped or op.definition in _CONSEQUENCES
