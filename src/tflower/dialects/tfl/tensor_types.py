"""The name of each element type in LiteRT's schema."""

from tflower.ir import types

TENSOR_TYPES = {
    types.BOOL: "BOOL",
    types.F8_E4M3: "FLOAT8_E4M3FN",
    types.F8_E5M2: "FLOAT8_E5M2",
    types.F16: "FLOAT16",
    types.BF16: "BFLOAT16",
    types.F32: "FLOAT32",
    types.F64: "FLOAT64",
    types.I2: "INT2",
    types.I4: "INT4",
    types.I8: "INT8",
    types.I16: "INT16",
    types.I32: "INT32",
    types.I64: "INT64",
    types.U4: "UINT4",
    types.U8: "UINT8",
    types.U16: "UINT16",
    types.U32: "UINT32",
    types.U64: "UINT64",
    types.C64: "COMPLEX64",
    types.C128: "COMPLEX128",
    types.STRING: "STRING",
    types.resource_type(None): "RESOURCE",
    types.VARIANT: "VARIANT",
}
