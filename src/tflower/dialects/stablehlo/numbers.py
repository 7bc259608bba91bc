"""Which elements numpy can compute with, and in what precision."""

from typing import Any

from tflower.interpreter import Interpreter, run_kernel
from tflower.ir import Array, ElementType, InvalidOp, Operation, Semantics
from tflower.ir.types import NARROW_BITS, Kind
from tflower.kernels.checks import require


def is_computable(op: Operation, narrow_too: bool = False) -> bool:
    """numpy would not wrap an integer narrower than its byte, nor scale a quantized one."""
    elements = [value.element for value in (*op.operands, *op.results)]
    return all(e.is_number and (narrow_too or e not in NARROW_BITS) for e in elements)


def arithmetic(semantics: Semantics, narrow_too: bool = False) -> Semantics:
    """The same op, which is valid on all its types, but is run and folded on plain numbers only."""

    def interpret(_: Interpreter, op: Operation, *operands: Array) -> list[Any]:
        if not is_computable(op, narrow_too):
            types = ", ".join(dict.fromkeys(v.element.name for v in (*op.operands, *op.results)))
            raise InvalidOp(f"has no reference implementation for {types}")
        return run_kernel(op, operands)

    return semantics._replace(
        interpret=interpret, is_foldable=lambda op: is_computable(op, narrow_too)
    )


def summands(x: Array, result: ElementType) -> Array:
    """`x` in the type in which its products add up. Integers wrap as the result's do."""
    if x.dtype.kind in "biu" and result.dtype.kind in "biu":
        return x.astype(result.dtype, copy=False)
    require(x.dtype.kind != "c" or result.kind is Kind.COMPLEX, f"cannot sum {x.dtype} as {result}")
    return x.astype(complex if x.dtype.kind == "c" else float, copy=False)
