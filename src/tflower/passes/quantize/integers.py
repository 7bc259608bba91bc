"""Making a copy of a float module that computes in integers."""

from collections.abc import Mapping, Set
from typing import NamedTuple

from tflower.dialects import tfl
from tflower.dialects.tfl.activation import fused_bound_limit
from tflower.dialects.tfl.dialect import stored_as
from tflower.dialects.tfl.releases import NEWEST
from tflower.dialects.tfl.runtime import reaches_before
from tflower.ir import (
    ElementType,
    Module,
    Operation,
    Region,
    TensorType,
    Value,
)
from tflower.ir.graph import insert_before
from tflower.ir.types import F32, I8, I16, I32, I64, U8, QuantizedType
from tflower.passes.quantize.copies import Copy
from tflower.passes.quantize.kernel_types import COUNTS, KernelTypes, typed_uses
from tflower.passes.quantize.knowledge import Knowledge
from tflower.passes.quantize.layer_constants import LayerConstants
from tflower.passes.quantize.layers import layer_of
from tflower.passes.quantize.losses import losses, nearness_to_zero
from tflower.passes.quantize.nodes import Graph, Node, Role, Use, gives_only_peaks
from tflower.passes.quantize.parameters import (
    held_by,
    parameters_of,
    quantized_constant,
    storage_limits,
    with_parameters,
)
from tflower.passes.quantize.precision import Precision, decide
from tflower.passes.quantize.propagation import NoRange, Types
from tflower.passes.tfl.runtime import fit_runtime
from tflower.passes.tfl.target import integer_rejection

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
    unsigned: Set[Node] = frozenset(),
) -> Quantized:
    """`wanted` gives nodes their widths, and `kept` says why some must not be quantized.

    The inputs and outputs that are `unsigned` get ui8.
    """
    ruled_out = dict(kept)
    while True:  # Each round rules out another node, and changes its neighbours' types.
        precision = decide(graph, wanted, ruled_out, all_of_it)
        types = Types(graph, precision.widths, knowledge)
        problems = _without_ranges(precision.widths, types)
        if not problems:
            builder = _Builder(graph, precision.widths, types, knowledge, unsigned)
            problems = (
                {} if all_of_it else losses(builder.fitted, precision.widths, types, knowledge)
            )
            if not (problems := problems or builder.build()):
                return Quantized(builder.copy.module, precision, types)
        ruled_out |= problems


def _without_ranges(widths: Mapping[Node, int], types: Types) -> dict[Node, str]:
    """Carriers go first, since what feeds one may lack nothing but the type that they share."""
    problems = {}
    for node, bits in widths.items():
        try:
            for value in node.values:
                types.of_value(value, bits)
            for use in typed_uses(node):
                types.of_use(node, use)
        except NoRange as problem:
            problems[node] = str(problem)
    return {node: why for node, why in problems.items() if node.role is Role.CARRIER} or problems


def _requantized(value: Value, element: QuantizedType) -> Value:
    if (stored_as(value), element.quantization.storage) == ("i16", U8):  # No kernel has this pair.
        scale, zero_point = parameters_of(element)
        value = _requantized(value, with_parameters(I8, scale, zero_point - _UNSIGNED_OFFSET))
    if (stored_as(value), element.quantization.storage) == ("i8", I16) and reaches_before(NEWEST):
        value = tfl.dequantize(value)  # Older kernels only narrow.
    return tfl.quantize(value, qtype=TensorType(element, value.type.shape))


