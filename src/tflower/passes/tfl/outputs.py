"""Giving every output of a subgraph a tensor of its own."""

from tflower.dialects import func, tfl
from tflower.ir import Module, Operand, Operation, Region, Value, dense, is_static
from tflower.ir.types import I32
from tflower.rewrite import register_pass


@register_pass("tfl-separate-outputs")
def separate_outputs(module: Module) -> None:
    """A tensor has one name, so an output that is an input or another output is copied."""
    for op in module.body.walk():
        for region in op.regions:
            _separate(region, op)


def _separate(region: Region, owner: Operation) -> None:
    terminator = region.terminator
    values = list(region.yielded)
    # IF takes over its branches' output buffers, and would free twice one that holds a result
    # which LiteRT computed ahead of the run.
    taken = _known_ahead(region) if owner.definition is tfl.if_ else set()
    for index, value in enumerate(values):
        if owner.definition is tfl.while_ and region.arguments[index : index + 1] == [value]:
            continue  # A loop passes such a value on without a copy.
        if value in taken or value.op is None or value.op.parent is not region:
            values[index] = _reshaped(value) if owner.definition is func.func else _selected(value)
        taken.add(value)
    if owner.definition is tfl.if_ and _shapes_may_change(owner):
        values[0] = _sized_at_run_time(values[0])
    if values != region.yielded:
        terminator.unlink()
        region.add(terminator.definition.build(values, location=terminator.location))


def _known_ahead(region: Region) -> set[Value]:
    """The values that depend on constants and shapes alone."""
    known: set[Value] = set()
    for op in region:
        fixed = (value in known or value.constant is not None for value in op.operands)
        if op.definition is tfl.shape or all(fixed):
            known.update(op.results)
    return known


def _shapes_may_change(branching: Operation) -> bool:
    control_flow = [branching, *(op for op in branching.walk() if op.regions)]
    return not all(is_static(result.shape) for op in control_flow for result in op.results)


def _sized_at_run_time(value: Value) -> Value:
    """IF has one way to run for fixed shapes and one for changing ones, and corrupts memory if a
    later call makes it switch. A tensor that is sized at run time forces the second throughout.
    """
    flat = tfl.reshape(value, _selected(tfl.DIALECT.make_constant(dense([-1], I32))))
    return tfl.reshape(flat, _shape_of(value))


def _shape_of(value: Value) -> Operand:
    return value.shape if is_static(value.shape) else tfl.shape(value)


def _reshaped(value: Value) -> Value:
    return tfl.reshape(value, _shape_of(value))


def _selected(value: Value) -> Value:
    """Unlike a reshape, a copy that LiteRT never makes ahead of the run."""
    return tfl.select_v2(dense(True), value, value)
