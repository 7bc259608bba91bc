"""The constants and variables of a module, none of which is read for its size."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

from tflower.formats.tflite.buffers import buffer_key, byte_count
from tflower.ir import Dense, ElementType, Module, Operation, Value
from tflower.ir.types import ABSENT, STRING
from tflower.kernels.control_flow import loop_body
from tflower.naming import is_operator, storage_of, type_name

Sharing = Callable[[Operation, Dense], Hashable]
"""Equal for the constants that are stored once."""


def by_identity(op: Operation, constant: Dense) -> Hashable:
    return id(constant)


def by_node(op: Operation, constant: Dense) -> Hashable:
    """A graph's node is read again for each signature and each call that reaches it."""
    return op.location.name, constant


def by_bytes(op: Operation, constant: Dense) -> Hashable:
    """As we write a `.tflite` file."""
    return constant if constant.element is STRING else buffer_key(constant)


def by_place(places: Mapping[int, Hashable]) -> Sharing:
    """What has no place was made by the reader, from an op's options."""
    return lambda _, constant: places.get(id(constant))


class Weight(NamedTuple):
    element: ElementType
    elements: int
    size: int


class Amount(NamedTuple):
    elements: int = 0
    size: int = 0


def weights_of(module: Module, sharing: Sharing) -> dict[Operation, list[Weight]]:
    """By the op that holds them. A shared one is there for the first."""
    seen: set[Hashable] = {None}
    found: dict[Operation, list[Weight]] = {}
    for op in module.body.walk():
        for element, constant in () if op.operands else _held_by(op):
            if (key := sharing(op, constant)) not in seen:
                seen.add(key)
                weight = Weight(element, constant.size, _size(element, constant))
                found.setdefault(op, []).append(weight)
    return found


def by_type(weights: Iterable[Weight]) -> dict[str, Amount]:
    """The largest first."""
    amounts: dict[str, Amount] = {}
    for element, elements, size in weights:
        before = amounts.get(name := type_name(element) or "unknown", Amount())
        amounts[name] = Amount(before.elements + elements, before.size + size)
    return dict(sorted(amounts.items(), key=lambda pair: (-pair[1].size, pair[0])))


def by_user(module: Module, weights: Mapping[Operation, list[Weight]]) -> dict[Operation, int]:
    """The bytes that each op is the first to use.

    They pass through the ops that only prepare them, such as a DEQUANTIZE, and into loops.
    """
    unclaimed: dict[Value, int] = {}
    constants: set[Value] = set()
    claimed: dict[Operation, int] = {}
    todo = list(module.body)[::-1]
    while todo:
        op = todo.pop()
        todo += [inner for region in op.regions for inner in region][::-1]
        if body := loop_body(op):
            for operand, argument in zip(op.operands, body.arguments, strict=False):
                unclaimed[argument] = unclaimed.pop(operand, 0)
        size = sum(weight.size for weight in weights.get(op, ()))
        size += sum(unclaimed.pop(operand, 0) for operand in op.operands)
        if op.results and op.result.users and not op.regions and constants.issuperset(op.operands):
            constants.update(op.results)
            unclaimed[op.result] = size
        elif is_operator(op):
            claimed[op] = size
    return claimed


def _held_by(op: Operation) -> Iterator[tuple[ElementType, Dense]]:
    blocks = op.attrs.get("blocks")
    for name, held in (op.attrs | dict(blocks if isinstance(blocks, Mapping) else {})).items():
        if isinstance(held, Dense) and held.size and held.element is not ABSENT:
            is_quantized = "qtype" in op.attrs and name in ("value", "compressed_data")
            storage = storage_of(op.result.element) if is_quantized else held.element
            yield storage if storage.is_number else held.element, held


def _size(element: ElementType, constant: Dense) -> int:
    if element is not STRING:
        return byte_count(element, constant.size)
    text = constant.splat()
    return sum(map(len, constant.array().flat)) if text is None else len(text) * constant.size
