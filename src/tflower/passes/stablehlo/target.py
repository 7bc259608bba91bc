"""What may be exported as StableHLO."""

from tflower.dialects import func, stablehlo, tf
from tflower.ir import Operation, UndeclaredOp, Value
from tflower.ir.types import NARROW_BITS, STRING, UNTYPED
from tflower.kernels.checks import RANK_ADVICE
from tflower.passes.tf import refusals
from tflower.rewrite import Target

DATA_DEPENDENT = "the shape of its result depends on data, and XLA needs to know every shape"
UNLESS_SIZES = "; if sizes decide it, use --input-shape"

# A `tf` terminator goes with its region's op, which is reported if it stays.
_STRUCTURAL = {func.return_, func.call, tf.Yield}
_BATCH_NORMS = (stablehlo.batch_norm_inference, stablehlo.batch_norm_training)


def _fault_of_type(values: list[Value]) -> str | None:
    for value in values:
        element = value.element
        if element is STRING:
            return "StableHLO has no strings"
        if not element.is_number or element in NARROW_BITS:
            return "" if element is UNTYPED else f"the type {element} is not supported"
        if value.shape is None:
            return f"the rank of its input is not known; {RANK_ADVICE}"
    return None


def _can_lower(op: Operation) -> bool:
    """So that every rule may count on ranked numbers."""
    return op.definition in _WITHOUT_SHAPES or _fault_of_type(op.operands) is None


def _objection(op: Operation) -> str | None:
    definition = op.definition
    if definition in _STRUCTURAL:
        return None
    if definition is func.func:
        return next(filter(None, map(_fault_of_input, op.regions[0].arguments)), None)
    if definition.dialect is stablehlo.DIALECT or definition.dialect.name == "chlo":
        if definition in _BATCH_NORMS and not op.result.element.is_float:
            return f"it needs floats, not {op.result.element}"
        is_unranked = any(value.shape is None for value in op.results)
        return "the rank of its result is not known" if is_unranked else None
    if isinstance(definition, UndeclaredOp) or refusals.reason(op):
        return refusals.reason(op)
    return _fault_of_type(op.operands or op.results) or ""


def _fault_of_input(x: Value) -> str | None:
    if x.element.name.startswith("!tf"):
        return f"its input is a {x.type}, and StableHLO has no such elements"
    if x.shape is None and x.element.in_tensor:
        return f"its input is a {x.type}; give its shape with --input-shape"
    return None


def _is_consequence(op: Operation) -> bool:
    if refusals.is_consequence(op):
        return True
    if op.definition is func.func:
        return True  # The op that uses such an input says more.
    # The op that loses the rank is reported, and not all that follow it.
    is_known = not isinstance(op.definition, UndeclaredOp)
    return is_known and any(x.shape is None and x.op for x in op.operands)


_WITHOUT_SHAPES = {
    tf.Assert,
    tf.Identity,
    tf.IdentityN,
    tf.Snapshot,
    tf.StopGradient,
    tf.PreventGradient,
    tf.CheckNumerics,
    tf.PartitionedCall,
    tf.StatefulPartitionedCall,
}

STABLEHLO = Target("StableHLO", _objection, _is_consequence, _can_lower)
