"""Building the flatbuffer's tables. The weights stay out: each buffer only marks its place."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast

import flatbuffers

from tflower.dialects.tfl.custom import custom
from tflower.errors import Error, quote
from tflower.formats.tflite import metadata, notes, parameters
from tflower.formats.tflite.buffers import buffer_key, encoded
from tflower.formats.tflite.options import fields_of, pack_options, subgraph_attributes, union_of
from tflower.formats.tflite.schema import VERSION, storage_of, tensor_type
from tflower.formats.tflite.schema import generated as schema
from tflower.formats.tflite.subgraphs import Operator, Signature, Subgraph, Tensor, flatten
from tflower.ir import Array, Dense, InvalidOp, Module
from tflower.ir.attributes import OpaqueBytes

ALIGNMENT = 16
_UNPLACED = 1
_UNION_FIELDS = {
    "builtin_options": (schema.OperatorAddBuiltinOptions, schema.OperatorAddBuiltinOptionsType),
    "options_2": (schema.OperatorAddBuiltinOptions2, schema.OperatorAddBuiltinOptions2Type),
}
_QUANTIZATION_VECTORS = {
    "min": schema.QuantizationParametersAddMin,
    "max": schema.QuantizationParametersAddMax,
    "scale": schema.QuantizationParametersAddScale,
    "zeroPoint": schema.QuantizationParametersAddZeroPoint,
}


class Payload(NamedTuple):
    """A buffer's data, and the position of the offset that has yet to point at it."""

    data: Dense
    field: int


def build_tables(module: Module, outside: bool) -> tuple[bytearray, list[Payload]]:
    """With `outside`, each offset is to be one from the start of the file, in 64 bits."""
    return _Tables(module.attrs, outside).build(*flatten(module))


