"""Flattening functions and their regions into the numbered tensors and subgraphs of the file."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from tflower.dialects import func, tfl
from tflower.dialects.tfl import quantization, recurrent, state
from tflower.errors import Error, quote
from tflower.formats.tflite import notes
from tflower.formats.tflite.options import subgraph_attributes
from tflower.formats.tflite.schema import ABSENT_INDEX
from tflower.ir import Dense, InvalidOp, Location, Module, Operation, Region, TensorType, Value
from tflower.ir.attributes import Dictionary
from tflower.ir.types import ABSENT, I8, QuantizedType
from tflower.kernels.checks import require

_NOTHING: Mapping[Any, Any] = MappingProxyType({})
_HELD = {
    quantization.pseudo_blockwise_qconst,
    quantization.pseudo_sparse_const,
    quantization.pseudo_sparse_qconst,
}
"""The constants whose elements rules cannot see."""
_NO_OPERATOR = {*_HELD, tfl.no_value, state.variable}
_COUNT_THEIR_INPUTS = {"CONV_2D", "DEPTHWISE_CONV_2D", "LSH_PROJECTION"}
"""These take any last input that is listed for one that is there."""


class Tensor(NamedTuple):
    name: str
    type: TensorType
    constant: Dense | None = None
    details: Mapping[str, Any] = _NOTHING


class Operator(NamedTuple):
    """`attrs` has subgraphs in place of regions and functions."""

    definition: tfl.BuiltinOp
    version: int
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    intermediates: tuple[int, ...]
    attrs: dict[str, Any]
    extra: Mapping[str, Any]
    location: Location


class Signature(NamedTuple):
    key: str
    subgraph: Subgraph
    inputs: list[tuple[str, int]]
    outputs: list[tuple[str, int]]


class Subgraph:
    """`origin` is its number in the file that it was read from."""

    def __init__(self, name: str, note: Mapping[str, Any]) -> None:
        self.name = notes.note(note, "name", str, name)
        self.origin = notes.note(note, "index", int, -1)
        self.debug_index = notes.note(note, "debug_metadata_index", int, -1)
        self.input_details = notes.listed(note, "inputs", Mapping)
        self.tensors: list[Tensor] = []
        self.operators: list[Operator] = []
        self.inputs: list[int] = []
        self.outputs: list[int] = []

    def does_as(self, other: Subgraph) -> bool:
        def contents(graph: Subgraph) -> Any:
            tensors = [tensor._replace(name="") for tensor in graph.tensors]
            operators = [operator[:-1] for operator in graph.operators]
            return graph.inputs, graph.outputs, operators, tensors

        return bool(contents(self) == contents(other))

    def reverse_results(self) -> None:
        """The tensors that operators give change numbers, the first with the last."""
        results = [tensor for operator in self.operators for tensor in operator.outputs]
        swaps = dict(zip(results, reversed(results), strict=True))

        def swapped(tensors: Sequence[int]) -> tuple[int, ...]:
            return tuple(map(swaps.get, tensors, tensors))

        self.tensors = [self.tensors[tensor] for tensor in swapped(range(len(self.tensors)))]
        self.outputs = list(swapped(self.outputs))
        self.operators = [
            op._replace(inputs=swapped(op.inputs), outputs=swapped(op.outputs))
            for op in self.operators
        ]


def flatten(module: Module) -> tuple[list[Subgraph], list[Signature]]:
    return _Flattener(module).run()


class _Flattener:
    """Subgraphs keep the order of their file. Otherwise the entries come first."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.is_from_file = notes.SCHEMA_VERSION in module.attrs
        self.subgraphs: list[Subgraph] = []
        self.of_functions: dict[Operation, Subgraph] = {}
        self.unfilled: list[Operation] = []
        self.by_origin: dict[int, Subgraph] = {}

    def run(self) -> tuple[list[Subgraph], list[Signature]]:
        for op in self.module.body:
            if op.definition.name != func.func.name:
                raise op.location.error("only functions can be written to a .tflite file")
        entries = func.entries(self.module)
        if not entries:
            raise Error("there is no public function to write")
        if not (self.is_from_file or any(entry.attrs["signatures"] for entry in entries)):
            entries.sort(key=lambda entry: entry.attrs["sym_name"] != "main")
        graphs = list(map(self.of_function, entries))
        for function in self.unfilled:  # It grows meanwhile.
            names = _tensor_names(function, "input"), _tensor_names(function, "output")
            _Filler(self, self.of_functions[function], *names).fill(function.regions[0])
            if notes.note(function.extra, notes.REVERSED, bool, False):
                self.of_functions[function].reverse_results()
        signatures = [s for entry in entries for s in self._signatures(entry, entry is entries[0])]
        order = {
            k: n for n, k in enumerate(notes.listed(self.module.attrs, notes.SIGNATURE_ORDER, str))
        }
        signatures.sort(key=lambda signature: order.get(signature.key, math.inf))
        self._check_variables()
        self.subgraphs.sort(key=lambda graph: (graph is not graphs[0], self._rank(graph)))
        return self.subgraphs, signatures

    def of_function(self, function: Operation) -> Subgraph:
        if function not in self.of_functions:
            require(function.definition is func.func, "refers to a function that has no body")
            graph = Subgraph(
                function.attrs["sym_name"], notes.section(function.extra, notes.SUBGRAPH)
            )
            self.of_functions[function] = graph
            self.by_origin.setdefault(graph.origin, graph)
            self.subgraphs.append(graph)
            self.unfilled.append(function)
        return self.of_functions[function]

    def shared(self, graph: Subgraph, place: int, sibling: Subgraph | None) -> Subgraph:
        """Regions that came from one subgraph become one again, unless they have come to differ."""
        first = self.by_origin.setdefault(graph.origin, graph)
        if graph.origin < 0 or first in (graph, sibling) or not first.does_as(graph):
            return graph
        del self.subgraphs[place]
        return first

    def _rank(self, graph: Subgraph) -> float:
        is_first = graph.origin >= 0 and self.by_origin[graph.origin] is graph
        return graph.origin if is_first else math.inf

    def _signatures(self, entry: Operation, is_first: bool) -> list[Signature]:
        """Only the first subgraph can be run without one, so text's other functions get one."""
        keys, graph = entry.attrs["signatures"], self.of_functions[entry]
        if not (keys or is_first or self.is_from_file):
            keys = [entry.attrs["sym_name"]]
        maps = notes.section(entry.extra, notes.SIGNATURE_MAPS)
        signatures = []
        for key in keys:
            roles = []
            for role, tensors in (("input", graph.inputs), ("output", graph.outputs)):
                names = entry.attrs[f"{role}_names"] or [graph.tensors[n].name for n in tensors]
                usual = {f"{role}s": tuple(zip(names, range(len(names)), strict=True))}
                pairs = notes.listed({**usual, **notes.section(maps, key)}, f"{role}s", tuple)
                if not all(_is_named_place(pair, len(tensors)) for pair in pairs):
                    raise Error(f"the signature {quote(key)} names an {role} that is not there")
                roles.append([(name, tensors[position]) for name, position in pairs])
            signatures.append(Signature(key, graph, *roles))
        return signatures

    def _check_variables(self) -> None:
        tensors = (tensor for graph in self.subgraphs for tensor in graph.tensors)
        ids = Counter(tensor.details["id"] for tensor in tensors if "id" in tensor.details)
        if any(count > 1 for count in ids.values()):
            raise Error("a variable tensor is used in several subgraphs, which cannot share it")


