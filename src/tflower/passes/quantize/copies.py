"""A clone of a module that is changed by way of the original's values and ops."""

from collections.abc import Sequence

from tflower.ir import ElementType, Module, Operation, Value, clone_region
from tflower.ir.graph import insert_before


class Copy:
    def __init__(self, original: Module) -> None:
        self.values: dict[Value, Value] = {}
        self.module = Module(clone_region(original.body, self.values), original.attrs)
        self.module.aliases = original.aliases
        self.ops = dict(zip(original.body.walk(), self.module.body.walk(), strict=True))

    def retype(self, value: Value, element: ElementType) -> None:
        twin = self.values[value]
        twin.element, twin.declared = element, None

    @staticmethod
    def set_operands(twin: Operation, operands: Sequence[Value]) -> None:
        insert_before(twin, operands)
        twin.set_operands(operands)

    def tidy(self) -> None:
        """Drop the constants that have been replaced."""
        for op in self.module.body.walk():
            if op.results and not (op.operands or op.result.users) and op.result.constant:
                op.erase()
