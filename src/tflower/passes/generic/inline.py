"""Replacing every call by the body of its function."""

from collections import Counter

from tflower.dialects import func
from tflower.errors import Error, quote
from tflower.ir import Module, Operation, UndeclaredOp, clone_region
from tflower.ir.attributes import symbols_in
from tflower.rewrite import register_pass, run_passes
from tflower.rewrite.registry import split_pipeline

MOST_OPS = 2_000_000


@register_pass("inline")
def inline_calls(module: Module, *, default_pipeline: str = "canonicalize") -> None:
    """Replace calls by the bodies of their functions, then run the passes in default-pipeline."""
    functions = func.functions(module)
    kept = _needed_by_name(module, functions, through_calls=False)
    order = _callees_first(functions, kept)
    _check_size(order)
    calls_left = Counter(call.attrs["callee"] for function in order for call in _calls(function))
    stays = set(kept)
    for function in order:
        for call in _calls(function):
            name = call.attrs["callee"]
            calls_left[name] -= 1
            callee = functions[name]
            _inline(call, callee, take_body=not calls_left[name] and callee not in stays)
    for function in functions.values():
        if function not in stays:
            function.erase()
    run_passes(module, split_pipeline(default_pipeline))


@register_pass("symbol-dce")
def remove_unused_functions(module: Module) -> None:
    """Remove the private functions that nothing refers to."""
    functions = func.functions(module)
    stays = set(_needed_by_name(module, functions, through_calls=True))
    for function in functions.values():
        if function not in stays:
            function.erase()


def _needed_by_name(
    module: Module, functions: dict[str, Operation], through_calls: bool
) -> list[Operation]:
    """The public functions, and those that what they reach refers to, other than by a call."""
    roots = [op for op in module.body if op.definition is not func.func or func.is_entry(op)]
    needed = {op: None for op in roots if op.definition is func.func}
    needed |= {functions[n]: None for n in symbols_in(module.attrs) if n in functions}
    reached, todo = {*roots, *needed}, [*roots, *needed]
    while todo:
        owner = todo.pop()
        for op in (owner, *owner.walk()):
            for name in _references(op, functions):
                if through_calls or not _is_inlined(op):
                    needed[functions[name]] = None
                if functions[name] not in reached:
                    reached.add(functions[name])
                    todo.append(functions[name])
    return list(needed)


def _references(op: Operation, functions: dict[str, Operation]) -> list[str]:
    if op.definition is func.call:
        names: list[str] = [op.attrs["callee"]]
    else:
        attributes = (*op.attrs.values(), *op.extra.values())
        names = list(symbols_in(attributes))
    return [name for name in names if name in functions]


def _is_inlined(op: Operation) -> bool:
    """An unknown op's regions are left as they are, and so is a call of a function with no body."""
    if op.definition is not func.call:
        return False
    owner = op.parent and op.parent.owner
    while owner:
        if isinstance(owner.definition, UndeclaredOp):
            return False
        owner = owner.parent and owner.parent.owner
    return func.lookup(op, op.attrs["callee"]).definition is func.func


def _calls(function: Operation) -> list[Operation]:
    return list(filter(_is_inlined, function.walk()))


def _callees_first(functions: dict[str, Operation], roots: list[Operation]) -> list[Operation]:
    done: dict[Operation, None] = {}
    for root in roots:
        stack = [] if root in done else [(root, iter(_calls(root)))]
        active = {root}
        while stack:
            for call in stack[-1][1]:
                callee = functions[call.attrs["callee"]]
                if callee in active:
                    problem = f"function {quote(call.attrs['callee'])} calls itself"
                    raise call.location.error(problem) if call.location.position else Error(problem)
                if callee not in done:
                    active.add(callee)
                    stack.append((callee, iter(_calls(callee))))
                    break
            else:
                finished, _ = stack.pop()
                active.remove(finished)
                done[finished] = None
    return list(done)


def _check_size(order: list[Operation]) -> None:
    sizes: dict[str, int] = {}
    for function in order:
        size = sum(sizes[op.attrs["callee"]] if _is_inlined(op) else 1 for op in function.walk())
        if size > MOST_OPS:
            raise Error(f"with its calls written out, the model has over {MOST_OPS:,} ops")
        sizes[function.attrs["sym_name"]] = size


def _inline(call: Operation, callee: Operation, take_body: bool) -> None:
    assert call.parent
    body = callee.regions[0]
    bindings = dict(zip(body.arguments, call.operands, strict=True))
    if take_body:
        for argument, operand in bindings.items():
            argument.replace_uses(operand)
    else:
        body = clone_region(body, bindings)
    results = body.yielded
    body.terminator.unlink()
    for op in body:
        op.unlink()
        call.parent.insert(op, before=call)
    for result, value in zip(call.results, results, strict=True):
        result.replace_uses(value)
    call.erase()
