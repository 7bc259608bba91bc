"""Checks on the types of operands, and on lists of types that must match."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from tflower.dialects.tf.dialect import declare
from tflower.ir import (
    UNKNOWN,
    ElementType,
    InvalidOp,
    OpDef,
    Operation,
    Semantics,
    Shape,
    Size,
    TensorType,
    Value,
)
from tflower.ir.graph import shape_of_type
from tflower.ir.sizes import compatible, differ, most_precise
from tflower.ir.types import UNTYPED, Kind, ReferenceType, ResourceType
from tflower.kernels.checks import of_rank, wrap_axis
from tflower.kernels.elementwise import for_elements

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


def float_of_rank(value: Value, rank: int, role: str) -> Shape:
    if not without_reference(value.element).is_float:
        raise InvalidOp(f"its {role} must be a float tensor of rank {rank}, but is {value.type}")
    return of_rank(value, rank, role)


def _verify_numbers(op: Operation) -> None:
    for operand in op.operands:
        if not (operand.element.is_number or operand.element.is_opaque):
            raise InvalidOp(f"computes on numbers, not on {operand.element}")


def declare_numeric(name: str, operands: str, semantics: Semantics, **attributes: Any) -> OpDef:
    """An op that takes no strings, handles or variants."""
    assert semantics.verify is None
    return declare(name, operands, semantics._replace(verify=_verify_numbers), **attributes)


def declare_real(name: str, operands: str, semantics: Semantics, **attributes: Any) -> OpDef:
    """An op that takes only floats."""
    return declare(name, operands, for_elements(lambda e: e.is_float, semantics), **attributes)


def declare_inexact(name: str, operands: str, semantics: Semantics) -> OpDef:
    """An op that takes only floats and complex numbers."""
    kinds = (Kind.FLOAT, Kind.COMPLEX)
    return declare(name, operands, for_elements(lambda e: e.kind in kinds, semantics))


def with_ranks(semantics: Semantics, **ranks: Collection[int]) -> Semantics:
    """Also verifies that each operand that is named has one of these ranks."""

    def verify(op: Operation) -> None:
        operands = op.definition.named_operands(op.operands)
        for name, allowed in ranks.items():
            if operands[name].rank not in (None, *allowed):
                listed = " or ".join(map(str, allowed))
                raise InvalidOp(f"its {name} must have rank {listed}, but is {operands[name].type}")
        if semantics.verify:
            semantics.verify(op)

    return semantics._replace(verify=verify)


def with_kinds(semantics: Semantics, integers: str = "", floats: str = "") -> Semantics:
    """Also verifies the element types of the operands, and of the attributes, that are named."""

    def verify(op: Operation) -> None:
        operands = op.definition.named_operands(op.operands)
        for names, kind in ((integers, "integers"), (floats, "floats")):
            for name in names.split():
                element = operands[name].element if name in operands else op.attrs[name]
                element = without_reference(element)
                if not (element.is_integer if kind == "integers" else element.is_float):
                    raise InvalidOp(f"its {name} must be of {kind}, not {element}")
        if semantics.verify:
            semantics.verify(op)

    return semantics._replace(verify=verify)


def require_alike(values: Sequence[Value], joined_along: Size | None = None) -> None:
    """All have one shape, but for an axis along which they are joined.

    If that axis is not known, it is taken to be the first along which they differ.
    """
    known: list[Size] | None = None
    for value in values:
        if value.shape is None:
            continue
        if known is None:
            known = [UNKNOWN] * len(value.shape)
            if isinstance(joined_along, int):
                joined_along = wrap_axis(joined_along, len(known))
        if len(value.shape) != len(known):
            raise _unlike(value, f"rank {len(known)}")
        for axis, size in enumerate(value.shape):
            if not differ(size, known[axis]):
                known[axis] = most_precise(known[axis], size)
            elif not isinstance(joined_along, int | None):
                joined_along = axis
            elif axis != joined_along:
                raise _unlike(value, f"size {known[axis]} at axis {axis}")


def _unlike(value: Value, expected: str) -> InvalidOp:
    return InvalidOp(
        f"its operand of type {value.type} is not compatible with those before it: "
        f"expected {expected}"
    )
