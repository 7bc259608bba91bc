"""Our types and attributes as the enums and option tables of LiteRT's schema."""

from collections.abc import Mapping
from typing import Any

from ai_edge_litert import schema_py_generated as generated

from tflower.dialects import tfl
from tflower.errors import Error
from tflower.ir import ElementType, types

__all__ = ["generated", "options_of", "tensor_type"]

_TENSOR_TYPES = {
    types.BOOL: "BOOL",
    types.F16: "FLOAT16",
    types.BF16: "BFLOAT16",
    types.F32: "FLOAT32",
    types.F64: "FLOAT64",
    types.I8: "INT8",
    types.I16: "INT16",
    types.I32: "INT32",
    types.I64: "INT64",
    types.U8: "UINT8",
    types.U16: "UINT16",
    types.U32: "UINT32",
    types.U64: "UINT64",
    types.C64: "COMPLEX64",
    types.C128: "COMPLEX128",
}
_ENUMS = {
    "padding": generated.Padding,
    "fused_activation_function": generated.ActivationFunctionType,
    "mode": generated.MirrorPadMode,
}


def tensor_type(element: ElementType) -> int:
    if element not in _TENSOR_TYPES:
        raise Error(f"the model has a tensor of type {element}, which is not supported")
    code: int = getattr(generated.TensorType, _TENSOR_TYPES[element])
    return code


def options_of(definition: tfl.BuiltinOp, attrs: Mapping[str, Any]) -> tuple[int, Any]:
    """The options table's number in its union, and the table as an object that packs itself."""
    table = f"{definition.options}Options"
    options = getattr(generated, f"{table}T")()
    for name, value in attrs.items():
        first, *rest = name.split("_")
        field = first + "".join(map(str.title, rest))
        assert hasattr(options, field), f"{table} has no field {field}"
        if isinstance(value, ElementType):
            value = tensor_type(value)
        elif isinstance(value, str):
            value = getattr(_ENUMS[name], value)
        setattr(options, field, value)
    return getattr(generated.BuiltinOptions, table), options
