"""What users call ops, types and nodes."""

from tflower.dialects import func, tfl
from tflower.ir import ElementType, Location, Operation
from tflower.ir.types import NARROW_BITS, STRING, UNTYPED, Kind, QuantizedType


def is_operator(op: Operation) -> bool:
    """Whether it runs, and does not only stand for a constant, a variable or a result."""
    definition = op.definition
    if definition is func.func or definition.semantics.is_terminator:
        return False
    if definition.dialect is tfl.DIALECT and definition.short_name in tfl.DIALECT.ops:
        return definition.is_builtin or bool(op.operands)
    return not definition.semantics.is_constant


def kind_of(op: Operation) -> str:
    if op.definition is tfl.custom:
        return str(op.attrs["custom_code"])
    return op.definition.code if isinstance(op.definition, tfl.BuiltinOp) else op.definition.name


def storage_of(element: ElementType) -> ElementType:
    return element.quantization.storage if isinstance(element, QuantizedType) else element


def type_name(element: ElementType) -> str | None:
    """As numpy has it, where it does. None if the type is not known."""
    element = storage_of(element)
    if element in NARROW_BITS:
        return element.name.replace("i", "int")
    if element.is_number:
        return element.numpy_name
    if element is STRING or element.kind in (Kind.RESOURCE, Kind.VARIANT):
        return element.kind.name.lower()
    return None if element is UNTYPED else element.name


def node_name(location: Location) -> str:
    """An op of a text that has no name goes by its place."""
    if location.name or not location.position:
        return location.name
    return "line {}:{}".format(*location.position.line_and_column())
