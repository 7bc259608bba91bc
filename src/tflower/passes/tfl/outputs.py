"""Giving every output of a subgraph a tensor of its own."""

from tflower.dialects import func, tfl
from tflower.ir import Module, Operation, Region, Value, is_static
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
    seen: set[Value] = set()
    for index, value in enumerate(values):
        if owner.definition is tfl.while_ and region.arguments[index : index + 1] == [value]:
            continue  # A loop passes such a value on without a copy.
        is_own = value.op is not None and value.op.parent is region
        # Control flow kernels take over their subgraphs' output buffers, which must be writable.
        is_read_only = value.constant is not None and owner.definition is not func.func
        if value in seen or not is_own or is_read_only:
            values[index] = _copy(value)
        seen.add(value)
    if values != region.yielded:
        terminator.unlink()
        region.add(terminator.definition.build(values, location=terminator.location))


def _copy(value: Value) -> Value:
    return tfl.reshape(value, value.shape if is_static(value.shape) else tfl.shape(value))
