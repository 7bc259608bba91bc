"""Which functions are referred to, and removing the others."""

from collections.abc import Callable

from tflower.dialects import func
from tflower.ir import Module, Operation
from tflower.ir.attributes import symbols_in, symbols_of
from tflower.rewrite import register_pass


@register_pass("symbol-dce")
def remove_unused_functions(module: Module) -> None:
    """Remove the private functions that nothing refers to."""
    for table in symbol_tables(module):
        needed = set(needed_functions(table))
        for function in func.functions(table).values():
            if function not in needed:
                function.erase()


def symbol_tables(module: Module) -> list[Module]:
    """The module and those nested in it, each of which has functions of its own."""
    tables = [module]
    for table in tables:  # It grows meanwhile.
        nested = (op for op in table.body if op.definition.name == "builtin.module")
        tables += [Module(region, op.extra) for op in nested for region in op.regions]
    return tables


def needed_functions(
    module: Module, despite: Callable[[Operation], object] = lambda _: False
) -> list[Operation]:
    """The public ones, and those that they reach. An op that `despite` is true of needs none."""
    functions = func.functions(module)
    roots = [op for op in module.body if op.definition is not func.func or func.is_entry(op)]
    roots += [functions[name] for name in symbols_in(module.attrs) if name in functions]
    needed = {op: None for op in roots if op.definition is func.func}
    reached, todo = set(roots), list(roots)
    while todo:
        owner = todo.pop()
        for op in (owner, *owner.walk()):
            for function in (functions[name] for name in symbols_of(op) if name in functions):
                if not despite(op):
                    needed[function] = None
                if function not in reached:
                    reached.add(function)
                    todo.append(function)
    return list(needed)


def users_of_functions(module: Module) -> dict[Operation, list[Operation]]:
    """For each function, an entry for each time that an op names it."""
    users: dict[Operation, list[Operation]] = {f: [] for f in func.functions(module).values()}
    for op in module.body.walk():
        for name in symbols_of(op):
            function = module.body.find_symbol(name)
            if function and function in users:
                users[function].append(op)
    return users
