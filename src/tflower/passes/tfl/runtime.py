"""Checking that the runtime can run a module, before it is written."""

from tflower.dialects import func, tfl
from tflower.errors import Error, quote
from tflower.ir import Module, Operation
from tflower.ir.types import BF16, STRING
from tflower.passes.tfl.target import LITERT
from tflower.rewrite import Target, register_pass, require_legal


def _rejection(op: Operation) -> str | None:
    return op.definition.rejection(op) if isinstance(op.definition, tfl.BuiltinOp) else None


@register_pass("tfl-runtime-verify")
def verify_for_runtime(module: Module) -> None:
    """Reject the `tfl` ops that LiteRT's kernels would refuse."""
    require_legal(module, Target(LITERT.name, _rejection, lambda _: False))


@register_pass("tfl-require-builtins")
def require_builtins(module: Module) -> None:
    """Reject every op that is not a LiteRT builtin in a form known to give the right values."""
    require_legal(module, LITERT)
    for function in func.entries(module):
        names, values = function.attrs["input_names"], function.regions[0].arguments
        for name, value in zip(names, values, strict=False):
            if value.element in (BF16, STRING):
                raise Error(
                    f"input {quote(name)} has the type {value.element}, which is not supported"
                )
