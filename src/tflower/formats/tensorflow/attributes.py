"""A node's attributes, as its op's declaration wants them."""

from typing import Any

from tflower.errors import quote
from tflower.formats.mapped import MappedFile
from tflower.formats.tensorflow.protos import Message
from tflower.formats.tensorflow.tensors import element_type, partial_shape, read_tensor
from tflower.ir import InvalidOp, OpDef, TensorType
from tflower.ir.types import UNTYPED

# As long as these have one of these values, the op is the one that we declare.
_NEUTRAL: dict[str, tuple[object, ...]] = {
    "bad_indices_policy": ("", "DEFAULT", "ERROR"),
    "use_locking": (False, True),
}


def read_attributes(node: Message, definition: OpDef, file: MappedFile) -> dict[str, Any]:
    """Those that TensorFlow stripped are left out, and so take the declaration's defaults."""
    attrs = {}
    given, declared = node.attr, definition.attribute_types
    for name in given:
        if name in declared:
            attrs[name] = _read(given[name], file)
        elif name in definition.dialect.neutral_attributes or name.startswith("_"):
            continue
        elif _read(given[name], file) not in _NEUTRAL.get(name, ()):
            raise InvalidOp(f"its attribute {quote(name)} is not supported")
    return attrs


def _read(value: Message, file: MappedFile) -> Any:
    match value.WhichOneof("value"):
        case "tensor":
            return read_tensor(value.tensor, file)
        case "type":
            return element_type(value.type)
        case "list" if value.list.i or not value.list.ListFields():
            return tuple(value.list.i[:])
        case "list" if value.list.f:
            return tuple(value.list.f)
        case "s":
            return value.s.decode(errors="replace")
        case "shape":
            return TensorType(UNTYPED, partial_shape(value.shape))
        case "i" | "f" | "b" as kind:
            return getattr(value, kind)
    return None
