"""Our element types and ops as the enums of LiteRT's schema."""

import re
from functools import cache

from ai_edge_litert import schema_py_generated as generated

from tflower.dialects import tfl
from tflower.dialects.tfl.tensor_types import TENSOR_TYPES
from tflower.errors import Error
from tflower.ir import ElementType, types

__all__ = [
    "ABSENT_INDEX",
    "VERSION",
    "builtins_by_code",
    "element_of",
    "generated",
    "names_of",
    "storage_of",
    "tensor_type",
    "vaguely_quantized",
]

VERSION = 3
ABSENT_INDEX = -1
"""Stands for an optional input that an operator is not given."""

_ELEMENTS = {name: element for element, name in TENSOR_TYPES.items()}
_VAGUE = re.compile(r"!quant\.any<([iu])([0-9]+):f32>")


@cache
def names_of(enum: type) -> dict[int, str]:
    return {number: name for name, number in vars(enum).items() if not name.startswith("_")}


def element_of(code: int) -> ElementType:
    name = names_of(generated.TensorType).get(code)
    if name not in _ELEMENTS:
        raise Error(f"the model has a tensor of the unknown type {code}")
    return _ELEMENTS[name]


def vaguely_quantized(storage: ElementType) -> ElementType:
    """The type of quantized elements whose parameters `!quant.uniform` cannot hold."""
    return types.foreign_type(f"!quant.any<{storage.name.replace('ui', 'u')}:f32>")


def storage_of(element: ElementType) -> ElementType:
    if isinstance(element, types.QuantizedType):
        return element.quantization.storage
    if isinstance(element, types.ResourceType):
        return types.resource_type(None)
    if element.is_opaque and (vague := _VAGUE.fullmatch(element.name)):
        return types.BY_NAME.get(vague[1].replace("u", "ui") + vague[2], element)
    return types.VARIANT if element.name.startswith(f"{types.VARIANT}<") else element


def tensor_type(element: ElementType) -> int:
    name = TENSOR_TYPES.get(element) or TENSOR_TYPES.get(storage_of(element))
    if name is None:
        raise Error(f"the model has a tensor of type {element!s:.80}, which is not supported")
    code: int = getattr(generated.TensorType, name)
    return code


@cache
def builtins_by_code() -> dict[str, list[tfl.BuiltinOp]]:
    """Ops that share a code differ in their `kernel_type`."""
    found: dict[str, list[tfl.BuiltinOp]] = {}
    for definition in tfl.DIALECT.ops.values():
        if isinstance(definition, tfl.BuiltinOp):
            found.setdefault(definition.code, []).append(definition)
    return found
