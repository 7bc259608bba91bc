"""Turning subgraphs into functions and regions.

Only the shapes of an entry's inputs, of constants and of variables are taken from the file. LiteRT
computes all others anew, so those in the file may be stale: we infer them too.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tflower.dialects import func
from tflower.errors import Error, quote
from tflower.formats.mapped import MappedFile
from tflower.formats.tflite import buffers, notes
from tflower.formats.tflite.body import Body, Code, details_of
from tflower.formats.tflite.flatbuffer import Flatbuffer, Place, Table, corrupt
from tflower.formats.tflite.records import SubgraphRecord, TensorRecord, item
from tflower.ir import (
    Dense,
    InvalidOp,
    Module,
    OpDef,
    Operation,
    Region,
    TensorType,
    Value,
    dense,
)
from tflower.ir.attributes import Dictionary
from tflower.ir.types import ABSENT, STRING, U8

_DEEPEST_NESTING = 32
_MOST_COPIES = 16
_FREE_COPIES = 30_000


class Importer:
    def __init__(
        self,
        file: MappedFile,
        flatbuffer: Flatbuffer,
        subgraphs: Sequence[SubgraphRecord],
        codes: Sequence[Code],
    ) -> None:
        self.file = file
        self.flatbuffer = flatbuffer
        self.subgraphs = subgraphs
        self.codes = codes
        self.module = Module()
        self.reached: set[int] = set()
        self.variable_ids: dict[tuple[int, int], int] = {}
        self._active: list[int] = []
        self._names: set[str] = set()
        self._callees: dict[tuple[int, tuple[TensorType, ...]], Operation] = {}
        self._buffers: dict[Place, Dense] = {}
        self._constants: dict[tuple[Place, TensorType], Dense] = {}
        # A subgraph is read for each op that uses it, so nested uses multiply.
        self._allowance = _FREE_COPIES + _MOST_COPIES * sum(map(_extent, subgraphs))

    def entry(self, index: int, attrs: Mapping[str, Any]) -> Operation:
        graph = self.subgraphs[index]
        types = [graph.tensor(tensor).type for tensor in graph.inputs]
        return self._function(index, types, sym_visibility="public", **attrs)

    def callee(self, index: int, operands: Sequence[Value] | None = None) -> Operation:
        """The function for a subgraph, whose inputs LiteRT resizes to `operands` if given."""
        if operands is None:
            graph = item(self.subgraphs, index, "subgraph")
            types = tuple(graph.tensor(tensor).type for tensor in graph.inputs)
        else:
            pairs = zip(self.inputs_of(index, operands), operands, strict=True)
            types = tuple(TensorType(t.type.element, value.type.shape) for t, value in pairs)
        if (index, types) not in self._callees:
            self._callees[index, types] = self._function(index, types)
        return self._callees[index, types]

    def inputs_of(self, index: int, operands: Sequence[Value]) -> list[TensorRecord]:
        graph = item(self.subgraphs, index, "subgraph")
        if len(operands) != len(graph.inputs) or any(v.element is ABSENT for v in operands):
            raise InvalidOp(f"does not give subgraph {index} its {len(graph.inputs)} inputs")
        return list(map(graph.tensor, graph.inputs))

    def fill(self, region: Region, index: int, inputs: Sequence[Value], end: OpDef) -> None:
        if index in self._active:
            raise Error(f"subgraph {index} calls itself")
        if len(self._active) == _DEEPEST_NESTING:
            raise Error(f"subgraphs are nested more than {_DEEPEST_NESTING} deep")
        self._allowance -= _extent(self.subgraphs[index])
        if self._allowance < 0:
            problem = f"would have over {_MOST_COPIES} times its ops, which is too large"
            raise Error(f"with each use of a subgraph written out, the model {problem}")
        self.reached.add(index)
        self._active.append(index)
        Body(self, index, region, inputs).read(end)
        self._active.pop()

    def subgraph_note(self, index: int, region: Region, is_entry: bool = False) -> Dictionary:
        graph = self.subgraphs[index]
        note: dict[str, Any] = {"index": index, "name": graph.name}
        pairs = zip(map(graph.tensor, graph.inputs), region.arguments, strict=False)
        inputs = tuple(details_of(tensor, value, named=not is_entry) for tensor, value in pairs)
        if any(inputs):
            note["inputs"] = inputs
        if graph.debug_index >= 0:
            note["debug_metadata_index"] = graph.debug_index
        return Dictionary(note)

    def constant(self, tensor: TensorRecord, shape: tuple[int, ...]) -> Dense:
        if min(shape, default=0) < 0:
            raise corrupt(f"the constant {quote(tensor.name)} has the shape {list(shape)}")
        if math.prod(filter(None, shape)) >= 1 << 48:
            raise corrupt(f"the constant {quote(tensor.name)} has sizes that are too large")
        if tensor.data is None:
            return buffers.decoded(dense((), U8), tensor.storage, shape)
        key = tensor.data, TensorType(tensor.storage, shape)
        if key not in self._constants:
            if tensor.storage is STRING:  # Unlike numbers, they do not stay in the file.
                self.flatbuffer.spend(tensor.data.size)
            raw = self._buffers.setdefault(tensor.data, buffers.bytes_at(self.file, tensor.data))
            self._constants[key] = buffers.decoded(raw, tensor.storage, shape)
        return self._constants[key]

    def places(self) -> dict[int, Place]:
        return {id(constant): place for (place, _), constant in self._constants.items()}

    def operator_labels(self) -> Iterator[Iterator[tuple[str, str]]]:
        def labels(graph: SubgraphRecord) -> Iterator[tuple[str, str]]:
            for operator in graph.operators:
                code, outputs = self.code_of(operator), operator.ints("outputs")
                yield code.builtin, graph.tensor(outputs[0]).name if outputs else ""

        return map(labels, self.subgraphs)

    def code_of(self, operator: Table) -> Code:
        return item(self.codes, operator.scalar("opcode_index", "I"), "operator code")

    def _function(self, index: int, types: Sequence[TensorType], **attrs: Any) -> Operation:
        name = self.subgraphs[index].name or (f"subgraph_{index}" if index else "main")
        while name in self._names:
            name = f"{name}_{len(self._names)}"
        self._names.add(name)
        body = Region(types)
        self.fill(body, index, body.arguments, func.return_)
        function = func.define(self.module, name, body, **attrs)
        function.extra = {notes.SUBGRAPH: self.subgraph_note(index, body, is_entry=bool(attrs))}
        return function


def _extent(graph: SubgraphRecord) -> int:
    return 1 + len(graph.operators) + len(graph.inputs) + len(graph.outputs)
