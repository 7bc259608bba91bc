"""Building the flatbuffer's tables. The weights stay out: each buffer only marks its place."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import flatbuffers

from tflower.errors import Error, quote
from tflower.formats.tflite.schema import generated as schema
from tflower.formats.tflite.schema import options_of, tensor_type
from tflower.formats.tflite.subgraphs import Operator, Subgraph, Tensor
from tflower.ir import Dense
from tflower.ir.dense import SMALL

_SCHEMA_VERSION = 3


class Payload(NamedTuple):
    """A buffer's data, and the position of the offset that has yet to point at it."""

    data: Dense
    field: int


def build_tables(subgraphs: Sequence[Subgraph]) -> tuple[bytearray, list[Payload]]:
    return _Tables().build(subgraphs)


class _Tables:
    def __init__(self) -> None:
        self.builder = flatbuffers.Builder(1 << 16)
        self.buffers: dict[Hashable, tuple[int, Dense]] = {}
        self.codes: dict[tuple[str, int], int] = {}
        self.int_vectors: dict[tuple[int, ...], int] = {}
        self.options: dict[Hashable, tuple[int, int]] = {}

    def build(self, subgraphs: Sequence[Subgraph]) -> tuple[bytearray, list[Payload]]:
        builder = self.builder
        graphs = self._vector([self._subgraph(subgraph) for subgraph in subgraphs])
        signatures = self._vector(
            [
                self._signature(key, number, subgraph)
                for number, subgraph in enumerate(subgraphs)
                for key in subgraph.signatures
            ]
        )
        codes = self._vector([self._code(*code) for code in self.codes])
        tables, fields = self._buffer_tables()
        buffers = self._vector(tables)
        description = builder.CreateString("Converted by tflower")
        schema.ModelStart(builder)
        schema.ModelAddVersion(builder, _SCHEMA_VERSION)
        schema.ModelAddOperatorCodes(builder, codes)
        schema.ModelAddSubgraphs(builder, graphs)
        schema.ModelAddDescription(builder, description)
        schema.ModelAddBuffers(builder, buffers)
        schema.ModelAddSignatureDefs(builder, signatures)
        builder.Finish(schema.ModelEnd(builder), file_identifier=b"TFL3")
        head = bytearray(builder.Output())
        payloads = zip(self.buffers.values(), fields, strict=True)
        return head, [Payload(data, len(head) - field) for (_, data), field in payloads]

    def _buffer_tables(self) -> tuple[list[int], list[int]]:
        """The tables, the empty first one included, and each data field's distance from the end."""
        builder = self.builder
        placeholder = self._ints(())
        schema.BufferStart(builder)
        tables, fields = [schema.BufferEnd(builder)], []
        for _ in self.buffers:
            schema.BufferStart(builder)
            schema.BufferAddData(builder, placeholder)
            fields.append(builder.Offset())
            tables.append(schema.BufferEnd(builder))
        return tables, fields

    def _buffer_index(self, constant: Dense) -> int:
        if not constant.size:
            return 0
        # Small constants share a buffer even across shapes and types.
        key = constant.array().tobytes() if constant.size <= SMALL else constant
        return self.buffers.setdefault(key, (len(self.buffers) + 1, constant))[0]

    def _subgraph(self, subgraph: Subgraph) -> int:
        builder = self.builder
        tensors = self._vector([self._tensor(tensor) for tensor in subgraph.tensors])
        operators = self._vector([self._operator(operator) for operator in subgraph.operators])
        inputs, outputs = self._ints(tuple(subgraph.inputs)), self._ints(tuple(subgraph.outputs))
        name = builder.CreateString(subgraph.name)
        schema.SubGraphStart(builder)
        schema.SubGraphAddTensors(builder, tensors)
        schema.SubGraphAddInputs(builder, inputs)
        schema.SubGraphAddOutputs(builder, outputs)
        schema.SubGraphAddOperators(builder, operators)
        schema.SubGraphAddName(builder, name)
        return int(schema.SubGraphEnd(builder))

    def _tensor(self, tensor: Tensor) -> int:
        builder = self.builder
        element, sizes = tensor_type(tensor.type.element), tensor.type.shape or ()
        if any(size is not None and size >= 2**31 for size in sizes):
            raise Error(f"{quote(tensor.name)} has a size that LiteRT cannot hold")
        name = builder.CreateString(tensor.name)
        # LiteRT starts with 1 for a dynamic size, and finds the -1 in the shape signature.
        shape = self._ints(tuple([1 if size is None else size for size in sizes]))
        dynamic = None in sizes
        signature = dynamic and self._ints(tuple([-1 if size is None else size for size in sizes]))
        schema.TensorStart(builder)
        schema.TensorAddShape(builder, shape)
        schema.TensorAddName(builder, name)
        if tensor.constant is not None:
            schema.TensorAddBuffer(builder, self._buffer_index(tensor.constant))
        if dynamic:
            schema.TensorAddShapeSignature(builder, signature)
        schema.TensorAddType(builder, element)
        schema.TensorAddHasRank(builder, tensor.type.shape is not None)
        return int(schema.TensorEnd(builder))

    def _operator(self, operator: Operator) -> int:
        builder = self.builder
        code = self.codes.setdefault((operator.definition.code, operator.version), len(self.codes))
        inputs, outputs = self._ints(operator.inputs), self._ints(operator.outputs)
        options = self._options(operator) if operator.definition.options else None
        schema.OperatorStart(builder)
        schema.OperatorAddOpcodeIndex(builder, code)
        schema.OperatorAddInputs(builder, inputs)
        schema.OperatorAddOutputs(builder, outputs)
        if options:
            schema.OperatorAddBuiltinOptions(builder, options[1])
            schema.OperatorAddBuiltinOptionsType(builder, options[0])
        return int(schema.OperatorEnd(builder))

    def _options(self, operator: Operator) -> tuple[int, int]:
        key = operator.definition.options, frozenset(operator.attrs.items())
        if key not in self.options:
            number, options = options_of(operator.definition, operator.attrs)
            self.options[key] = number, options.Pack(self.builder)
        return self.options[key]

    def _code(self, name: str, version: int) -> int:
        code = schema.OperatorCodeT()
        code.builtinCode = getattr(schema.BuiltinOperator, name)
        # Older runtimes read a one-byte field.
        overflow = schema.BuiltinOperator.PLACEHOLDER_FOR_GREATER_OP_CODES
        code.deprecatedBuiltinCode = min(code.builtinCode, overflow)
        code.version = version
        return int(code.Pack(self.builder))

    def _signature(self, key: str, number: int, subgraph: Subgraph) -> int:
        signature = schema.SignatureDefT()
        signature.signatureKey = key
        signature.subgraphIndex = number
        signature.inputs = list(map(_tensor_map, subgraph.input_names, subgraph.inputs))
        signature.outputs = list(map(_tensor_map, subgraph.output_names, subgraph.outputs))
        return int(signature.Pack(self.builder))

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


def _tensor_map(name: str, index: int) -> Any:
    entry = schema.TensorMapT()
    entry.name, entry.tensorIndex = name, index
    return entry
