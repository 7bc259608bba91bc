"""Building a module from a GraphDef: its entry functions, and the functions that they call."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from tflower.dialects import func
from tflower.errors import Error, quote
from tflower.formats.mapped import MappedFile
from tflower.formats.tensorflow.body import Body
from tflower.formats.tensorflow.custom import CustomOps, as_it_is_meant
from tflower.formats.tensorflow.loose_writes import loose_writes
from tflower.formats.tensorflow.nodes import PLACEHOLDER_OPS, Port, by_name, parse_port
from tflower.formats.tensorflow.protos import Message
from tflower.formats.tensorflow.tables import Loading, Tables, with_plain_tables
from tflower.formats.tensorflow.tensors import element_type, partial_shape
from tflower.ir import Dense, InvalidOp, Location, Module, Operation, Region, TensorType, Value
from tflower.ir.types import UNTYPED, Kind

DEEPEST_CALL = 64
_MOST_INSTANCES = 4096
"""Of one function. Calls that multiply, each with types of its own, get here early."""

# Before this version, a placeholder with an empty shape could have any shape.
_FIRST_VERSION_WITH_SCALAR_PLACEHOLDERS = 22

VariableSource = Callable[[Message], tuple[str, Dense]]
"""Gives a variable node's unique name and its value."""


class Importer:
    """Builds one module from a GraphDef. A function is imported once for each list of types."""

    def __init__(
        self,
        graph: Message,
        nodes: Mapping[str, Message],
        file: MappedFile,
        variable: VariableSource,
        custom_ops: CustomOps | None = None,
        loading: Loading | None = None,
    ) -> None:
        self.module = Module()
        self.graph = graph
        self.library = {f.signature.name: as_it_is_meant(f) for f in graph.library.function}
        self.nodes = with_plain_tables(nodes, self.library)
        self.custom_ops = custom_ops
        self.file = file
        self.tables = Tables(self.nodes, self.library, file.path, loading or Loading())
        self.variable = variable
        self._variables: dict[str, dict[str, Any]] = {}
        self.nodes_imported = 0
        self._imported: dict[tuple[str, tuple[TensorType, ...], bool], Operation] = {}
        self._instances: Counter[str] = Counter()
        self._calling: list[str] = []

    def add_entry(
        self,
        key: str,
        inputs: Mapping[str, tuple[Port, TensorType]],
        outputs: Mapping[str, Port],
        targets: Sequence[str] = (),
    ) -> None:
        """`targets` are nodes to run for their effects."""
        region = Region(tensor for _, tensor in inputs.values())
        feeds = dict(zip((port for port, _ in inputs.values()), region.arguments, strict=True))
        if len(feeds) < len(inputs):
            raise Error(f"two inputs of {quote(key)} are the same tensor")
        ports = list(outputs.values())
        body = Body(self, self.nodes, region, feeds)
        fillers = self.tables.fillers_for([*ports, *map(Port, targets)])
        results = body.results(ports, targets, first=fillers)
        region.add(func.return_.build(results, location=Location(key)))
        names = {"input_names": tuple(inputs), "output_names": tuple(outputs)}
        func.define(self.module, key, region, signatures=(key,), **names)

    def placeholder_type(self, node: Message) -> TensorType:
        try:
            shape = partial_shape(node.attr["shape"].shape) if "shape" in node.attr else None
            if (
                shape == ()
                and 0 < self.graph.versions.producer < _FIRST_VERSION_WITH_SCALAR_PLACEHOLDERS
            ):
                shape = None
            return TensorType(element_type(node.attr["dtype"].type), shape)
        except InvalidOp as problem:
            raise problem.at(Location(node.name, node.op)) from None

    def variable_attributes(self, node: Message) -> dict[str, Any]:
        """Those of its handle. Each signature asks for them again."""
        if node.name not in self._variables:
            name, value = self.variable(node)
            attrs: dict[str, Any] = {"shared_name": name, "initial_value": value}
            shape = partial_shape(node.attr["shape"].shape) if "shape" in node.attr else value.shape
            if shape != value.shape:
                attrs["shape"] = TensorType(UNTYPED, shape)
            self._variables[node.name] = attrs
        return self._variables[node.name]

    def inferred_values(self, ports: Sequence[Port]) -> list[Value]:
        """What is known of tensors when every placeholder is fed. Adds no entry function."""
        body = self._whole_graph
        if body.nesting:  # It knows only of what was asked for.
            body = self.with_every_input()
        return body.results(ports)

    @cached_property
    def _whole_graph(self) -> Body:
        return self.with_every_input()

    def with_every_input(self) -> Body:
        placeholders = [node for node in self.nodes.values() if node.op in PLACEHOLDER_OPS]
        feeds = {Port(node.name): self._stand_in(node) for node in placeholders}
        return Body(self, self.nodes, Region(), feeds)

    def _stand_in(self, placeholder: Message) -> Value:
        try:
            return Value.of_type(self.placeholder_type(placeholder))
        except Error:
            return Value(UNTYPED, None)

    def call(
        self, name: str, arguments: Sequence[Value], location: Location, runs_every_write: bool
    ) -> Operation:
        key = name, tuple([argument.type for argument in arguments]), runs_every_write
        if key not in self._imported:
            self._imported[key] = self._import_function(*key)
        return func.build_call(self._imported[key], arguments, location)

    def _import_function(
        self, name: str, types: tuple[TensorType, ...], runs_every_write: bool
    ) -> Operation:
        if name not in self.library:
            raise Error(f"function {quote(name)} is not in the model's library")
        if name in self._calling:
            raise Error(f"function {quote(name)} calls itself")
        if len(self._calling) == DEEPEST_CALL:
            raise Error(f"functions are nested more than {DEEPEST_CALL} deep")
        self._instances[name] += 1
        if self._instances[name] > _MOST_INSTANCES:
            problem = f"is called with over {_MOST_INSTANCES:,} different shapes"
            raise Error(f"function {quote(name)} {problem}")
        function = self.library[name]
        parameters = [Port(argument.name) for argument in function.signature.input_arg]
        outputs = [argument.name for argument in function.signature.output_arg]
        if len(parameters) != len(types) or not all(output in function.ret for output in outputs):
            raise Error(f"function {quote(name)} does not fit its signature or its caller")
        region = Region(types)
        feeds = dict(zip(parameters, region.arguments, strict=True))
        nodes, required = by_name(function.node_def), sorted(function.control_ret.values())
        if runs_every_write:
            handles = {port.node for port, x in feeds.items() if x.element.kind is Kind.RESOURCE}
            required += loose_writes(function, nodes, handles)
        body = Body(self, nodes, region, feeds, required)
        self._calling.append(name)
        results = body.results([parse_port(function.ret[o]) for o in outputs], required)
        self._calling.pop()
        region.add(func.return_.build(results, location=Location(name)))
        # The space keeps the name apart from signature keys and from other instances.
        return func.define(self.module, f"{name} {len(self._imported)}", region)
