"""What a graph does with its inputs, as far as that tells which values they should have."""

from collections.abc import Iterator, Sequence
from itertools import starmap
from typing import Any

from tflower.ir import Array, Dense, Module, Operation, Value
from tflower.ir.types import BOOL, STRING

_INDEX_OPERANDS = ("positions", "lookup", "indices")
_MOST_KEYS = 1000
_FURTHEST = 64


def with_owners(op: Operation) -> list[Operation]:
    """`op`, and the loops and branches around it, from the inside out."""
    ops = [op]
    while op.parent and op.parent.owner and "sym_name" not in op.parent.owner.attrs:
        ops.append(op := op.parent.owner)
    return ops


def inputs_behind(op: Operation, arguments: Sequence[Value]) -> list[int]:
    """The positions of the entry's `arguments` on which it depends whether and how `op` runs."""
    seen: set[Value] = set()
    pending = [value for each in with_owners(op) for value in each.inputs()]
    while pending:
        if (value := pending.pop()) not in seen:
            seen.add(value)
            pending += value.op.inputs() if value.op else ()
    found = [place for place, argument in enumerate(arguments) if argument in seen]
    return found or list(range(len(arguments) * op.definition.is_stateful))


def index_bound(argument: Value) -> int | None:
    """If its elements pick rows, as ids do, the fewest rows that there are to pick from."""
    return min(filter(None, starmap(_rows_picked_by, _uses(argument))), default=None)


def is_mask(argument: Value) -> bool:
    """Whether it is taken from 1."""
    for value, user in _uses(argument):
        if user.definition.short_name in ("Sub", "sub", "subtract") and user.operands[1] is value:
            minuend = user.operands[0].constant
            if minuend is not None and minuend.splat() == 1:
                return True
    return False


def keys_for(argument: Value, module: Module) -> list[Any]:
    """If it is looked up in a table, or is text, the keys and the strings that the model knows."""
    ops = module.body.walk()
    if argument.element is STRING:
        constants = [x for op in ops for x in op.attrs.values() if isinstance(x, Dense)]
        known = [constant for constant in constants if constant.element is STRING]
    elif any(_operand(user, "keys") is value for value, user in _uses(argument)):
        given = [
            op.attrs.get("keys") or getattr(_operand(op, "keys"), "constant", None) for op in ops
        ]
        known = [x for x in given if isinstance(x, Dense) and x.element.is_integer]
    else:
        return []
    return [key for constant in known for key in constant.array().flat[:_MOST_KEYS]]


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


def _uses(argument: Value) -> Iterator[tuple[Value, Operation]]:
    """Of its elements, as they are or cast."""
    reached = [argument]
    for value in reached:
        for user in value.users:
            yield value, user
            if len(reached) < _FURTHEST and _hands_on(value, user):
                reached.append(user.result)


def _operand(op: Operation, name: str) -> Any:
    return (
        op.definition.named_operands(op.operands).get(name)
        if name in op.definition.operand_names
        else None
    )


def _hands_on(value: Value, user: Operation) -> bool:
    """Whether `user` only casts or rearranges `value`."""
    semantics = user.definition.semantics
    if len(user.results) != 1 or user.operands[0] is not value or semantics.contents:
        return False
    if semantics.elementwise:
        is_cast = user.result.element is not value.element and user.result.element is not BOOL
        return len(user.operands) == 1 and (is_cast or value.element.is_integer)
    if any(_operand(user, name) is value for name in _INDEX_OPERANDS):
        return False
    others = user.operands[1:]
    return user.result.element is value.element and all(x.element.is_integer for x in others)


def _rows_picked_by(value: Value, user: Operation) -> int | None:
    if not any(_operand(user, name) is value for name in _INDEX_OPERANDS):
        return None
    table = next((x for x in user.operands if x is not value), value)
    held = getattr(table.element, "held", None)
    shape = (held or table.type).shape or ()
    axes = axis.ints() if (axis := _operand(user, "axis")) else (user.attrs.get("axis", 0),)
    return shape[axes[0]] if axes and -len(shape) <= axes[0] < len(shape) else None
