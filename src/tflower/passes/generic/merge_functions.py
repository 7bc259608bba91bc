"""Merging functions that are the same but for their names.

Keras exports each model under two signatures, through two copies of one wrapper. Merged before
inlining, they are converted once and share a subgraph.
"""

from collections import Counter
from collections.abc import Hashable

from tflower.dialects import func
from tflower.ir import Module, Operation, Region, Value
from tflower.ir.attributes import Symbol
from tflower.passes.generic.cse import attribute_key
from tflower.rewrite import register_pass


@register_pass("merge-functions")
def merge_functions(module: Module) -> None:
    """Importers define a function before its callers, so one sweep merges chains of wrappers."""
    functions = {function: function.walk() for function in func.functions(module).values()}
    lengths = Counter(map(len, functions.values()))
    kept: dict[Hashable, Operation] = {}
    renamed: dict[str, str] = {}
    for function, ops in functions.items():
        for op in ops:
            if op.definition is func.call:
                op.attrs["callee"] = renamed.get(op.attrs["callee"], op.attrs["callee"])
        if lengths[len(ops)] == 1:
            continue
        names = function.attrs["input_names"], function.attrs["output_names"]
        twin = kept.setdefault((names, _structure(function.regions[0], {})), function)
        if twin is not function:
            twin.attrs["signatures"] += function.attrs["signatures"]
            renamed[function.attrs["sym_name"]] = Symbol(twin.attrs["sym_name"])
            function.erase()


def _structure(region: Region, numbers: dict[Value, int]) -> Hashable:
    def define(values: list[Value]) -> Hashable:
        for value in values:
            numbers[value] = len(numbers)
        return tuple(value.type for value in values)

    return define(region.arguments), tuple(
        (
            op.definition,
            tuple(numbers[operand] for operand in op.operands),
            attribute_key(op),
            tuple(_structure(nested, numbers) for nested in op.regions),
            define(op.results),
        )
        for op in region
    )
