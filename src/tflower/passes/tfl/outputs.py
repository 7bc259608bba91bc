"""Giving every output of a subgraph a tensor of its own."""

from tflower.dialects import func, tfl
from tflower.dialects.tfl.dialect import type_name
from tflower.dialects.tfl.runtime import chosen_target
from tflower.dialects.tfl.shape import rank
from tflower.ir import Module, Operand, Operation, Region, Value, dense, is_static
from tflower.ir.graph import insert_before
from tflower.ir.types import BOOL, I32, I64
from tflower.rewrite import register_pass

_HIGHEST_SELECT_RANK = 5
_COPIED_ON_MICRO = {BOOL: tfl.logical_or, I32: tfl.maximum, I64: tfl.maximum}
"""Its SELECT_V2 lacks these types. LiteRT does not run these ops ahead either."""


@register_pass("tfl-separate-outputs")
def separate_outputs(module: Module) -> None:
    """Copy each output that is also an input or another output, where LiteRT needs two tensors."""
    for branching in _decided_by_sizes(module):
        for region in branching.regions:
            _prepare_only_if_taken(region)
    for op in module.body.walk():
        if op.definition is func.func:
            _set_outputs(op.regions[0], _named_outputs(op))
        elif op.definition in (tfl.if_, tfl.while_):
            for region in op.regions:
                _set_outputs(region, _region_outputs(region, op))


def _decided_by_sizes(module: Module) -> list[Operation]:
    sized: set[Value] = set()
    branchings = []
    for op in module.body.walk():
        if op.definition is tfl.shape or not sized.isdisjoint(op.operands):
            if op.definition is tfl.if_:
                branchings.append(op)
            elif all(len(x.shape or ()) < 2 and is_static(x.shape) for x in op.results):
                sized.update(op.results)
    return branchings


def _prepare_only_if_taken(branch: Region) -> None:
    """IF checks the shapes in both branches ahead of the run, though one may not fit these sizes.
    It stops at the first tensor that is sized at run time.
    """
    inside = set(branch.walk())
    for value in branch.captures():
        if is_static(value.shape) or value.rank is None or not _can_copy(value):
            continue
        readers = [op for op in value.users if op in inside and _needs_sizes(op)]
        if readers and branch.first:
            late = tfl.reshape(value, _selected(tfl.shape(value)))
            late.refine(value.shape)
            insert_before(branch.first, [late])
            for op in readers:
                op.set_operands([late if x is value else x for x in op.operands])


def _needs_sizes(op: Operation) -> bool:
    is_late = op.definition is tfl.reshape and op.operands[1].defined_by(tfl.select_v2)
    return not is_late and op.definition not in (tfl.shape, tfl.yield_)


def _set_outputs(region: Region, values: list[Value]) -> None:
    for old, new in zip(region.yielded, values, strict=True):
        new.declared = old.declared
    if values != region.yielded:
        insert_before(region.terminator, values)
        region.terminator.set_operands(values)


def _named_outputs(function: Operation) -> list[Value]:
    """A tensor has one name. Where a file gave the names, it may be the same in two places."""
    body, attrs = function.regions[0], function.attrs
    values = list(body.yielded)
    if not func.is_entry(function) or not (attrs["output_tensors"] or attrs["output_names"]):
        return values
    inputs, outputs = (
        attrs[f"{role}_tensors"] or (() if attrs["signatures"] else attrs[f"{role}_names"])
        for role in ("input", "output")
    )
    # A position stands for a name that no other place has.
    names = dict(zip(body.arguments, inputs or range(-len(body.arguments), 0), strict=True))
    for index, name in enumerate(outputs or range(len(values))):
        value = values[index]
        if names.setdefault(value, name) != name and _can_copy(value):
            values[index] = tfl.reshape(value, _shape_of(value))
    return values


def _region_outputs(region: Region, owner: Operation) -> list[Value]:
    values = list(region.yielded)
    # IF takes over its branches' output buffers, and would free twice one that holds a result
    # which LiteRT computed ahead of the run.
    taken = _known_ahead(region) if owner.definition is tfl.if_ else set()
    copyable = [index for index, value in enumerate(values) if _can_copy(value)]
    for index in copyable:
        value = values[index]
        if region.arguments[index : index + 1] == [value]:
            continue  # A loop passes such a value on without a copy.
        if value in taken or value.op is None or value.op.parent is not region:
            values[index] = _copied_in_the_run(value)
        taken.add(value)
    if owner.definition is tfl.if_ and copyable and _shapes_may_change(owner):
        values[copyable[0]] = _sized_at_run_time(values[copyable[0]])
    return values


def _can_copy(value: Value) -> bool:
    """A handle stands for something that a copy of its bytes would not be."""
    return value.element.in_tensor and type_name(value.element) not in ("resource", "variant")


def _known_ahead(region: Region) -> set[Value]:
    """The values that LiteRT may compute from constants and shapes alone."""
    known: set[Value] = set()
    for op in region:
        fixed = (value in known or value.constant is not None for value in op.operands)
        if op.definition in (tfl.shape, rank) or (
            op.definition is not tfl.select_v2 and all(fixed)
        ):
            known.update(op.results)
    return known


def _shapes_may_change(branching: Operation) -> bool:
    control_flow = [branching, *(op for op in branching.walk() if op.regions)]
    return not all(is_static(result.shape) for op in control_flow for result in op.results)


def _sized_at_run_time(value: Value) -> Value:
    """IF has one way to run for fixed shapes and one for changing ones, and corrupts memory if a
    later call makes it switch. A tensor that is sized at run time forces the second throughout.
    """
    outer = value.defined_by(tfl.reshape)
    inner = outer and outer.operands[0].defined_by(tfl.reshape)
    if inner and inner.operands[1].defined_by(tfl.select_v2):
        return value
    flat = tfl.reshape(value, _selected(tfl.DIALECT.make_constant(dense([-1], I32))))
    return tfl.reshape(flat, _shape_of(value))


def _shape_of(value: Value) -> Operand:
    fits = is_static(value.shape) and max(value.shape, default=0) < 2**31
    return value.shape if fits else tfl.shape(value)


def _copied_in_the_run(value: Value) -> Value:
    """A reshape takes every type, but with a shape that is made in the run it is slower."""
    copy = _selected(value)
    assert copy.op
    # We write no quantized op of our own accord, but this one only copies bytes.
    is_quantized = value.element.is_opaque and (value.rank or 0) <= _HIGHEST_SELECT_RANK
    problem = tfl.select_v2.rejection if is_quantized else tfl.select_v2.objection
    is_refused = copy.op.definition is tfl.select_v2 and problem(copy.op)
    return tfl.reshape(value, _selected(tfl.shape(value))) if is_refused else copy


def _selected(value: Value) -> Value:
    """Unlike a reshape, a copy that LiteRT never makes ahead of the run."""
    if chosen_target.get() == "micro" and value.element in _COPIED_ON_MICRO:
        return _COPIED_ON_MICRO[value.element](value, value)
    return tfl.select_v2(dense(True), value, value)
