"""What may be written to a `.tflite` file."""

from tflower.dialects import arith, func, tf, tfl
from tflower.ir import Operation, UndeclaredOp
from tflower.ir.types import UNTYPED
from tflower.rewrite import Target

# A `tf` terminator goes with its region's op, which is reported if it stays.
_STRUCTURAL = {func.func, func.return_, tfl.yield_, tf.Yield, tfl.no_value}
_STRUCTURAL |= {arith.constant, tfl.pseudo_const}
_STATE = "the model writes this variable, and state is not supported"
_REASONS = {
    tf.AssignVariableOp: _STATE,
    tf.AssignAddVariableOp: _STATE,
    tf.AssignSubVariableOp: _STATE,
    tf.Erf: "supported only as a part of GELU",
    tf.Erfc: "supported only as a part of GELU",
}
# A variable stays only on account of another op that uses it, which is the one to report.
_CONSEQUENCES = {tf.VarHandleOp, tf.ReadVariableOp}


def rejection(op: Operation) -> str | None:
    """Why the runtime would refuse a builtin. Other ops are not its concern."""
    return op.definition.rejection(op) if isinstance(op.definition, tfl.BuiltinOp) else None


def _objection(op: Operation) -> str | None:
    definition = op.definition
    if definition in _STRUCTURAL:
        return None
    if isinstance(definition, tfl.BuiltinOp):
        return definition.objection(op)
    if "Random" in definition.short_name:
        return "random numbers are not supported; export without training-time layers"
    return definition.why if isinstance(definition, UndeclaredOp) else _REASONS.get(definition, "")


def _is_consequence(op: Operation) -> bool:
    if isinstance(op.definition, UndeclaredOp) or _REASONS.get(op.definition) is _STATE:
        return False
    # No rule runs on what follows an unknown op, since its types are not known.
    untyped = any(value.element is UNTYPED for value in op.operands + op.results)
    return untyped or op.definition in _CONSEQUENCES


LITERT = Target("LiteRT", _objection, _is_consequence)
