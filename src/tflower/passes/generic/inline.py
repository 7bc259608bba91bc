"""Replacing every call by the body of its function."""

from collections import Counter

from tflower.dialects import func
from tflower.errors import Error, quote
from tflower.ir import Module, Operation, clone_region
from tflower.rewrite import register_pass

MOST_OPS = 2_000_000


@register_pass("inline")
def inline_calls(module: Module) -> None:
    functions = func.functions(module)
    order = _callees_first(functions, func.entries(module))
    _check_size(order)
    calls_left = Counter(call.attrs["callee"] for function in order for call in _calls(function))
    for function in order:
        for call in _calls(function):
            name = call.attrs["callee"]
            calls_left[name] -= 1
            callee = functions[name]
            _inline(call, callee, take_body=not calls_left[name] and not func.is_entry(callee))
    for function in functions.values():
        if not func.is_entry(function):
            function.erase()


def _calls(function: Operation) -> list[Operation]:
    return [op for op in function.walk() if op.definition is func.call]


def _callees_first(functions: dict[str, Operation], roots: list[Operation]) -> list[Operation]:
    done: dict[Operation, None] = {}
    for root in roots:
        stack = [(root, iter(_calls(root)))]
        active = {root}
        while stack:
            for call in stack[-1][1]:
                callee = functions[call.attrs["callee"]]
                if callee in active:
                    raise Error(f"function {quote(call.attrs['callee'])} calls itself")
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
        size = sum(
            sizes[op.attrs["callee"]] if op.definition is func.call else 1 for op in function.walk()
        )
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