class _Tables:
    def __init__(self, attrs: Mapping[str, Any], outside: bool) -> None:
        self.attrs = attrs
        self.outside = outside
        self.builder = flatbuffers.Builder(1 << 16)
        # Bytes go among the tables, and constants after them.
        self.buffers: dict[Hashable, tuple[int, Dense | bytes]] = {}
        self.codes: dict[tuple[str, int, str], int] = {}
        self.int_vectors: dict[tuple[int, ...], int] = {}
        self.arrays: dict[Hashable, int] = {}
        self.quantizations: dict[Hashable, int] = {}
        self.options: dict[Hashable, int] = {}
        self.numbers: dict[Subgraph, int] = {}

    def build(
        self, subgraphs: Sequence[Subgraph], signatures: Sequence[Signature]
    ) -> tuple[bytearray, list[Payload]]:
        builder = self.builder
        self.numbers = {subgraph: number for number, subgraph in enumerate(subgraphs)}
        graphs = self._vector([self._subgraph(subgraph) for subgraph in subgraphs])
        signature_defs = self._vector([self._signature(signature) for signature in signatures])
        codes = self._vector([self._code(*code) for code in self.codes])
        named = self._metadata(subgraphs)
        unnamed = tuple(
            map(self._bytes_index, notes.listed(self.attrs, notes.UNNAMED_METADATA, bytes))
        )
        unnamed_vector = unnamed and self._ints(unnamed)
        tables, fields = self._buffer_tables()
        buffers = self._vector(tables)
        description = self._text(
            notes.note(self.attrs, notes.DESCRIPTION, str, "Converted by tflower")
        )
        schema.ModelStart(builder)
        schema.ModelAddVersion(builder, VERSION)
        schema.ModelAddOperatorCodes(builder, codes)
        schema.ModelAddSubgraphs(builder, graphs)
        schema.ModelAddDescription(builder, description)
        schema.ModelAddBuffers(builder, buffers)
        schema.ModelAddSignatureDefs(builder, signature_defs)
        if named:
            schema.ModelAddMetadata(builder, named)
        if unnamed:
            schema.ModelAddMetadataBuffer(builder, unnamed_vector)
        builder.Finish(schema.ModelEnd(builder), file_identifier=b"TFL3")
        head = bytearray(builder.Output())
        return head, [Payload(data, len(head) - field) for data, field in fields]

    def _metadata(self, subgraphs: Sequence[Subgraph]) -> int | None:
        def labels(graph: Subgraph) -> Iterator[tuple[str, str]]:
            for operator in graph.operators:
                name = graph.tensors[operator.outputs[0]].name if operator.outputs else ""
                yield operator.definition.code, name

        if notes.METADATA not in self.attrs and not self.outside:
            return None
        versions = [(code, version) for code, version, _ in self.codes]
        order = metadata.order_checksum(map(labels, subgraphs))
        entries = metadata.still_true(self.attrs, versions, order)
        if self.outside and metadata.BUFFER_LOCATION not in dict(entries):
            entries.append((metadata.BUFFER_LOCATION, b"outside flatbuffers"))
        tables = [
            schema.MetadataT(_utf8(name), self._bytes_index(data)).Pack(self.builder)
            for name, data in entries
        ]
        return self._vector(tables)

    def _buffer_tables(self) -> tuple[list[int], list[Payload]]:
        """The tables, the empty first one included, and each data field's distance from the end."""
        builder = self.builder
        placeholder = self._ints(())
        schema.BufferStart(builder)
        tables, fields = [schema.BufferEnd(builder)], []
        for _, data in self.buffers.values():
            vector = self._aligned(data) if isinstance(data, bytes) else placeholder
            schema.BufferStart(builder)
            if isinstance(data, Dense) and self.outside:
                schema.BufferAddSize(builder, byte_count(data))
                schema.BufferAddOffset(builder, _UNPLACED)
            else:
                schema.BufferAddData(builder, vector)
            if isinstance(data, Dense):
                fields.append(Payload(data, builder.Offset()))
            tables.append(schema.BufferEnd(builder))
        return tables, fields

    def _buffer_index(self, constant: Dense) -> int:
        if not constant.size:
            # An empty buffer makes a constant of it, which it was if it came from a file.
            return self._bytes_index(b"") if notes.SCHEMA_VERSION in self.attrs else 0
        key = buffer_key(constant)
        return self.buffers.setdefault(key, (len(self.buffers) + 1, constant))[0]

    def _bytes_index(self, data: bytes) -> int:
        return self.buffers.setdefault((data,), (len(self.buffers) + 1, data))[0]

    def _subgraph(self, subgraph: Subgraph) -> int:
        builder = self.builder
        tensors = self._vector([self._tensor(tensor) for tensor in subgraph.tensors])
        operators = self._vector([self._operator(operator) for operator in subgraph.operators])
        inputs, outputs = self._ints(tuple(subgraph.inputs)), self._ints(tuple(subgraph.outputs))
        name = self._text(subgraph.name)
        schema.SubGraphStart(builder)
        schema.SubGraphAddTensors(builder, tensors)
        schema.SubGraphAddInputs(builder, inputs)
        schema.SubGraphAddOutputs(builder, outputs)
        schema.SubGraphAddOperators(builder, operators)
        schema.SubGraphAddName(builder, name)
        schema.SubGraphAddDebugMetadataIndex(builder, _in_32_bits(subgraph.debug_index))
        return int(schema.SubGraphEnd(builder))

    def _tensor(self, tensor: Tensor) -> int:
        builder = self.builder
        element = tensor_type(tensor.type.element)
        starting, claimed = _shapes(tensor)
        if any(not -1 <= size < 2**31 for size in (*starting, *claimed)):
            raise Error(f"{quote(tensor.name)} has a size that LiteRT cannot hold")
        name = self._text(tensor.name)
        shape = self._ints(starting)
        dynamic = -1 in claimed
        signature = dynamic and self._ints(claimed)
        is_plain = not (tensor.details or tensor.type.element.is_opaque)
        parts = [] if is_plain else self._tensor_parts(tensor)
        schema.TensorStart(builder)
        schema.TensorAddShape(builder, shape)
        schema.TensorAddName(builder, name)
        if tensor.constant is not None:
            data = _data_of(tensor, tensor.constant, starting)
            schema.TensorAddBuffer(builder, self._buffer_index(data))
        if dynamic:
            schema.TensorAddShapeSignature(builder, signature)
        for add, part in parts:
            add(builder, part)
        schema.TensorAddType(builder, element)
        schema.TensorAddHasRank(builder, tensor.type.shape is not None or "shape" in tensor.details)
        return int(schema.TensorEnd(builder))

    def _tensor_parts(self, tensor: Tensor) -> list[tuple[Any, Any]]:
        """Further fields, each with the function that adds it."""
        builder, details = self.builder, tensor.details
        parts: list[tuple[Any, Any]] = []
        try:
            if quantization := parameters.quantization_of(tensor.type.element, details):
                parts.append((schema.TensorAddQuantization, self._quantization(quantization)))
            if sparsity := parameters.sparsity_of(details):
                parts.append((schema.TensorAddSparsity, sparsity.Pack(builder)))
            if variants := [variant.Pack(builder) for variant in parameters.variants_of(details)]:
                parts.append((schema.TensorAddVariantTensors, self._vector(variants)))
        except (Error, TypeError) as problem:  # The builder's error for a number out of range.
            raise Error(f"tensor {quote(tensor.name)}: {problem}") from None
        return [
            *parts,
            (schema.TensorAddIsVariable, notes.note(details, "is_variable", bool, False)),
        ]

    def _quantization(self, given: Any) -> int:
        """Equal tables and vectors are shared. Zero points would take twice the scales' room."""
        builder = self.builder
        if given.details is not None:
            return int(given.Pack(builder))
        vectors = [(add, getattr(given, field)) for field, add in _QUANTIZATION_VECTORS.items()]
        fields = tuple((add, self._array(array)) for add, array in vectors if array is not None)
        key = fields, given.quantizedDimension
        if key not in self.quantizations:
            schema.QuantizationParametersStart(builder)
            for add, vector in fields:
                add(builder, vector)
            schema.QuantizationParametersAddQuantizedDimension(builder, given.quantizedDimension)
            self.quantizations[key] = schema.QuantizationParametersEnd(builder)
        return self.quantizations[key]

    def _array(self, array: Array) -> int:
        key = array.dtype, array.tobytes()
        if key not in self.arrays:
            self.arrays[key] = self.builder.CreateNumpyVector(array)
        return self.arrays[key]

    def _operator(self, operator: Operator) -> int:
        builder, definition = self.builder, operator.definition
        key = definition.code, operator.version, operator.attrs.get("custom_code", "")
        code = self.codes.setdefault(key, len(self.codes))
        inputs, outputs = self._ints(operator.inputs), self._ints(operator.outputs)
        parts = self._operator_parts(operator)
        schema.OperatorStart(builder)
        schema.OperatorAddOpcodeIndex(builder, code)
        schema.OperatorAddInputs(builder, inputs)
        schema.OperatorAddOutputs(builder, outputs)
        for add, part in parts:
            add(builder, part)
        return int(schema.OperatorEnd(builder))

    def _operator_parts(self, operator: Operator) -> list[tuple[Any, Any]]:
        parts: list[tuple[Any, Any]] = []
        if operator.definition.options:
            union, number = union_of(operator.definition.options)
            parts += zip(_UNION_FIELDS[union], (self._options(operator), number), strict=True)
        if operator.definition is custom and (option := operator.attrs["custom_option"]):
            data = option.data if isinstance(option, OpaqueBytes) else option
            parts.append((schema.OperatorAddCustomOptions, self._aligned(data)))
        if operator.intermediates:
            parts.append((schema.OperatorAddIntermediates, self._ints(operator.intermediates)))
        if operator.extra:
            if mutating := bytes(notes.listed(operator.extra, notes.MUTATING_INPUTS, bool)):
                parts.append((schema.OperatorAddMutatingVariableInputs, self._aligned(mutating)))
            debug_index = _in_32_bits(notes.note(operator.extra, notes.DEBUG_INDEX, int, -1))
            parts.append((schema.OperatorAddDebugMetadataIndex, debug_index))
        return parts

    def _options(self, operator: Operator) -> int:
        definition = operator.definition
        attrs = {name: operator.attrs[name] for name in fields_of(definition)}
        for name in subgraph_attributes(definition):
            attrs[name] = self._numbered(attrs[name])
        key = definition.options, frozenset(attrs.items())
        if key not in self.options:
            try:
                self.options[key] = pack_options(self.builder, definition, attrs)
            except InvalidOp as problem:
                raise problem.at(operator.location) from None
        return self.options[key]

    def _numbered(self, graphs: Subgraph | tuple[Subgraph, ...]) -> int | tuple[int, ...]:
        if isinstance(graphs, Subgraph):
            return self.numbers[graphs]
        return tuple(self.numbers[graph] for graph in graphs)

    def _code(self, name: str, version: int, custom_code: str) -> int:
        code = schema.OperatorCodeT()
        code.builtinCode = getattr(schema.BuiltinOperator, name)
        # Older runtimes read a one-byte field.
        overflow = schema.BuiltinOperator.PLACEHOLDER_FOR_GREATER_OP_CODES
        code.deprecatedBuiltinCode = min(code.builtinCode, overflow)
        code.version = _in_32_bits(version)
        code.customCode = _utf8(custom_code) if name == custom.code else None
        return int(code.Pack(self.builder))

    def _signature(self, signature: Signature) -> int:
        table = schema.SignatureDefT()
        table.signatureKey = _utf8(signature.key)
        table.subgraphIndex = self.numbers[signature.subgraph]
        table.inputs = [schema.TensorMapT(_utf8(name), n) for name, n in signature.inputs]
        table.outputs = [schema.TensorMapT(_utf8(name), n) for name, n in signature.outputs]
        return int(table.Pack(self.builder))

    def _text(self, text: str) -> int:
        return int(self.builder.CreateString(_utf8(text)))

    def _aligned(self, data: bytes) -> int:
        self.builder.Prep(ALIGNMENT, len(data))
        return int(self.builder.CreateByteVector(data))

    def _ints(self, values: tuple[int, ...]) -> int:
        if values not in self.int_vectors:
            self.builder.StartVector(4, len(values), 4)
            for value in reversed(values):
                self.builder.PrependInt32(value)
            self.int_vectors[values] = self.builder.EndVector()
        return self.int_vectors[values]

    def _vector(self, tables: list[int]) -> int:
        self.builder.StartVector(4, len(tables), 4)
        for table in reversed(tables):
            self.builder.PrependUOffsetTRelative(table)
        return int(self.builder.EndVector())