def _is_named_place(pair: tuple[Any, ...], count: int) -> bool:
    return (
        len(pair) == 2
        and isinstance(pair[0], str)
        and isinstance(pair[1], int)
        and 0 <= pair[1] < count
    )


def _tensor_names(function: Operation, role: str) -> Sequence[str]:
    """Upstream's text lists them in `tf.entry_function`."""
    upstream = notes.note(notes.section(function.extra, "tf.entry_function"), f"{role}s", str, "")
    names: Sequence[str] = function.attrs[f"{role}_tensors"] or function.attrs[f"{role}_names"]
    return names or list(filter(None, upstream.split(",")))


class _Filler:
    def __init__(
        self,
        flattener: _Flattener,
        subgraph: Subgraph,
        input_names: Sequence[str] = (),
        output_names: Sequence[str] = (),
    ) -> None:
        self.flattener = flattener
        self.subgraph = subgraph
        self.input_names = input_names
        self.output_names = output_names
        self.indices: dict[Value, int] = {}
        self.variables: dict[int, int] = {}
        self.given_names: dict[Value, str] = {}
        self.details: dict[Value, Mapping[str, Any]] = {}
        self.name_counts = Counter([*input_names, *output_names])

    def fill(
        self, region: Region, captured: Mapping[Value, Tensor] = _NOTHING, carried: bool = False
    ) -> None:
        """`captured` values become further inputs, and further outputs too if `carried`."""
        subgraph = self.subgraph
        inputs = [*region.arguments, *captured]
        outputs = [*region.yielded, *(captured if carried else ())]
        if any(value.element is ABSENT for value in inputs + outputs):
            raise Error(f"{quote(subgraph.name)} takes or gives a value that is no tensor")
        self.given_names.update(zip(inputs, self.input_names, strict=False))
        self.given_names.update(zip(outputs, self.output_names, strict=False))
        if len(subgraph.input_details) == len(region.arguments):
            self.details.update(zip(region.arguments, subgraph.input_details, strict=True))
        for value, tensor in captured.items():
            kept = tensor.details.keys() - {"id", "is_variable"}
            self.details[value] = {name: tensor.details[name] for name in kept}
        subgraph.inputs = [self._new_tensor(value, "argument") for value in inputs]
        for op in region:
            definition = op.definition
            try:
                if isinstance(definition, tfl.BuiltinOp):
                    self._add_operator(op, definition)
                elif not (definition.semantics.is_constant or definition.semantics.is_terminator):
                    require(definition in _NO_OPERATOR, f"LiteRT has no op for {definition.name}")
            except InvalidOp as problem:
                raise problem.at(op.location) from None
        subgraph.outputs = [self._tensor(value, "result") for value in outputs]
        for index in subgraph.outputs:  # LiteRT's Python cannot return an empty constant.
            if 0 in (subgraph.tensors[index].type.shape or ()):
                subgraph.tensors[index] = subgraph.tensors[index]._replace(constant=None)

    def _add_operator(self, op: Operation, definition: tfl.BuiltinOp) -> None:
        name = op.location.name or definition.short_name
        roles = definition.operand_names
        inputs = [
            self._state(operand, name, roles[index])
            if index in definition.stateful_operands
            else self._tensor(operand, name, roles[min(index, len(roles) - 1)])
            for index, operand in enumerate(op.operands)
        ]
        fewest = notes.note(op.extra, notes.INPUT_COUNT, int, len(inputs))
        fewest = 0 if definition.code in _COUNT_THEIR_INPUTS else max(fewest, 0)
        while len(inputs) > fewest and inputs[-1] == ABSENT_INDEX:
            inputs.pop()
        details = notes.listed(op.extra, notes.TENSORS, Mapping)
        self.details.update(zip(op.results, details, strict=False))
        outputs = [self._new_tensor(result, name) for result in op.results]
        if definition is state.read_variable:
            self._leave_shape_to_kernel(outputs[0])
        elif definition is tfl.select_v2:
            self._start_without_elements(outputs[0])
        attrs = self._with_subgraphs(op, definition)
        if op.regions:
            captured = {value: self._tensor(value, name) for value in _captured(op)}
            inputs += captured.values()
            if definition is tfl.while_:  # LiteRT's loops take no input that they do not give back.
                outputs += [self._new_tensor(Value(v.element, v.shape), name) for v in captured]
            attrs = self._outline(op, definition, name, captured)
        self.subgraph.operators.append(
            Operator(
                definition,
                definition.version(op),
                tuple(inputs),
                tuple(outputs),
                self._intermediates(op, name, details[len(op.results) :]),
                attrs,
                op.extra,
                op.location,
            )
        )

    def _leave_shape_to_kernel(self, index: int) -> None:
        """READ_VARIABLE resizes its result only if the file gives that no dimensions."""
        tensor = self.subgraph.tensors[index]
        if None in (tensor.type.shape or ()) and "shape" not in tensor.details:
            unranked = TensorType(tensor.type.element, None)
            self.subgraph.tensors[index] = tensor._replace(type=unranked)

    def _start_without_elements(self, index: int) -> None:
        """SELECT_V2 leaves its result's shape as it is if that and each input have one element."""
        tensor = self.subgraph.tensors[index]
        if tensor.type.shape is None and not tensor.details.get("shape"):
            details = {**tensor.details, "shape": (0,)}
            self.subgraph.tensors[index] = tensor._replace(details=details)

    def _with_subgraphs(self, op: Operation, definition: tfl.BuiltinOp) -> dict[str, Any]:
        def subgraph(name: Any) -> Subgraph:
            require(isinstance(name, str), "must name its functions")
            return self.flattener.of_function(func.lookup(op, name))

        attrs = op.attrs
        for name in subgraph_attributes(definition):
            if name in attrs:
                given = attrs[name]
                found = tuple(map(subgraph, given)) if isinstance(given, tuple) else subgraph(given)
                attrs = attrs | {name: found}
        return attrs

    def _outline(
        self, op: Operation, definition: tfl.BuiltinOp, name: str, captured: Mapping[Value, int]
    ) -> dict[str, Any]:
        flattener, attrs, sibling = self.flattener, {}, None
        tensors = {value: self.subgraph.tensors[index] for value, index in captured.items()}
        given = notes.listed(op.extra, notes.SUBGRAPHS, Mapping)
        for number, field in enumerate(tfl.SUBGRAPH_FIELDS[definition]):
            note = given[number] if number < len(given) else _NOTHING
            graph, place = (
                Subgraph(f"{name}/{field.partition('_')[0]}", note),
                len(flattener.subgraphs),
            )
            flattener.subgraphs.append(graph)
            carried = definition is tfl.while_ and number == 1
            _Filler(flattener, graph).fill(op.regions[number], tensors, carried)
            attrs[field] = sibling = flattener.shared(graph, place, sibling)
        return attrs

    def _intermediates(
        self, op: Operation, name: str, details: Sequence[Mapping[str, Any]]
    ) -> tuple[int, ...]:
        types = notes.listed(op.extra, notes.INTERMEDIATES, TensorType)
        if recurrent.INTERMEDIATES[0] in op.attrs:
            named = (op.attrs[attribute] for attribute in recurrent.INTERMEDIATES)
            types += tuple(tensor for tensor in named if tensor != recurrent.NO_TENSOR)
        if not types:
            return ()
        values = list(map(Value.of_type, types))
        self.details.update(zip(values, details, strict=False))
        return tuple(self._new_tensor(value, f"{name}/intermediate") for value in values)

    def _state(self, value: Value, name: str, role: str) -> int:
        """Upstream's text gives a constant for a variable, of the value that it is reset to."""
        if value.constant is not None:
            element, reset = value.element, 0
            if isinstance(element, QuantizedType) and element.quantization.storage is I8:
                reset = element.quantization.zero_points[0]
            require((value.constant.array() == reset).all(), f"its {role} must start as zeros")
            index = self._new_tensor(Value(element, value.shape), f"{name}/{role}")
        else:
            index = self._tensor(value, name, role)
        tensor = self.subgraph.tensors[index]
        self.subgraph.tensors[index] = tensor._replace(
            details={**tensor.details, "is_variable": True}
        )
        return index

    def _tensor(self, value: Value, user: str, role: str = "") -> int:
        """Constants and variables get their tensors when they are first used."""
        if value.element is ABSENT:
            return ABSENT_INDEX
        if value in self.indices:
            return self.indices[value]
        op = value.op
        assert op
        details = dict(*notes.listed(op.extra, notes.TENSORS, Mapping)[:1])
        self.details[value] = details
        name = op.location.name
        # A DEQUANTIZE of weights has no name of its own to lend them.
        keeps_name = self.flattener.is_from_file or user == quantization.dequantize.short_name
        if not (keeps_name and name and name != user):
            name = f"{user}/{role}" if role else user
        if op.definition is state.variable:
            details |= {"id": op.attrs["id"], "is_variable": True}
            if op.attrs["id"] not in self.variables:
                self.variables[op.attrs["id"]] = self._new_tensor(value, name)
            return self.variables[op.attrs["id"]]
        if "s_param" in op.attrs:
            details["sparsity"] = op.attrs["s_param"]
        if "blocks" in op.attrs:
            details["blocks"] = self._blocks(notes.section(op.attrs, "blocks"), name)
        return self._new_tensor(value, name, op.attrs.get("compressed_data") or op.attrs["value"])

    def _blocks(self, blocks: Mapping[str, Any], name: str) -> Dictionary:
        """With tensors for the scales and the zero points."""
        indices = {}
        for role in ("scales", "zero_points"):
            if isinstance(part := blocks.get(role), Dense):
                value = Value(part.element, part.shape)
                indices[role] = self._new_tensor(value, f"{name}/{role}", part)
        require("scales" in indices, "has an operand whose blocks have no scales")
        return Dictionary({**blocks, "zero_points": ABSENT_INDEX, **indices})

    def _new_tensor(self, value: Value, name: str, constant: Dense | None = None) -> int:
        details = self.details.get(value, _NOTHING)
        label = self.given_names.get(value)
        if label is None:
            label = self._unique(notes.note(details, "name", str, "") or name)
        self.indices[value] = len(self.subgraph.tensors)
        self.subgraph.tensors.append(Tensor(label, value.type, constant, details))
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

    def is_input(value: Value) -> bool:
        if value.op and (value.constant is not None or value.op.definition in _HELD):
            return op.definition is tfl.if_ and notes.PASSED_IN in value.op.extra
        return value.element is not ABSENT

    values = dict.fromkeys(value for region in op.regions for value in region.captures())
    return list(filter(is_input, values))
