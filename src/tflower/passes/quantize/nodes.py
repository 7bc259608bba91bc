"""A float module as a graph of nodes, each of which computes in one precision."""

import enum
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tflower.dialects import func, tfl
from tflower.dialects.tfl.schemes import MOVES, RESCALES, Scheme
from tflower.ir import Location, Module, Operation, Value
from tflower.ir.types import F32, I8, I16, U8, QuantizedType, bits_of
from tflower.passes.quantize.parameters import held_by, hull, parameters_of, with_parameters
from tflower.passes.tf_to_tfl.trained_ranges import ROUNDS_IN_FLOAT

MOST_WIDENING = 2
"""How much coarser a tensor's steps may become, to share them with another."""
_READ_ONLY_SHAPES = {"tfl.shape", "tfl.rank"}


class Role(enum.Enum):
    OP = enum.auto()
    CARRIER = enum.auto()
    """A loop's value, a branch's result, or a variable: it joins tensors and has no kernel."""
    TRAINED = enum.auto()
    """A QUANTIZE and its DEQUANTIZE, which tell the type that training gave a tensor."""
    INPUT = enum.auto()
    OUTPUT = enum.auto()


class Use(NamedTuple):
    op: Operation
    place: int

    @property
    def value(self) -> Value:
        return self.op.operands[self.place]


class Node:
    """It takes float tensors at `uses`, and gives `values`. `number` is the same in a clone."""

    def __init__(
        self,
        role: Role,
        op: Operation,
        uses: list[Use],
        values: list[Value],
        scheme: Scheme | None,
        name: str = "",
    ) -> None:
        self.role = role
        self.op = op
        self.uses = uses
        self.values = values
        self.scheme = scheme
        self.name = name or op.location.name
        self.number = -1
        self.least_bits = 0
        """What it needs to keep the precision that training gave its tensors."""
        self.activations = [use for use in uses if use.value.constant is None]

    @property
    def is_edge(self) -> bool:
        return self.role in (Role.INPUT, Role.OUTPUT)

    @property
    def is_builtin(self) -> bool:
        """The state of a fused recurrent op has the role of an op too."""
        return self.role is Role.OP and isinstance(self.op.definition, tfl.BuiltinOp)

    @property
    def shares_scale(self) -> bool:
        return bool(self.scheme and self.scheme.same_scale)

    @property
    def only_selects(self) -> bool:
        """Whether its operands need no more range than its results.

        They do if it gives indices too, or is a branch, which samples may have taken only one way.
        """
        has_others = self.role is Role.CARRIER or len(self.values) < len(self.op.results)
        return bool(self.scheme and self.scheme.selects) and not has_others

    @property
    def kind(self) -> str:
        definition = self.op.definition
        is_op = isinstance(definition, tfl.BuiltinOp) and not self.is_edge
        return getattr(definition, "code", "") if is_op else self.role.name.lower()

    @property
    def trained_type(self) -> QuantizedType | None:
        return _signed(self.op.operands[0]) if self.role is Role.TRAINED else None

    @property
    def obstacle(self) -> str | None:
        """Why it must stay in float, whatever kernels there are."""
        if self.role is Role.OP and has_note(self.op, ROUNDS_IN_FLOAT):
            return "it is part of a fake quantization that has no fixed range"
        if self.role is Role.OP and "NonMaxSuppression" in self.op.location.op_type:
            return "it is part of a non-max suppression, which counts and orders in floats"
        return None

    def names(self) -> Iterator[str]:
        """Its own, and those of the source's nodes that were fused into it."""
        yield self.name
        if not self.is_edge:
            yield from (location.name for location in _fused_into(self.op))


