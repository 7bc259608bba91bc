"""What may be written to a `.tflite` file."""

from tflower.dialects import arith, func, tf, tfl
from tflower.dialects.tfl.runtime import chosen_target
from tflower.ir import Operation
from tflower.passes.tf import refusals
from tflower.rewrite import Target

# A `tf` terminator goes with its region's op, which is reported if it stays.
_STRUCTURAL = {func.func, func.return_, tfl.yield_, tf.Yield, tfl.no_value}
_STRUCTURAL |= {arith.constant, tfl.pseudo_const, tfl.variable}


def rejection(op: Operation) -> str | None:
    """Why the runtime would refuse a builtin. Other ops are not its concern."""
    return op.definition.rejection(op) if isinstance(op.definition, tfl.BuiltinOp) else None


def integer_rejection(op: Operation) -> str | None:
    """As `rejection`, for an op that the quantizer proposes. Micro has fewer integer kernels."""
    if chosen_target.get() != "micro":
        return rejection(op)
    from tflower.passes.micro import obstacle_to_quantizing

    return rejection(op) or obstacle_to_quantizing(op)


def _objection(op: Operation) -> str | None:
    definition = op.definition
    if definition in _STRUCTURAL:
        return None
    if isinstance(definition, tfl.BuiltinOp):
        return definition.objection(op)
    if definition is tf.TFLite_Detection_PostProcess:
        return "LiteRT has its kernel, but as a custom op"
    return refusals.reason(op)


LITERT = Target("LiteRT", _objection, refusals.is_consequence)
