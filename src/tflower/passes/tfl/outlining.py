"""Moving the regions of loops into functions."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator

from tflower.dialects import func, tfl
from tflower.ir import Module, Operation, Region, Value
from tflower.ir.attributes import Symbol
from tflower.ir.graph import fresh_like, insert_before, twin_of
from tflower.passes.tfl.control_flow import copy_region, loop_like
from tflower.rewrite import register_pass


@register_pass("tfl-while-loop-outline")
def outline_loops(module: Module) -> None:
    """Make each region of a `tfl.while` one call of a new function, with nothing captured."""
    names = {op.attrs.get("sym_name") for op in module.body}
    numbers: dict[str, Iterator[int]] = defaultdict(itertools.count)
    for op in module.body.walk():
        if op.definition is tfl.while_ and not all(map(_is_outlined, op.regions)):
            stem = re.sub(r"[^\w.]", "_", op.location.name or "", flags=re.ASCII) or "tfl.while"
            stems = (f"{stem}{n or ''}" for n in numbers[stem])
            pairs = ((f"{stem}_cond", f"{stem}_body") for stem in stems)
            pair = next(pair for pair in pairs if names.isdisjoint(pair))
            names.update(pair)
            _outline(module, op, pair)


def _is_outlined(region: Region) -> bool:
    call = region.first
    if call is None or call.definition is not func.call or call.next is not region.last:
        return False
    return call.operands == region.arguments and call.results == region.yielded


def _is_made_from_nothing(value: Value) -> bool:
    op = value.op
    if op is None or op.operands or op.regions or len(op.results) > 1:
        return False
    return not op.definition.semantics.effects


def _outline(module: Module, op: Operation, names: tuple[str, str]) -> None:
    """Constants are copied into the functions. Other values from outside become loop values."""
    assert op.parent
    outside = dict.fromkeys(value for region in op.regions for value in region.captures())
    carried = [value for value in outside if not _is_made_from_nothing(value)]
    regions = []
    for region, name in zip(op.regions, names, strict=True):
        body = _function_body(region, carried, is_loop_body=region is op.regions[1])
        func.define(module, name, body)
        caller = Region()
        caller.arguments = list(map(fresh_like, body.arguments))
        call = func.call.build(
            caller.arguments,
            {"callee": Symbol(name)},
            (),
            op.location,
            [*map(fresh_like, body.yielded)],
        )
        caller.insert(call)
        caller.insert(tfl.yield_.build(call.results, location=op.location))
        regions.append(caller)
    loop = loop_like(op, op.operands + carried, regions, op.results + carried)
    op.parent.insert(loop, before=op)
    for old, new in zip(op.results, loop.results, strict=False):
        old.replace_uses(new)
    op.erase()
    for value in outside:
        if value.op and not value.users and value not in carried:
            value.op.erase()


def _function_body(region: Region, carried: list[Value], is_loop_body: bool) -> Region:
    bindings = {value: fresh_like(value) for value in region.arguments + carried}
    arguments = list(bindings.values())
    sunk = [value for value in region.captures() if value not in bindings]
    bindings |= {value: _made_again(value) for value in sunk}
    body = copy_region(region, arguments, bindings)
    assert body.first
    insert_before(body.first, [bindings[value] for value in sunk])
    old = body.terminator
    old.unlink()
    results = old.operands
    if is_loop_body:
        results = list(map(_as_type_of, results + arguments[len(results) :], arguments))
    body.add(func.return_.build(results, location=old.location))
    return body


def _made_again(value: Value) -> Value:
    assert value.op
    op = value.op.definition.build([], value.op.attrs, results=[twin_of(value)])
    op.extra = value.op.extra
    return op.result


def _as_type_of(value: Value, argument: Value) -> Value:
    """So that a body's function gives the very types that it takes, where a cast can see to it."""
    if value.written_type == argument.written_type or not value.element.is_number:
        return value
    cast = tfl.cast(value, element=value.element)
    assert cast.op
    cast.declared = argument.written_type
    cast.refine(fresh_like(argument).shape)
    return value if tfl.cast.rejection(cast.op) else cast
