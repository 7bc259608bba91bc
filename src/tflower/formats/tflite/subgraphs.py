"""Flattening functions and their regions into the numbered tensors and subgraphs of the file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from tflower.dialects import func, tfl
from tflower.ir import Dense, Module, Operation, Region, TensorType, Value
from tflower.ir.types import ABSENT

_ABSENT_INDEX = -1


class Tensor(NamedTuple):
    name: str
    type: TensorType
    constant: Dense | None


class Operator(NamedTuple):
    definition: tfl.BuiltinOp
    version: int
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    attrs: dict[str, Any]


class Subgraph:
    def __init__(self, name: str, signatures: Sequence[str] = ()) -> None:
        self.name = name
        self.signatures = signatures
        self.tensors: list[Tensor] = []
        self.operators: list[Operator] = []
        self.inputs: list[int] = []
        self.outputs: list[int] = []
        self.input_names: Sequence[str] = ()
        self.output_names: Sequence[str] = ()


def flatten(module: Module) -> list[Subgraph]:
    """A subgraph for each entry function, in order, and then one for each region."""
    entries = func.entries(module)
    subgraphs = [Subgraph(f.attrs["sym_name"], f.attrs["signatures"]) for f in entries]
    for function, subgraph in zip(entries, list(subgraphs), strict=True):
        subgraph.input_names = function.attrs["input_names"]
        subgraph.output_names = function.attrs["output_names"]
        _Filler(subgraphs, subgraph).fill(function.regions[0])
    return subgraphs


class _Filler:
    def __init__(self, subgraphs: list[Subgraph], subgraph: Subgraph) -> None:
        self.subgraphs = subgraphs
        self.subgraph = subgraph
        self.indices: dict[Value, int] = {}
        self.given_names: dict[Value, str] = {}
        self.name_counts = Counter([*subgraph.input_names, *subgraph.output_names])

    def fill(self, region: Region, captured: Sequence[Value] = (), carried: bool = False) -> None:
        """`captured` values become further inputs, and further outputs too if `carried`."""
        subgraph = self.subgraph
        inputs = [*region.arguments, *captured]
        outputs = [*region.yielded, *(captured if carried else ())]
        self.given_names.update(zip(inputs, subgraph.input_names, strict=False))
        self.given_names.update(zip(outputs, subgraph.output_names, strict=False))
        subgraph.inputs = [self._tensor(value, "argument") for value in inputs]
        for op in region:
            if isinstance(op.definition, tfl.BuiltinOp):
                self._add_operator(op, op.definition)
        subgraph.outputs = [self._tensor(value, "result") for value in outputs]

    def _add_operator(self, op: Operation, definition: tfl.BuiltinOp) -> None:
        name = op.location.name or definition.short_name
        roles = definition.operand_names
        inputs = [
            self._tensor(operand, name, roles[min(index, len(roles) - 1)])
            for index, operand in enumerate(op.operands)
        ]
        outputs = [self._tensor(result, name) for result in op.results]
        attrs = op.attrs
        if op.regions:
            captured = _captured(op)
            inputs += [self._tensor(value, name) for value in captured]
            is_loop = definition is tfl.while_
            if is_loop:  # LiteRT's loops take no input that they do not also give back.
                outputs += [self._tensor(Value(v.element, v.shape), name) for v in captured]
            attrs = {}
            for field, region in zip(tfl.SUBGRAPH_FIELDS[definition], op.regions, strict=True):
                attrs[field] = len(self.subgraphs)
                self.subgraphs.append(Subgraph(f"{name}/{field.partition('_')[0]}"))
                carried = is_loop and region is op.regions[1]
                _Filler(self.subgraphs, self.subgraphs[-1]).fill(region, captured, carried)
        operator = Operator(
            definition, definition.version(op), tuple(inputs), tuple(outputs), attrs
        )
        self.subgraph.operators.append(operator)

    def _tensor(self, value: Value, name: str, role: str = "") -> int:
        if value.element is ABSENT:
            return _ABSENT_INDEX
        if value not in self.indices:
            label = self.given_names.get(value)
            if label is None:
                label = self._unique(f"{name}/{role}" if role else name)
            self.indices[value] = len(self.subgraph.tensors)
            self.subgraph.tensors.append(Tensor(label, value.type, value.constant))
        return self.indices[value]

    def _unique(self, name: str) -> str:
        candidate = name
        while self.name_counts[candidate]:
            candidate = f"{name}_{self.name_counts[name]}"
            self.name_counts[name] += 1
        self.name_counts[candidate] += 1
        return candidate


def _captured(op: Operation) -> list[Value]:
    """Constants are left out: each subgraph lists its own, and they share the buffer."""
    values = dict.fromkeys(value for region in op.regions for value in region.captures())
    return [value for value in values if value.constant is None and value.element is not ABSENT]