def byte_count(data: Dense) -> int:
    return data.size * data.element.dtype.itemsize


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _in_32_bits(number: int) -> int:
    if not -1 <= number < 2**31:
        raise Error(f"{number} is too large for a version or an index")
    return number


def _data_of(tensor: Tensor, constant: Dense, shape: tuple[int, ...]) -> Dense:
    if constant.size != math.prod(shape) and "sparsity" not in tensor.details:
        raise Error(f"{quote(tensor.name)} has {constant.size} values, but the type {tensor.type}")
    if constant.size >= 2**31:  # The kernels count them in 32 bits.
        raise Error(f"{quote(tensor.name)} has {constant.size:,} values, too many for LiteRT")
    return encoded(constant, storage_of(tensor.type.element))


def _shapes(tensor: Tensor) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The shape that LiteRT starts with, and the signature, which has -1 for a dynamic size.

    A dynamic size starts as 1, unless the tensor came from a file that said otherwise.
    """
    sizes, details = tensor.type.shape, tensor.details
    if sizes is not None and None not in sizes:
        return cast(tuple[int, ...], sizes), ()
    starting, claimed = (notes.listed(details, n, int) for n in ("shape", "shape_signature"))
    if sizes is None:
        return starting, claimed

    def filled(given: tuple[int, ...], default: int) -> tuple[int, ...]:
        others = given if len(given) == len(sizes) else (default,) * len(sizes)
        return tuple([other if n is None else n for n, other in zip(sizes, others, strict=True)])

    return filled(starting, 1), filled(claimed, -1)
