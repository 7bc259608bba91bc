"""Making a copy of a float module that computes in integers."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tflower.dialects import tfl
from tflower.ir import (
    Array,
    ElementType,
    Module,
    Operation,
    Region,
    TensorType,
    Value,
    dense,
)
from tflower.ir.graph import insert_before
from tflower.ir.types import ABSENT, F32, I8, I32, I64, U8, QuantizedType
from tflower.passes.quantize.copies import Copy
from tflower.passes.quantize.knowledge import Knowledge
from tflower.passes.quantize.layers import WEIGHTS, Grid, Layer, layer_of, scales_for
from tflower.passes.quantize.nodes import Graph, Node, Role, Use
from tflower.passes.quantize.parameters import (
    parameters_of,
    quantized_constant,
    stored_constant,
    symmetric,
    with_parameters,
)
from tflower.passes.quantize.precision import Precision, decide
from tflower.passes.quantize.propagation import NoRange, Types
from tflower.passes.tfl.runtime import fit_runtime
from tflower.passes.tfl.target import rejection

_BIASES = {8: (I32, 2.0**29), 16: (I64, 2.0**44)}
"""The type, and the largest magnitude that leaves room for the sum of the products."""
_LEAST_MULTIPLIER = 2.0**-24
_UNSIGNED_OFFSET = 128


class Quantized(NamedTuple):
    module: Module
    precision: Precision
    types: Types


def to_integers(
    graph: Graph,
    wanted: Mapping[Node, int],
    knowledge: Knowledge,
    kept: Mapping[Node, str],
    all_of_it: bool = False,
    is_unsigned: bool = False,
) -> Quantized:
    """`wanted` gives nodes their widths, and `kept` says why some must not be quantized.

    With `is_unsigned`, the inputs and outputs that are `wanted` get ui8.
    """
    ruled_out = dict(kept)
    while True:  # Each round rules out another node, and changes its neighbours' types.
        precision = decide(graph, wanted, ruled_out, all_of_it)
        types = Types(graph, precision.widths, knowledge)
        problems = _without_ranges(precision.widths, types)
        if not problems:
            builder = _Builder(graph, precision.widths, types, knowledge, is_unsigned)
            if not (problems := builder.build()):
                return Quantized(builder.copy.module, precision, types)
        ruled_out |= problems


def _without_ranges(widths: Mapping[Node, int], types: Types) -> dict[Node, str]:
    problems = {}
    for node, bits in widths.items():
        try:
            for value in node.values:
                types.of_value(value, bits)
            for use in _typed_uses(node):
                types.of_use(node, use)
        except NoRange as problem:
            problems[node] = str(problem)
    return problems


def _typed_uses(node: Node) -> list[Use]:
    """All but a layer's weights and bias."""
    layer = layer_of(node.op)
    return [u for u in node.uses if not layer or (u.value is layer.x and u.place != WEIGHTS)]


