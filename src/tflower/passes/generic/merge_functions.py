"""Merging functions that are the same but for their names.

Keras exports each model under two signatures, through two copies of one wrapper. Merged before
inlining, they are converted once and share a subgraph.
"""

from collections import Counter
from collections.abc import Hashable

from tflower.dialects import func
from tflower.ir import Module, Operation, Region, UndeclaredOp, Value
from tflower.ir.attributes import Symbol, identity_of, symbols_in
from tflower.passes.generic.cse import attribute_key
from tflower.passes.generic.symbols import symbol_tables, users_of_functions
from tflower.rewrite import register_pass


@register_pass("merge-functions")
def merge_functions(module: Module) -> None:
    """Merge functions that differ only in their names and signature keys."""
    functions = {function: function.walk() for function in func.functions(module).values()}
    lengths = Counter(map(len, functions.values()))
    if len(lengths) == len(functions) or len(symbol_tables(module)) > 1:
        return
    users = users_of_functions(module)
    named = set(symbols_in(module.attrs))
    kept: dict[Hashable, Operation] = {}
    # Importers define a function before its callers, so one sweep merges chains of wrappers.
    for function, ops in functions.items():
        attrs = dict(function.attrs)
        name, keys = attrs.pop("sym_name"), attrs.pop("signatures")
        if lengths[len(ops)] == 1 or name in named or (func.is_entry(function) and not keys):
            continue
        if any(user.definition is not func.call for user in users[function]):
            continue
        if any(isinstance(op.definition, UndeclaredOp) for op in ops):
            continue  # Its attributes may not have been read.
        key = identity_of(attrs), identity_of(function.extra), _structure(function.regions[0], {})
        twin = kept.setdefault(key, function)
        if twin is not function:
            twin.attrs["signatures"] += keys
            for call in users[function]:
                call.attrs["callee"] = Symbol(twin.attrs["sym_name"])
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
