"""A float module as a graph of nodes, each of which computes in one precision."""

import enum
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tflower.dialects import func, tfl
from tflower.dialects.tfl.schemes import MOVES, RESCALES, Scheme
from tflower.ir import Module, Operation, Value
from tflower.ir.types import F32, I8, I16, U8, QuantizedType, bits_of
from tflower.passes.quantize.parameters import parameters_of, with_parameters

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
        self.activations = [use for use in uses if use.value.constant is None]

    @property
    def is_edge(self) -> bool:
        return self.role in (Role.INPUT, Role.OUTPUT)

    @property
    def shares_scale(self) -> bool:
        return bool(self.scheme and self.scheme.same_scale)

    @property
    def kind(self) -> str:
        definition = self.op.definition
        is_op = isinstance(definition, tfl.BuiltinOp) and not self.is_edge
        return getattr(definition, "code", "") if is_op else self.role.name.lower()

    @property
    def trained_type(self) -> QuantizedType | None:
        return _signed(self.op.operands[0]) if self.role is Role.TRAINED else None

    def names(self) -> Iterator[str]:
        """Its own, and those of the source's nodes that were fused into it."""
        yield self.name
        pending = [] if self.is_edge else list(self.op.location.fused)
        while pending:
            location = pending.pop()
            pending += location.fused
            yield location.name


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

    def sources(self, node: Node) -> list[Node]:
        values = (use.value for use in node.activations)
        return [self.producer[value] for value in values if value in self.producer]

    def sinks(self, node: Node) -> list[Node]:
        return [sink for value in node.values for sink in self.consumers[value]]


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
