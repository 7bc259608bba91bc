"""The types that ranges ask for, changed where a kernel needs others.

A reader that cannot follow such a change gets its operand requantized.
"""

from collections.abc import Mapping

from tflower.dialects.tfl.releases import NEWEST
from tflower.dialects.tfl.runtime import reaches_before
from tflower.ir import Value
from tflower.ir.types import I16, QuantizedType
from tflower.passes.quantize.layer_constants import LayerConstants, only_moves
from tflower.passes.quantize.layers import WEIGHTS, layer_of
from tflower.passes.quantize.nodes import Graph, Node, Role, Use
from tflower.passes.quantize.parameters import (
    STORAGE,
    centred,
    extent_of,
    held_by,
    parameters_of,
    with_parameters,
)
from tflower.passes.quantize.propagation import Types

COUNTS = with_parameters(I16, 1, 0)
_COARSEST_SCALE = 2.0**110
_NEARLY_CENTRED = 32
"""As a zero point. Making it 0 widens the steps by a quarter."""


def typed_uses(node: Node) -> list[Use]:
    """All but a layer's weights and bias."""
    layer = layer_of(node.op)
    return [u for u in node.uses if not layer or (u.value is layer.x and u.place != WEIGHTS)]


class KernelTypes:
    def __init__(
        self, graph: Graph, widths: Mapping[Node, int], types: Types, constants: LayerConstants
    ) -> None:
        self._graph = graph
        self._widths = widths
        self._types = types
        self._constants = constants
        self._changed: dict[Value, QuantizedType] = {}
        ops = [node for node in graph.nodes if node in widths and node.role is Role.OP]
        for node in ops:
            if node.scheme and node.scheme.centres_weights and widths[node] == 8:
                self._centre_at_source(node.op.operands[WEIGHTS])
        for node in ops:
            if element := self._needed_for_results(node):
                self._changed |= dict.fromkeys(node.values, element)

    def of_value(self, node: Node, value: Value) -> QuantizedType:
        """Of a value that `node` gives."""
        changed = self._changed.get(value)
        return changed or self._types.of_value(value, self._widths[node])

    def of_use(self, node: Node, use: Use) -> QuantizedType:
        assert node.scheme
        if only_moves(node):
            return self.of_value(node, node.values[0])
        bits, element = self._widths[node], self._types.of_use(node, use)
        if not node.shares_scale:
            element = self._changed_at(use.value, bits) or element
        if node.scheme.centres_weights and use.place == WEIGHTS and parameters_of(element)[1]:
            if use.value.constant is not None:
                return centred(extent_of(use.value.constant), bits)
            return centred(held_by(element), bits) if reaches_before(NEWEST) else element
        return element

    def _changed_at(self, value: Value, bits: int) -> QuantizedType | None:
        element = self._changed.get(value)
        is_usable = element and element is not COUNTS and element.dtype == STORAGE[bits].dtype
        return element if is_usable else None

    def _centre_at_source(self, value: Value) -> None:
        """Only where that takes no further op, and costs little."""
        source = self._graph.producer.get(value)
        while source and self._widths.get(source) == 8 and only_moves(source):
            value = source.uses[0].value
            source = self._graph.producer.get(value)
        if source is None:
            return
        if source in self._widths:
            scheme = source.scheme
            if self._widths[source] != 8 or not scheme or scheme.same_scale or scheme.fixed:
                return
        element = self._types.of_value(value, 8)
        if 0 < abs(parameters_of(element)[1]) <= _NEARLY_CENTRED or reaches_before(NEWEST):
            self._changed[value] = centred(held_by(element), 8)

    def _needed_for_results(self, node: Node) -> QuantizedType | None:
        scheme, bits = node.scheme, self._widths[node]
        assert scheme
        if scheme.counts:
            return COUNTS
        if only_moves(node):
            source = node.uses[0].value
            stays_narrow = 8 in scheme.widths and (bits == 8 or not reaches_before(NEWEST))
            table = self._constants.type_of_table(source.constant) if stays_narrow else None
            return table or self._changed_at(source, bits)
        if not (scheme.finest or scheme.coarsest):
            return None
        taken = [parameters_of(self.of_use(node, use))[0] for use in typed_uses(node)]
        if layer := layer_of(node.op):
            taken.append(float(self._constants.scales(layer).max()))
        least = scheme.finest(taken, bits) if scheme.finest else 0
        most = scheme.coarsest(taken, bits) if scheme.coarsest else _COARSEST_SCALE
        scale, zero_point = parameters_of(self.of_value(node, node.op.result))
        fitting = min(max(scale, least), most)
        return None if fitting == scale else with_parameters(STORAGE[bits], fitting, zero_point)
