"""Checking that lists of types, such as a loop's operands and its body's arguments, match."""

from collections.abc import Sequence
from typing import NamedTuple

from tflower.ir import ElementType, InvalidOp, TensorType, Value
from tflower.ir.graph import shape_of_type
from tflower.ir.sizes import compatible
from tflower.ir.types import UNTYPED, ReferenceType, ResourceType

_VARIANT = "!tf_type.variant"


class TypeList(NamedTuple):
    """`role` names one item in a diagnostic. `types` is None if they are not known."""

    role: str
    types: Sequence[TensorType] | None


def types_of(role: str, values: Sequence[Value]) -> TypeList:
    return TypeList(role, [value.type for value in values])


def without_reference(element: ElementType) -> ElementType:
    return element.target if isinstance(element, ReferenceType) else element


def are_cast_compatible(a: TensorType, b: TensorType) -> bool:
    """Whether one tensor could have both types."""
    if not compatible(shape_of_type(a), shape_of_type(b)):
        return False
    first, second = without_reference(a.element), without_reference(b.element)
    if isinstance(first, ResourceType) and isinstance(second, ResourceType):
        return not (first.held and second.held) or are_cast_compatible(first.held, second.held)
    if first.name.startswith(_VARIANT) and second.name.startswith(_VARIANT):
        return True  # What a variant holds is only a hint.
    return first is second or UNTYPED in (first, second)


def require_match(first: TypeList, second: TypeList) -> None:
    if first.types is None or second.types is None:
        return
    if len(first.types) != len(second.types):
        raise InvalidOp(
            f"its {first.role}s (size = {len(first.types)}) should have the same number of values "
            f"as its {second.role}s (size = {len(second.types)})"
        )
    for index, (a, b) in enumerate(zip(first.types, second.types, strict=True)):
        if not are_cast_compatible(a, b):
            raise InvalidOp(
                f"its {first.role} type {a} is incompatible with "
                f"its {second.role} type {b} at index {index}"
            )