class Graph:
    """The nodes, each after those that feed it but for loops and variables."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.nodes = [n for n in _nodes(module) if n.uses or n.values]
        self.producer: dict[Value, Node] = {}
        self.consumers: dict[Value, list[Node]] = defaultdict(list)
        for number, node in enumerate(self.nodes):
            node.number = number
            self.producer.update(dict.fromkeys(node.values, node))
            for value in dict.fromkeys(use.value for use in node.activations):
                self.consumers[value].append(node)
        wide = [n for n in self.nodes if n.trained_type and n.trained_type.dtype == I16.dtype]
        for neighbours in (self.sources, self.sinks):
            _widen(wide, neighbours)
        for node in _torn(self):
            node.least_bits = bits_of(I16)

    def sources(self, node: Node) -> list[Node]:
        values = (use.value for use in node.activations)
        return [self.producer[value] for value in values if value in self.producer]

    def sinks(self, node: Node) -> list[Node]:
        return [sink for value in node.values for sink in self.consumers[value]]


def gives_only_peaks(op: Operation) -> bool:
    """Whether no more is read of its result than the greatest element of each row."""
    last = {-1, (op.result.rank or 0) - 1}
    return all(
        user.definition is tfl.reduce_max and not last.isdisjoint(user.operands[1].ints() or ())
        for user in op.result.users
    )


def has_note(op: Operation, note: str) -> bool:
    return any(location.op_type == note for location in _fused_into(op))


def _fused_into(op: Operation) -> Iterator[Location]:
    pending = list(op.location.fused)
    while pending:
        location = pending.pop()
        pending += location.fused
        yield location


def _widen(trained: list[Node], neighbours: Callable[[Node], list[Node]]) -> None:
    """Give 16 bits to the ops that compute with these tensors, and to the moves on the way."""
    pending, seen = list(trained), set(trained)
    while pending:
        for node in neighbours(pending.pop()):
            if not (node in seen or node.is_edge or node.role is Role.TRAINED):
                seen.add(node)
                node.least_bits = bits_of(I16)
                pending += [node] if node.shares_scale else []


def _torn(graph: Graph) -> Iterator[Node]:
    """What gives, or moves, a tensor of which training wants more than 8 bits can hold at once:
    a wide range for one reader, and fine steps for another."""
    wanted: dict[Value, set[QuantizedType]] = defaultdict(set)
    is_torn = {}
    for node in reversed(graph.nodes):
        types = {element for value in node.values for element in wanted[value]}
        if len(types) > 1:
            whole = hull([held_by(element) for element in types])
            finest = min(types, key=lambda element: parameters_of(element)[0])
            is_torn[node] = whole.width > MOST_WIDENING * held_by(finest).width
            widest = max(types, key=lambda element: held_by(element).width)
            types = {finest, widest}
        for use in node.activations if node.shares_scale else ():
            wanted[use.value] |= {node.trained_type} if node.trained_type else types
    found: set[Node] = set()
    for node in graph.nodes if is_torn else ():
        is_fed = node.shares_scale and not found.isdisjoint(graph.sources(node))
        is_root = is_torn.get(node) and not node.shares_scale
        if node.role is not Role.TRAINED and (is_fed or is_root):
            found.add(node)
            yield from () if node.is_edge else (node,)


def _nodes(module: Module) -> Iterator[Node]:
    variables: dict[tuple[object, ...], list[Operation]] = defaultdict(list)
    for function in func.functions(module).values():
        body = function.regions[0]
        if func.is_entry(function):
            for name, value in zip(_names(function, "input"), body.arguments, strict=False):
                yield Node(Role.INPUT, function, [], _floats([value]), RESCALES, name)
        for op in body.walk():
            if op.definition in (tfl.read_variable, tfl.assign_variable):
                handle = op.operands[0].defined_by(tfl.var_handle)
                variables[tuple(handle.attrs.values()) if handle else ()].append(op)
            else:
                yield from _nodes_of(op)
        for place, name in enumerate(_names(function, "output")):
            uses = _float_uses([Use(body.terminator, place)])
            if func.is_entry(function):
                yield Node(Role.OUTPUT, body.terminator, uses, [], RESCALES, name)
            else:
                yield Node(Role.CARRIER, body.terminator, uses, [], None)
    for ops in variables.values():
        uses = _float_uses([Use(op, 1) for op in ops if not op.results])
        reads = _floats([result for op in ops for result in op.results])
        # A handle that was passed around may stand for any variable.
        yield Node(Role.CARRIER, ops[0], uses, reads, None if () in variables else MOVES)


def _nodes_of(op: Operation) -> Iterator[Node]:
    definition = op.definition
    if definition is tfl.while_:
        condition, body = op.regions
        for place, result in enumerate(op.results):
            uses = _float_uses([Use(op, place), Use(body.terminator, place)])
            values = [condition.arguments[place], body.arguments[place], result]
            yield Node(Role.CARRIER, op, uses, _floats(values), MOVES)
    elif definition is tfl.if_:
        for place, result in enumerate(op.results):
            uses = _float_uses([Use(region.terminator, place) for region in op.regions])
            yield Node(Role.CARRIER, op, uses, _floats([result]), MOVES)
    elif first := _trained_pair(op):
        yield Node(Role.TRAINED, op, [Use(first, 0)], [op.result], MOVES)
    elif isinstance(definition, tfl.BuiltinOp) and definition.name not in _READ_ONLY_SHAPES:
        if not any(_trained_pair(user) for result in op.results for user in result.users):
            uses = _float_uses([Use(op, place) for place in range(len(op.operands))])
            yield Node(Role.OP, op, uses, _floats(op.results), definition.quantized)
    elif op.results and op.result.constant is None and _floats(op.results):
        yield Node(Role.OP, op, [], _floats(op.results), None)


def _trained_pair(op: Operation) -> Operation | None:
    """The QUANTIZE that `op` undoes, if integer kernels take its type."""
    first = op.definition is tfl.dequantize and op.operands[0].defined_by(tfl.quantize)
    if first and first.operands[0].element is F32 and first.result.has_one_use:
        return first if _signed(first.result) else None
    return None


def _signed(value: Value) -> QuantizedType | None:
    """The type of an activation that has the same steps as `value`."""
    if not isinstance(value.element, QuantizedType) or value.element.quantization.blocks:
        return None
    storage = value.element.quantization.storage
    scale, zero_point = parameters_of(value.element)
    if storage is U8:
        return with_parameters(I8, scale, zero_point - (1 << bits_of(U8) - 1))
    is_taken = storage is I8 or (storage is I16 and not zero_point)
    return with_parameters(storage, scale, zero_point) if is_taken else None


def _names(function: Operation, role: str) -> list[str]:
    body = function.regions[0]
    count = len(body.arguments if role == "input" else body.yielded)
    names = function.attrs[f"{role}_names"] or function.attrs[f"{role}_tensors"]
    return list(names or (f"{role}_{place}" for place in range(count)))


def _floats(values: list[Value]) -> list[Value]:
    return [value for value in values if value.element is F32]


def _float_uses(uses: list[Use]) -> list[Use]:
    return [use for use in uses if use.value.element is F32]
