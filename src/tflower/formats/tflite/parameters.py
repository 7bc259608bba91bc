"""The parts of a tensor's table that few tensors have, as objects that pack themselves."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tflower.errors import Error
from tflower.formats.tflite import notes
from tflower.formats.tflite.records import BLOCK_KINDS, INDEX_VECTORS
from tflower.formats.tflite.schema import generated as schema
from tflower.formats.tflite.schema import tensor_type
from tflower.ir import Array, Dense, ElementType, TensorType, dense
from tflower.ir.types import F32, I64, QuantizedType

_NO_VALUES = dense((), F32)


def quantization_of(element: ElementType, details: Mapping[str, Any]) -> Any:
    """None if the tensor has no such parameters."""
    fields: dict[str, Any] = {}
    for name, field, kind in (
        ("min", "min", F32),
        ("max", "max", F32),
        ("scale", "scale", F32),
        ("zero_point", "zeroPoint", I64),
    ):
        if name in details:
            fields[field] = _vector(details, name).astype(kind.dtype)
    if axis := notes.note(details, "quantized_dimension", int, 0):
        fields["quantizedDimension"] = axis
    if "custom_quantization" in details:
        custom = np.frombuffer(notes.note(details, "custom_quantization", bytes, b""), np.uint8)
        fields["detailsType"] = schema.QuantizationDetails.CustomQuantization
        fields["details"] = schema.CustomQuantizationT(custom)
    if isinstance(element, QuantizedType):
        fields |= _uniform(element)
    elif "blocks" in details:
        fields |= _blockwise(notes.section(details, "blocks"))
    elif element.is_opaque and element.name.startswith("!quant") and "scale" not in fields:
        raise Error(f"its type {element!s:.80} has no scale")
    return schema.QuantizationParametersT(**fields) if fields else None


def _vector(details: Mapping[str, Any], name: str) -> Array:
    constant = notes.note(details, name, Dense, _NO_VALUES)
    if not (constant.element.is_float or constant.element.is_integer):
        raise Error(f"its {name} must be numbers")
    return constant.array().ravel()


def _uniform(element: QuantizedType) -> dict[str, Any]:
    given = element.quantization
    if len(given.blocks) > 1 or any(size != 1 for _, size in given.blocks):
        raise Error("a type that is quantized by blocks is not supported")
    with np.errstate(over="ignore"):
        fields: dict[str, Any] = {"scale": np.array(given.scales, np.float32)}
    fields["zeroPoint"] = np.array(given.zero_points, np.int64)
    if given.blocks:
        fields["quantizedDimension"] = given.blocks[0][0]
    return fields


def _blockwise(blocks: Mapping[str, Any]) -> dict[str, Any]:
    name = next((name for name in BLOCK_KINDS if name in blocks), next(iter(BLOCK_KINDS)))
    numbers = [
        notes.note(blocks, field, int, 0) for field in ("scales", "zero_points", "block_size")
    ]
    return {
        "detailsType": getattr(schema.QuantizationDetails, BLOCK_KINDS[name]),
        "details": getattr(schema, f"{BLOCK_KINDS[name]}T")(
            *numbers, notes.listed(blocks, name, int) or None
        ),
    }


def sparsity_of(details: Mapping[str, Any]) -> Any:
    if "sparsity" not in details:
        return None
    given = notes.section(details, "sparsity")
    return schema.SparsityParametersT(
        notes.listed(given, "traversal_order", int),
        notes.listed(given, "block_map", int) or None,
        list(map(_dimension, notes.listed(given, "dim_metadata", Mapping))),
    )


def _dimension(given: Mapping[str, Any]) -> Any:
    if "segments" not in given:
        size = notes.note(given, "dense_size", int, 0)
        return schema.DimensionMetadataT(schema.DimensionType.DENSE, size)
    vectors = []
    for name in ("segments", "indices"):
        values = notes.note(given, name, Dense, _NO_VALUES)
        if values.element not in INDEX_VECTORS:
            raise Error(f"its sparse {name} must be of i32, ui16 or ui8")
        kind = INDEX_VECTORS[values.element]
        vector = getattr(schema, f"{kind}T")(values.array().ravel())
        vectors += [getattr(schema.SparseIndexVector, kind), vector]
    return schema.DimensionMetadataT(schema.DimensionType.SPARSE_CSR, 0, *vectors)


def variants_of(details: Mapping[str, Any]) -> list[Any]:
    return [
        schema.VariantSubTypeT(
            [-1 if size is None else size for size in shape or ()],
            tensor_type(element),
            shape is not None,
        )
        for element, shape in notes.listed(details, "variant_tensors", TensorType)
    ]