class _Builder:
    def __init__(
        self,
        graph: Graph,
        widths: Mapping[Node, int],
        types: Types,
        knowledge: Knowledge,
        unsigned: Set[Node],
    ) -> None:
        self.graph = graph
        self.widths = widths
        self.types = types
        self.knowledge = knowledge
        self.constants = LayerConstants(knowledge, widths)
        self.fitted = KernelTypes(graph, widths, types, self.constants)
        self.unsigned = unsigned
        self.copy = Copy(graph.module)
        self.conversions: dict[tuple[Value, ElementType, Region | None], Value] = {}

    def build(self) -> dict[Node, str]:
        """Gives the nodes whose kernels turn out not to take their types."""
        for node in self.widths:
            for value in node.values:
                self.copy.retype(value, self._at_edge(node, self.fitted.of_value(node, value)))
        wanted: dict[Use, ElementType] = {}
        for node in self.graph.nodes:
            wanted |= dict.fromkeys(node.uses, F32) if node not in self.widths else self._take(node)
        for op, twin in self.copy.ops.items():
            pairs = ((wanted.get(Use(op, place)), x) for place, x in enumerate(twin.operands))
            operands = [self._converted(x, element, twin) if element else x for element, x in pairs]
            if operands != twin.operands:
                twin.set_operands(operands)
        for node in self.widths:
            self._guard(node)
        problems = {node: why for node in self.widths if (why := self._limit(node))}
        for node in self.widths:
            if node.role is Role.TRAINED:
                self._drop_pair(self.copy.ops[node.op])
        self.copy.tidy()
        fit_runtime(self.copy.module)
        kept = {node: self.copy.ops[node.op] for node in self.widths if node.role is Role.OP}
        refused = {node: integer_rejection(op) for node, op in kept.items() if op.parent}
        return problems | {node: why for node, why in refused.items() if why}

    def _take(self, node: Node) -> dict[Use, ElementType]:
        """The types in which it takes its operands. A layer is given its constants here."""
        assert node.scheme
        bits, twin = self.widths[node], self.copy.ops[node.op]
        twin.attrs.update(node.scheme.attributes.get(bits, {}))
        uses = {use: self.fitted.of_use(node, use) for use in typed_uses(node)}
        if layer := layer_of(node.op):
            (x,), y = set(uses.values()), self.fitted.of_value(node, node.op.result)
            weights, bias = self.constants.of(layer, x, y, bits)
            first, _, *middle, given = twin.operands
            self.copy.set_operands(twin, [first, weights, *middle, bias or given])
        return {use: self._at_edge(node, element) for use, element in uses.items()}

    def _at_edge(self, node: Node, element: QuantizedType) -> QuantizedType:
        if node not in self.unsigned:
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
                converted = _requantized(value, element)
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

    def _guard(self, node: Node) -> None:
        """Keep from a kernel the inputs that would end the run, or wrap around."""
        assert node.scheme
        twin = self.copy.ops[node.op]
        if node.scheme.fails_below_zero:
            x = twin.operands[0]
            if isinstance(x.element, QuantizedType) and held_by(x.element).low < 0:
                self.copy.set_operands(twin, [tfl.relu(x)])
        elif node.scheme.counts:
            x, (low, high) = twin.operands[0], storage_limits(I16)
            twin.attrs["element"] = COUNTS
            if x.element in (I32, I64):
                self.copy.set_operands(twin, [tfl.minimum(tfl.maximum(x, low), high)])

    def _limit(self, node: Node) -> str | None:
        if node.role is not Role.OP or not node.scheme:
            return None
        if node.scheme.counts:
            held = held_by(self.types.of_value(node.op.result, self.widths[node]))
            fits = max(map(abs, held)) <= held_by(COUNTS).high
            return None if fits else "its integers do not fit in 16 bits"
        twin = self.copy.ops[node.op]
        limit = (node.scheme.limit and node.scheme.limit(twin)) or fused_bound_limit(twin)
        limit = limit or self._clipping(node) or self._near_zero(node)
        return f"LiteRT's {node.kind} {limit}" if limit else None

    def _clipping(self, node: Node) -> str | None:
        """A fixed type may not reach down as far as the results do."""
        assert node.scheme
        bits = self.widths[node]
        extent = self.knowledge.extent(node.op.result) if bits in node.scheme.fixed else None
        if extent is None or gives_only_peaks(node.op):
            return None
        element = self.types.of_value(node.op.result, bits)
        least = held_by(element).low
        needed = extent.clipped(self.types.limits_of(node.op.result, bits)).low
        is_clipped = needed < least - parameters_of(element)[0]
        return f"would clip its results at {least:.3g}" if is_clipped else None

    def _near_zero(self, node: Node) -> str | None:
        assert node.scheme
        steps = node.scheme.right_from.get(self.widths[node])
        least = nearness_to_zero(node, steps, self.fitted, self.knowledge)
        return f"is far off for its inputs below {least:.3g}" if least else None
