"""The tensors and subgraphs of a file, as it describes them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tflower.errors import Error, quote
from tflower.formats.tflite.flatbuffer import Place, Table, corrupt, slots
from tflower.formats.tflite.schema import element_of, vaguely_quantized
from tflower.formats.tflite.schema import generated as schema
from tflower.ir import Array, ElementType, TensorType, dense
from tflower.ir.attributes import Dictionary
from tflower.ir.types import F32, I32, I64, U8, U16, Quantization, quantized_type
from tflower.kernels.checks import HIGHEST_RANK

SUBGRAPH = slots("tensors inputs outputs operators name debug_metadata_index")
_OPERATOR = slots(
    "opcode_index inputs outputs builtin_options_type builtin_options custom_options "
    "custom_options_format mutating_variable_inputs intermediates large_options_offset "
    "large_options_size options_2_type options_2 debug_metadata_index"
)
_TENSOR = slots(
    "shape type buffer name quantization is_variable sparsity shape_signature has_rank "
    "variant_tensors external_buffer"
)
_VARIANT = slots("shape type has_rank")
_QUANTIZATION = slots("min max scale zero_point details_type details quantized_dimension")
_BLOCKS = slots("scales zero_points block_size sizes")
_VECTOR = slots("values")
_SPARSITY = slots("traversal_order block_map dim_metadata")
_DIMENSION = slots("format dense_size segments_type segments indices_type indices")

INDEX_VECTORS = {I32: "Int32Vector", U16: "Uint16Vector", U8: "Uint8Vector"}
_INDEX_ELEMENTS = {getattr(schema.SparseIndexVector, n): e for e, n in INDEX_VECTORS.items()}
BLOCK_KINDS = {"block_shape": "BlockwiseQuantization", "dimensions": "MultiAxisQuantization"}
"""Each kind of blockwise quantization, by our name for its list of sizes."""
_BLOCK_LISTS = {getattr(schema.QuantizationDetails, kind): n for n, kind in BLOCK_KINDS.items()}

_T = TypeVar("_T")


def item(items: Sequence[_T], index: int, what: str) -> _T:
    if not 0 <= index < len(items):
        raise corrupt(f"it refers to {what} {index}, but has {len(items)}")
    return items[index]


class TensorRecord(NamedTuple):
    """`type` has the sizes that the file claims, and `shape` those that LiteRT starts with.

    `blocks` refers to the scales and zero points by their tensors' numbers.
    """

    name: str
    type: TensorType
    storage: ElementType
    shape: tuple[int, ...]
    data: Place | None
    is_variable: bool
    details: dict[str, Any]
    sparsity: Dictionary | None
    blocks: dict[str, Any] | None


class SubgraphRecord:
    def __init__(self, table: Table, buffers: Sequence[Place | None]) -> None:
        self.name = table.text("name")
        self.tensors = [_tensor(tensor, buffers) for tensor in table.tables("tensors", _TENSOR)]
        self.operators = table.tables("operators", _OPERATOR)
        self.inputs = table.ints("inputs")
        self.outputs = table.ints("outputs")
        self.debug_index: int = table.scalar("debug_metadata_index", "i", -1)
        for index in self.inputs + self.outputs:
            self.tensor(index)

    def tensor(self, index: int) -> TensorRecord:
        return item(self.tensors, index, "tensor")


def _tensor(table: Table, buffers: Sequence[Place | None]) -> TensorRecord:
    name, storage = table.text("name"), element_of(table.scalar("type", "b"))
    shape, signature = table.ints("shape"), table.ints("shape_signature")
    if len(shape) > HIGHEST_RANK or min(shape, default=0) < -1:
        raise corrupt(f"tensor {quote(name)} has the shape {list(shape[:HIGHEST_RANK])}")
    if table.scalar("external_buffer", "I"):
        raise Error(f"tensor {quote(name)} is kept in another file, which is not supported")
    sizes: tuple[int | None, ...] | None = None
    if shape or table.scalar("has_rank", "?"):
        claimed = signature if len(signature) == len(shape) else shape
        sizes = tuple(
            None if min(pair) < 0 else pair[0] for pair in zip(shape, claimed, strict=True)
        )
    number = table.scalar("buffer", "I")
    data = item(buffers, number, "buffer") if number else None
    details: dict[str, Any] = {}
    if variants := table.tables("variant_tensors", _VARIANT):
        details["variant_tensors"] = tuple(map(_variant, variants))
    element, blocks = storage, None
    if quantization := table.table("quantization", _QUANTIZATION):
        element, blocks = _quantized(quantization, storage, details)
    sparsity = table.table("sparsity", _SPARSITY)
    return TensorRecord(
        name,
        TensorType(element, sizes),
        storage,
        shape,
        data,
        table.scalar("is_variable", "?", False),
        details,
        _sparsity(sparsity) if sparsity else None,
        blocks,
    )


def _variant(table: Table) -> TensorType:
    shape = tuple(None if size < 0 else size for size in table.ints("shape")[:HIGHEST_RANK])
    is_ranked = shape or table.scalar("has_rank", "?")
    return TensorType(element_of(table.scalar("type", "b")), shape if is_ranked else None)


def _quantized(
    table: Table, storage: ElementType, details: dict[str, Any]
) -> tuple[ElementType, dict[str, Any] | None]:
    """The element type and the blocks. What neither holds is added to `details`."""
    for name in ("min", "max"):
        if (values := table.array(name, F32.dtype)).size:
            details[name] = dense(values)
    scales, zero_points = table.array("scale", F32.dtype), table.array("zero_point", I64.dtype)
    axis, kind = table.scalar("quantized_dimension", "i"), table.scalar("details_type", "B")
    if axis:
        details["quantized_dimension"] = axis
    if kind in _BLOCK_LISTS and (parts := table.table("details", _BLOCKS)):
        blocks = {name: parts.scalar(name, "i") for name in ("scales", "zero_points", "block_size")}
        return vaguely_quantized(storage), blocks | {_BLOCK_LISTS[kind]: parts.ints("sizes")}
    if kind == schema.QuantizationDetails.CustomQuantization:
        custom = table.table("details", _VECTOR)
        details["custom_quantization"] = custom.data("values") if custom else b""
    elif kind:
        raise Error(f"the model has quantization of the unknown kind {kind}")
    if not scales.size:
        return storage, None
    # Old converters gave scales to floats, and a scale of 0 to plain integers.
    is_quantized = storage.is_integer and (storage not in (I32, I64) or scales.any())
    if is_quantized and (element := uniform(storage, scales, zero_points, axis)):
        if scales.size > 1:
            details.pop("quantized_dimension", None)
        return element, None
    details |= {"scale": dense(scales), "zero_point": dense(zero_points)}
    return vaguely_quantized(storage) if is_quantized else storage, None


def uniform(
    storage: ElementType, scales: Array, zero_points: Array, axis: int
) -> ElementType | None:
    """None if such a type cannot hold the parameters."""
    if (
        scales.size != zero_points.size
        or axis < 0
        or (zero_points.astype(np.int32) != zero_points).any()
    ):
        return None
    if not np.isfinite(scales).all() or np.signbit(scales).any():
        return None
    blocks = ((axis, 1),) if scales.size > 1 else ()
    parameters = tuple(scales.tolist()), tuple(zero_points.tolist())
    return quantized_type(Quantization(storage, F32, *parameters, blocks))


def _sparsity(table: Table) -> Dictionary:
    dimensions = tuple(map(_dimension, table.tables("dim_metadata", _DIMENSION)))
    orders = {name: table.ints(name) for name in ("traversal_order", "block_map")}
    return Dictionary({**orders, "dim_metadata": dimensions})


def _dimension(table: Table) -> Dictionary:
    """A dense dimension has only its size."""
    if table.scalar("format", "b") == schema.DimensionType.DENSE:
        return Dictionary({"dense_size": table.scalar("dense_size", "i")})
    vectors = {}
    for name in ("segments", "indices"):
        element = _INDEX_ELEMENTS.get(table.scalar(f"{name}_type", "B"))
        vector = table.table(name, _VECTOR)
        if element is None or vector is None:
            raise corrupt(f"a sparse tensor lacks its {name}")
        vectors[name] = dense(vector.array("values", element.dtype))
    return Dictionary(vectors)
