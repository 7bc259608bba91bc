"""What a graph does with its inputs, as far as that tells which values they should have."""

from collections.abc import Sequence

from tflower.ir import Array, Dense, Module, Operation, Value
from tflower.ir.types import STRING

_INDEX_OPERANDS = ("positions", "lookup", "indices")
_MOST_WORDS = 1000
_FURTHEST = 64


def inputs_behind(op: Operation, arguments: Sequence[Value]) -> list[int]:
    """The positions of the entry's `arguments` on which it depends whether and how `op` runs."""
    seen: set[Value] = set()
    pending, is_stateful = list(op.inputs()), op.definition.is_stateful
    while op.parent and op.parent.owner and "sym_name" not in op.parent.owner.attrs:
        op = op.parent.owner
        pending += op.inputs()
    while pending:
        if (value := pending.pop()) not in seen:
            seen.add(value)
            pending += value.op.inputs() if value.op else ()
    found = [place for place, argument in enumerate(arguments) if argument in seen]
    return found or list(range(len(arguments) * is_stateful))


def index_bound(argument: Value) -> int | None:
    """If its elements pick rows, as ids do, the fewest rows that there are to pick from."""
    bounds, reached = [], [argument]
    for value in reached:
        for user in value.users:
            if bound := _rows_picked_by(value, user):
                bounds.append(bound)
            elif len(reached) < _FURTHEST and _hands_on(value, user):
                reached.append(user.result)
    return min(bounds, default=None)


def sizes_to_transpose_to(op: Operation, operands: Sequence[Array]) -> list[int] | None:
    """If `op` is a transposed convolution, a shape that its result can have."""
    if op.definition.operand_names != ["sizes", "weights", "x"] or len(operands) != 3:
        return None
    _, weights, x = operands
    channels = 1 if op.attrs["data_format"].startswith("NC") else x.ndim - 1
    sizes, spatial = list(x.shape), (axis for axis in range(1, x.ndim) if axis != channels)
    for axis, taps in zip(spatial, weights.shape, strict=False):
        reach = (taps - 1) * op.attrs["dilations"][axis] * (op.attrs["padding"] == "VALID")
        sizes[axis] = (x.shape[axis] - 1) * op.attrs["strides"][axis] + reach + 1
    sizes[channels] = weights.shape[-2]
    return sizes


def words_of(module: Module) -> list[bytes]:
    """Strings that the model knows, such as its vocabulary."""
    attributes = (value for op in module.body.walk() for value in op.attrs.values())
    tables = (value for value in attributes if isinstance(value, Dense) and value.element is STRING)
    return [word for table in tables for word in table.array().flat[:_MOST_WORDS]]


def _hands_on(value: Value, user: Operation) -> bool:
    """Whether `user` only casts or rearranges `value`."""
    semantics = user.definition.semantics
    if len(user.results) != 1 or user.operands[0] is not value or semantics.contents:
        return False
    if semantics.elementwise:
        return len(user.operands) == 1 and user.result.element.is_integer
    others = user.operands[1:]
    return user.result.element is value.element and all(x.element.is_integer for x in others)


def _rows_picked_by(value: Value, user: Operation) -> int | None:
    named = user.definition.named_operands(user.operands)
    if not any(named.get(name) is value for name in _INDEX_OPERANDS):
        return None
    table = next((x for x in user.operands if x is not value), value)
    held = getattr(table.element, "held", None)
    shape = (held or table.type).shape or ()
    axes = named["axis"].ints() if "axis" in named else (user.attrs.get("axis", 0),)
    return shape[axes[0]] if axes and -len(shape) <= axes[0] < len(shape) else None
