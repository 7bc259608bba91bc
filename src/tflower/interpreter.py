"""The reference interpreter: runs any IR on its ops' numpy kernels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tflower.ir import InvalidOp, Module, Operation, Region, UndeclaredOp, Value, is_static
from tflower.ir.declarations import KERNEL_FAILURES
from tflower.ir.sizes import compatible
from tflower.ir.types import Kind


class Interpreter:
    """Runs the functions of one module. Its variables keep their values between calls."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.variables: dict[str, Any] = {}
        self.called_once: set[Operation] = set()
        self.values: dict[Value, Any] = {}

    def call(self, function: Operation, arguments: Sequence[Any]) -> list[Any]:
        outer, self.values = self.values, {}
        try:
            return self.run_region(function.regions[0], arguments)
        finally:
            self.values = outer

    def run_region(self, region: Region, arguments: Sequence[Any] = ()) -> list[Any]:
        """The values that the region yields."""
        self.values.update(zip(region.arguments, arguments, strict=True))
        for op in region:
            if op is not region.last:
                self.run_op(op)
        return [self.values[value] for value in region.yielded]

    def run_op(self, op: Operation) -> None:
        operands = [self.values[value] for value in op.operands]
        interpret = op.definition.semantics.interpret
        try:
            results = interpret(self, op, *operands) if interpret else run_kernel(op, operands)
        except KERNEL_FAILURES as problem:
            raise InvalidOp(problem).at(op.location) from None
        self.values.update(zip(op.results, results, strict=True))


def run_kernel(op: Operation, operands: Sequence[Any]) -> list[Any]:
    """The op's results as arrays of the types that it declares."""
    kernel = op.definition.semantics.kernel
    if kernel is None:
        why = op.definition.why if isinstance(op.definition, UndeclaredOp) else ""
        raise InvalidOp(why or f"{op.definition.name} has no reference implementation")
    with np.errstate(all="ignore"):
        computed = kernel(*operands, **op.attrs)
        outputs = computed if isinstance(computed, list) else [computed]
        return [_typed(output, result) for output, result in zip(outputs, op.results, strict=True)]


def _typed(output: Any, result: Value) -> Any:
    if result.element.kind in (Kind.ABSENT, Kind.RESOURCE):
        return output
    array = np.asarray(output).astype(result.element.dtype, copy=False)
    if not compatible(array.shape, result.shape):
        if result.op and result.op.definition.semantics.loose_shape and is_static(result.shape):
            return array.reshape(result.shape)
        raise InvalidOp(f"gave shape {list(array.shape)}, but its type is {result.type}")
    return array
