"""Visiting the nodes of one graph or function, each after its inputs and in its own region."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

from tflower.errors import Error, quote
from tflower.formats.tensorflow.nesting import Nesting
from tflower.formats.tensorflow.nodes import ROUTING_OPS, Port, inputs_of
from tflower.formats.tensorflow.protos import Message
from tflower.formats.tensorflow.routing import ROUTERS, Needs, routed_value
from tflower.formats.tensorflow.scopes import NEVER, Scope
from tflower.ir import Operation, Region, Value


class Walk(ABC):
    """Imports into one region the nodes that are asked for, and all that they depend on.

    A branch or a loop of a TF1 graph has a walk of its own, which leaves outer nodes to `parent`.
    """

    def __init__(
        self, nodes: Mapping[str, Message], region: Region, feeds: Mapping[Port, Value]
    ) -> None:
        self.nodes = nodes
        self.feeds = feeds
        self.fed_nodes = {port.node for port in feeds}
        self.has_routing = not ROUTING_OPS.isdisjoint([node.op for node in nodes.values()])
        self.nesting: Nesting | None = None
        self.parent: Walk | None = None
        self._begin(region, ())

    def _begin(self, region: Region, scopes: Sequence[Scope]) -> None:
        self.region = region
        self.scopes = scopes
        self.ops: dict[str, Operation | None] = {}
        self.routed: dict[str, list[Value]] = {}
        self._values: dict[Port, Value] = {}

    @abstractmethod
    def _add(self, node: Message, operands: list[Value]) -> Operation | None: ...

    @abstractmethod
    def _result(self, port: Port) -> Value: ...

    @abstractmethod
    def _read_constant(self, node: Message) -> int | None:
        """The value of a `Const`, if it can be a selector."""

    @abstractmethod
    def dereferenced(self, value: Value) -> Value: ...

    def results(
        self, ports: Sequence[Port], required: Sequence[str] = (), first: Sequence[str] = ()
    ) -> list[Value]:
        """Import these. The nodes in `first` and in `required` are run for their effects."""
        if self.has_routing:
            roots = [port for port in ports if port not in self.feeds]
            roots += [Port(name) for name in (*first, *required) if name not in self.fed_nodes]
            nesting = self.nesting = self.find_nesting(roots)
            self.scopes = [nesting.outermost]
            required = [name for name in required if nesting.scopes.get(name) is not NEVER]
            for port in ports:
                if nesting.scope_of(port) is not nesting.outermost:
                    raise _not_always_there(port.node)
        self._run(self.needs([], first))
        self._run(self.needs(ports, required))
        return list(map(self.value, ports))

    def find_nesting(self, roots: Sequence[Port]) -> Nesting:
        return Nesting(self.nodes, roots, self.feeds, self.fed_nodes, self._read_constant)

    def nested(self, region: Region, *scopes: Scope) -> Self:
        part = copy.copy(self)
        part.parent = self
        part._begin(region, scopes)
        return part

    def needs(self, ports: Iterable[Port], controls: Iterable[str] = ()) -> Needs:
        for port in ports:
            if port not in self.feeds:
                owner = self._owner(port.node) if self.nesting else self
                if port.node not in owner.ops:
                    yield owner, port.node
        for name in controls:
            if name not in self.fed_nodes:
                owner = self._owner(name) if self.nesting else self
                if name not in owner.ops:
                    yield owner, name

    def finish_routing(self, name: str, outputs: list[Value]) -> None:
        self.ops[name], self.routed[name] = None, outputs

    def value(self, port: Port) -> Value:
        """An output of a node that has been imported."""
        return self.dereferenced(self.reference_or_value(port))

    def reference_or_value(self, port: Port) -> Value:
        if port in self.feeds:
            return self.feeds[port]
        owner = self._owner(port.node) if self.nesting else self
        if port.node in owner.routed:
            return routed_value(owner, port)
        value = owner._values.get(port)
        if value is None:
            value = owner._values[port] = owner._result(port)
        return value

    def _owner(self, name: str) -> Walk:
        assert self.nesting
        scope = self.nesting.scopes.get(name, self.nesting.outermost)
        walk: Walk | None = self
        while walk and scope not in walk.scopes:
            walk = walk.parent
        if walk is None:
            raise _not_always_there(name)
        return walk

    def _run(self, first: Needs) -> None:
        """Depth first, on a stack of our own, since a graph may be very deep."""
        stack: list[tuple[Needs, tuple[Walk, str]]] = [(first, (self, ""))]
        active: set[tuple[Walk, str]] = set()
        while stack:
            needed = next(stack[-1][0], None)
            if needed is None:
                active.discard(stack.pop()[1])
                continue
            walk, name = needed
            if needed in active:
                raise Error(f"the graph has a cycle through node {quote(name)}")
            if name not in self.nodes:
                user = f"node {quote(stack[-1][1][1])}" if active else "an output"
                raise Error(f"{user} needs {quote(name)}, which is not in the graph")
            active.add(needed)
            stack.append((walk._import(self.nodes[name]), needed))

    def _import(self, node: Message) -> Needs:
        if self.nesting and node.op in ROUTERS:
            yield from ROUTERS[node.op](self, self.nesting, node)
            return
        ports, controls = inputs_of(node)
        if ports or controls:
            yield from self.needs(ports, controls)
        self.ops[node.name] = self._add(node, list(map(self.reference_or_value, ports)))


def _not_always_there(name: str) -> Error:
    return Error(f"node {quote(name)} is needed outside the branch or the loop that it runs in")