class _Builder:
    def __init__(
        self,
        graph: Graph,
        widths: Mapping[Node, int],
        types: Types,
        knowledge: Knowledge,
        is_unsigned: bool,
    ) -> None:
        self.graph = graph
        self.widths = widths
        self.types = types
        self.knowledge = knowledge
        self.is_unsigned = is_unsigned
        self.copy = Copy(graph.module)
        self.conversions: dict[tuple[Value, ElementType, Region | None], Value] = {}

    def build(self) -> dict[Node, str]:
        """Gives the nodes whose kernels turn out not to take their types."""
        for node, bits in self.widths.items():
            for value in node.values:
                self.copy.retype(value, self._at_edge(node, self.types.of_value(value, bits)))
        wanted: dict[Use, ElementType] = {}
        for node in self.graph.nodes:
            wanted |= dict.fromkeys(node.uses, F32) if node not in self.widths else self._take(node)
        for op, twin in self.copy.ops.items():
            pairs = ((wanted.get(Use(op, place)), x) for place, x in enumerate(twin.operands))
            operands = [self._converted(x, element, twin) if element else x for element, x in pairs]
            if operands != twin.operands:
                twin.set_operands(operands)
        for node in self.widths:
            if node.role is Role.TRAINED:
                self._drop_pair(self.copy.ops[node.op])
        self.copy.tidy()
        fit_runtime(self.copy.module)
        return {node: why for node in self.widths if (why := self._problem(node))}

    def _take(self, node: Node) -> dict[Use, ElementType]:
        """The types in which it takes its operands. A layer is given its constants here."""
        assert node.scheme
        bits, twin = self.widths[node], self.copy.ops[node.op]
        twin.attrs.update(node.scheme.attributes.get(bits, {}))
        uses = {use: self.types.of_use(node, use) for use in _typed_uses(node)}
        if layer := layer_of(node.op):
            (x,), y = set(uses.values()), self.types.of_value(node.op.result, bits)
            weights, bias = _constants(layer, self.knowledge, x, y, bits)
            first, _, *middle, given = twin.operands
            self.copy.set_operands(twin, [first, weights, *middle, bias or given])
        return {use: self._at_edge(node, element) for use, element in uses.items()}

    def _at_edge(self, node: Node, element: QuantizedType) -> QuantizedType:
        if not (node.is_edge and self.is_unsigned):
            return element
        scale, zero_point = parameters_of(element)
        return with_parameters(U8, scale, zero_point + _UNSIGNED_OFFSET)

    def _converted(self, value: Value, element: ElementType, user: Operation) -> Value:
        if value.element is element:
            return value
        key = value, element, user.parent
        if key not in self.conversions:
            if not isinstance(element, QuantizedType):
                converted = tfl.dequantize(value)
            elif value.constant is not None:
                converted = quantized_constant(value.constant, element)
            else:
                converted = tfl.quantize(value, qtype=TensorType(element, value.type.shape))
            location = value.op.location if value.op else user.location
            insert_before(user, [converted], location)
            self.conversions[key] = converted
        return self.conversions[key]

    @staticmethod
    def _drop_pair(second: Operation) -> None:
        first = second.operands[0].op
        assert first
        second.result.replace_uses(first.operands[0])
        second.erase()
        first.erase()

    def _problem(self, node: Node) -> str | None:
        twin = self.copy.ops[node.op]
        if node.role is not Role.OP or not twin.parent or not node.scheme:
            return None
        limit = node.scheme.limit and node.scheme.limit(twin)
        return rejection(twin) or (f"LiteRT's {node.kind} {limit}" if limit else None)


def _constants(
    layer: Layer, knowledge: Knowledge, x: QuantizedType, y: QuantizedType, bits: int
) -> tuple[Value, Value | None]:
    """The weights and the bias. A scale is widened where the bias would not fit otherwise."""
    scales = scales_for(layer.matrix(), layer.has_channel_scales)
    levels, shift = knowledge.rounded(layer, Grid(scales))
    (x_scale, _), (y_scale, _) = parameters_of(x), parameters_of(y)
    bias = layer.bias().astype(float) + (0 if shift is None else shift)
    storage, largest = _BIASES[bits]
    least: Array = np.maximum(abs(bias) / largest, _LEAST_MULTIPLIER * y_scale)[:, None] / x_scale
    least = least if len(scales) > 1 else least.max(keepdims=True)
    if (least > scales).any():
        wider = np.maximum(scales, least).astype(np.float32)
        levels, scales = Grid(wider).nearest(levels * scales), wider
    weights_type = symmetric(I8, scales.ravel(), layer.declared.axis)
    weights = stored_constant(dense(layer.shaped(levels)), weights_type)
    if layer.op.operands[-1].element is ABSENT and not bias.any():
        return weights, None
    steps = (scales.ravel().astype(float) * x_scale).astype(np.float32)
    stored = dense(np.rint(bias / steps), storage)
    return weights, stored_constant(stored, symmetric(storage, steps, 0))
