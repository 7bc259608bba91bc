"""Replacing every call by the body of its function."""

from collections import Counter
from collections.abc import Iterable

from tflower.dialects import func
from tflower.errors import Error, quote
from tflower.ir import Module, Operation, UndeclaredOp, clone_region
from tflower.ir.graph import DEEPEST_NESTING, replace_all_uses
from tflower.ir.types import UNTYPED
from tflower.passes.generic.symbols import needed_functions, symbol_tables
from tflower.rewrite import register_pass, run_passes
from tflower.rewrite.registry import split_pipeline

MOST_OPS = 2_000_000

Calls = dict[Operation, dict[Operation, Operation]]
"""For each function, its calls and the function that each calls."""


@register_pass("inline")
def inline_calls(module: Module, *, default_pipeline: str = "canonicalize") -> None:
    """Replace calls by the bodies of their functions, then run the passes in default-pipeline."""
    for table in symbol_tables(module):
        _inline_within(table)
    run_passes(module, split_pipeline(default_pipeline))


def _inline_within(table: Module) -> None:
    kept = dict.fromkeys(needed_functions(table, despite=_inlined_callee))
    calls = _callees_first(list(kept))
    _check_size(calls, kept)
    _check_nesting(calls)
    uses = Counter(callee for own in calls.values() for callee in own.values())
    # Callers first, so that the ops of a long chain of calls move only once.
    for own in reversed(calls.values()):
        for call, callee in own.items():
            if uses[callee] == 1 and callee not in kept:
                _inline(call, callee, take_body=True)
    for function in calls:
        for call, callee in _calls(function).items():
            uses[callee] -= 1
            _inline(call, callee, take_body=not uses[callee] and callee not in kept)
    for function in func.functions(table).values():
        if function not in kept:
            function.erase()


def _inlined_callee(op: Operation) -> Operation | None:
    """An unknown op's regions are left as they are, and so is a call that would need casts."""
    if not op.definition.semantics.callee:
        return None
    owner = op.parent and op.parent.owner
    while owner and owner.definition is not func.func:
        if isinstance(owner.definition, UndeclaredOp):
            return None
        owner = owner.parent and owner.parent.owner
    callee = func.callee_of(op)
    if not owner or callee.definition is not func.func or callee.parent is not owner.parent:
        return None
    body = callee.regions[0]
    pairs = zip(op.operands + op.results, body.arguments + body.yielded, strict=True)
    fits = all(a.element is b.element or UNTYPED in (a.element, b.element) for a, b in pairs)
    return callee if fits else None


def _calls(function: Operation) -> dict[Operation, Operation]:
    if not function.regions[0].last:  # Its body has been taken.
        return {}
    found = [(op, _inlined_callee(op)) for op in function.walk() if op.definition.semantics.callee]
    return {op: callee for op, callee in found if callee and callee.parent is function.parent}


def _callees_first(roots: list[Operation]) -> Calls:
    done: Calls = {}
    for root in roots:
        active = {} if root in done else {root: _calls(root)}
        stack = [iter(own.items()) for own in active.values()]
        while stack:
            for call, callee in stack[-1]:
                if callee in active:
                    problem = f"function {quote(callee.attrs['sym_name'])} calls itself"
                    raise call.location.error(problem) if call.location.position else Error(problem)
                if callee not in done:
                    active[callee] = _calls(callee)
                    stack.append(iter(active[callee].items()))
                    break
            else:
                stack.pop()
                done.update([active.popitem()])
    return done


def _check_size(calls: Calls, kept: Iterable[Operation]) -> None:
    sizes: dict[Operation, int] = {}
    for function, own in calls.items():
        size = len(function.walk()) + sum(sizes[callee] - 1 for callee in own.values())
        sizes[function] = min(size, MOST_OPS + 1)
    if sum(sizes[function] for function in kept) > MOST_OPS:
        raise Error(f"with its calls written out, the model has over {MOST_OPS:,} ops")


def _check_nesting(calls: Calls) -> None:
    depths: dict[Operation, int] = {}

    def depth_of(owner: Operation, own: dict[Operation, Operation]) -> int:
        inner = [op for region in owner.regions for op in region if op.regions or op in own]
        return max(
            (depths[own[op]] if op in own else 1 + depth_of(op, own) for op in inner), default=0
        )

    for function, own in calls.items():
        depths[function] = depth_of(function, own)
        if own and depths[function] > DEEPEST_NESTING:
            problem = f"branches and loops are nested more than {DEEPEST_NESTING} deep"
            raise Error(f"with its calls written out, the model's {problem}")


def _inline(call: Operation, callee: Operation, take_body: bool) -> None:
    assert call.parent
    body = callee.regions[0]
    bindings = dict(zip(body.arguments, call.operands, strict=True))
    if take_body:
        replace_all_uses(bindings)
    else:
        body = clone_region(body, bindings)
    results = body.yielded
    body.terminator.unlink()
    for op in body:
        op.unlink()
        call.parent.insert(op, before=call)
    replace_all_uses(dict(zip(call.results, results, strict=True)))
    call.erase()
