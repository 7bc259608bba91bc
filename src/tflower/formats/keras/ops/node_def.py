"""`TensorFlowOpLayer`, in which tf.keras 1.14 to 2.3 kept one node of a TensorFlow graph."""

from typing import Any, cast

from google.protobuf.message import DecodeError

from tflower.dialects import tf
from tflower.errors import Unsupported, quote
from tflower.formats.keras.calls import Call
from tflower.formats.keras.kinds import layer
from tflower.formats.keras.nests import flatten, unwrapped
from tflower.formats.keras.ops.operands import tensor
from tflower.formats.mapped import MappedFile
from tflower.formats.tensorflow.attributes import read_attributes
from tflower.formats.tensorflow.protos import Message, message_class
from tflower.formats.tensorflow.tensors import element_type
from tflower.ir import ElementType, OpDef, Value
from tflower.ir.declarations import find_op
from tflower.ir.types import BOOL, HALVES

# The integer operands that have the op's own type. Others are sizes, axes or positions.
_DATA = frozenset(
    "x y values terms operands params value on off fill updates update low high bias "
    "start limit delta diagonal padding".split()
)


def _parsed(node_def: Any) -> Message:
    from google.protobuf import json_format  # Slow to import, and seldom needed.

    node = message_class("NodeDef")()
    try:
        if isinstance(node_def, str):
            node.ParseFromString(node_def.encode())
        else:
            json_format.ParseDict(node_def, node, ignore_unknown_fields=True)
    except (DecodeError, json_format.Error):
        raise Unsupported("its node_def is malformed") from None
    return node


def _declared_type(node: Message, *names: str) -> ElementType | None:
    return next((element_type(node.attr[name].type) for name in names if name in node.attr), None)


def _constant(node: Message, definition: OpDef, operand: str, values: Any) -> Value:
    """JSON tells floats from integers, and the node's attributes tell their width."""
    natural = tensor(values)
    own = _declared_type(node, "T", "Tparams", "Tidx")
    if natural.element is BOOL:
        return natural
    if natural.element.is_float and values != []:
        return tensor(values, own if own and not own.is_integer else None)
    is_data = operand in _DATA or definition.semantics.elementwise
    return tensor(values, own if is_data else _declared_type(node, "Index", "Tindices"))


@layer("TensorFlowOpLayer", autocast=False)
def _node(
    call: Call, inputs: Any, *, node_def: Any, constants: dict[str, Any] | None = None
) -> Any:
    node, operands = _parsed(node_def), flatten(inputs)
    definition = find_op(f"tf.{node.op}")
    if (
        definition is None
        or definition.is_stateful
        or any(value.WhichOneof("value") in ("tensor", "func") for value in node.attr.values())
    ):
        raise Unsupported(f"its op {quote(node.op)} is not supported")
    attrs = read_attributes(node, definition, cast(MappedFile, None))  # It has no tensor to read.
    placed = sorted((int(place), values) for place, values in (constants or {}).items())
    count = len(operands) + len(placed)
    definition.check_form(count, attrs)
    names = list(definition.operand_names)
    if (at := definition.variadic) is not None:
        names[at : at + 1] = [names[at]] * (count - len(names) + 1)
    for place, values in placed:
        operands.insert(place, _constant(node, definition, names[place], values))
    if definition is tf.Cast and not attrs.get("Truncate"):
        return call.cast(operands[0], attrs["DstT"])
    elements = [
        *attrs.values(),
        *map(call.element_of, operands if definition is tf.Bitcast else ()),
    ]
    if any(element in HALVES for element in elements):
        raise Unsupported(f"its op {quote(node.op)} depends on the bits of half-precision floats")
    return unwrapped(definition.build(operands, attrs).results)
