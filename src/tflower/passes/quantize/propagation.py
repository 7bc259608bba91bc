"""From ranges to types: those of calibration and those of training alike.

Tensors that must share a scale form a group. Where sharing would cost another reader its
precision, or would overrule a type that is fixed, the tensor is requantized instead.
"""

import math
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from tflower.dialects.tfl.schemes import Range
from tflower.ir import Dense, Value
from tflower.ir.types import QuantizedType
from tflower.passes.quantize.knowledge import Knowledge, Need
from tflower.passes.quantize.layers import level_counts
from tflower.passes.quantize.nodes import MOST_WIDENING, Graph, Node, Role, Use, has_note
from tflower.passes.quantize.parameters import (
    STORAGE,
    covering,
    extent_of,
    held_by,
    hull,
    storage_limits,
    with_parameters,
)
from tflower.passes.quantize.saturation import Saturation
from tflower.passes.tf_to_tfl.trained_ranges import HAS_TRAINED_WEIGHTS


class NoRange(Exception):
    """It says why a tensor has none."""


class _Group:
    def __init__(self, value: Value, bits: int) -> None:
        self.values = [value]
        self.bits = bits
        self.constants: list[Range] = []
        self.element: QuantizedType | None = None
        self.extent: Range | None = None
        """Remembered, or joining each of many values to one group would take quadratic time."""


class Types:
    """The type of each tensor at each width. `widths` holds the nodes that compute in integers."""

    def __init__(self, graph: Graph, widths: Mapping[Node, int], knowledge: Knowledge) -> None:
        self.graph = graph
        self._widths = widths
        self._knowledge = knowledge
        self._saturation = {bits: Saturation(graph, knowledge, bits) for bits in {*widths.values()}}
        self._groups: dict[tuple[Value, int], _Group] = {}
        nodes = [node for node in graph.nodes if node in widths]
        for node in nodes:
            self._constrain_results(node)
        joins = [node for node in nodes if node.shares_scale and not self._passes_on(node)]
        for node in reversed(joins):
            for use in node.activations:
                self._offer(node, use.value)

    def of_value(self, value: Value, bits: int) -> QuantizedType:
        group = self._group(value, bits)
        if group.element is None:
            needed = self._needed(group)
            parts = [self._knowledge.best_range(needed, bits)] if needed else []
            whole = hull([*parts, *group.constants, Range(0, 0)])
            if not math.isfinite(whole.width):
                raise NoRange("it meets values that are not finite")
            group.element = covering(whole, bits)
        return group.element

    def of_use(self, node: Node, use: Use) -> QuantizedType:
        bits, constant = self._widths[node], use.value.constant
        if node.shares_scale and node.values:
            return self.of_value(node.values[0], bits)
        if constant is None:
            return self.of_value(use.value, bits)
        needed = self.needed_at(node, use)
        if needed is None or not math.isfinite(needed.width):
            raise NoRange("it has a constant that is not finite")
        return _on_trained_grid(node, constant, bits) or covering(needed, bits)

    def needed_at(self, node: Node, use: Use) -> Range | None:
        """The part of a tensor's extent that `node` can tell apart."""
        constant = use.value.constant
        extent = self._knowledge.extent(use.value) if constant is None else extent_of(constant)
        return extent and extent.clipped(self._saturation[self._widths[node]].of_use(node, use))

    def limits_of(self, value: Value, bits: int) -> Range:
        """Beyond these, its readers tell no values apart."""
        return self._saturation[bits].of(value)

    def _group(self, value: Value, bits: int) -> _Group:
        if (value, bits) not in self._groups:
            self._groups[value, bits] = _Group(value, bits)
        return self._groups[value, bits]

    def _merge(self, first: _Group, second: _Group) -> None:
        small, large = sorted((first, second), key=lambda group: len(group.values))
        if small is not large:
            large.values += small.values
            large.constants += small.constants
            large.extent = large.extent and small.extent and large.extent.joined(small.extent)
            large.element = large.element or small.element
            self._groups |= {(value, small.bits): large for value in small.values}

    def _constrain_results(self, node: Node) -> None:
        assert node.scheme
        bits = self._widths[node]
        if not node.values:
            return
        if bits in node.scheme.fixed:
            fixed = with_parameters(STORAGE[bits], *node.scheme.fixed[bits])
            self._group(node.values[0], bits).element = fixed
        elif node.shares_scale:
            group = self._group(node.values[0], bits)
            group.element = group.element or node.trained_type
            if len(node.uses) == 1 and (table := node.uses[0].value.constant) is not None:
                group.element = group.element or _on_trained_grid(node, table, bits)
            constants = (use for use in node.uses if use.value.constant is not None)
            if not node.scheme.clamps:
                group.constants += filter(None, (self.needed_at(node, use) for use in constants))
            passed = [use.value for use in node.activations] if self._passes_on(node) else []
            for value in node.values[1:] + passed:
                self._merge(self._group(node.values[0], bits), self._group(value, bits))

    @staticmethod
    def _passes_on(node: Node) -> bool:
        """Whether its results hold nothing that its one input does not."""
        constants = (use.value.constant for use in node.uses if use.value.constant is not None)
        sources = {use.value for use in node.activations}
        is_plain = node.role is Role.OP and len(sources) == 1
        return is_plain and not any(constant.bound() for constant in constants)

    def _offer(self, join: Node, value: Value) -> None:
        """Let the producer of `value` give the type that `join` needs, if that does no harm."""
        if not join.values:
            return
        bits = self._widths[join]
        own, shared = self._group(value, bits), self._group(join.values[0], bits)
        if own is shared:
            return
        if own.element is None and shared.element:
            is_alone = self._feeds_only(own, join)
            agrees = self._fits(own, shared.element) and (is_alone or self._is_alike(own, shared))
        elif own.element is None:
            is_known = join.only_selects or self._extent(own) is not None
            agrees = (is_known and self._feeds_only(own, join)) or self._is_alike(own, shared)
        else:
            sources = (self._group(use.value, bits) for use in join.activations)
            is_alone = all(group is shared or group.element is own.element for group in sources)
            agrees = self._fits(shared, own.element) and (is_alone or self._is_alike(own, shared))
        if agrees:
            self._merge(own, shared)

    def _feeds_only(self, group: _Group, join: Node) -> bool:
        """Or other ops too that need the same fixed type."""
        element = self._group(join.values[0], group.bits).element
        for value in group.values:
            for reader in self.graph.consumers[value]:
                theirs = self._shared_by(reader, group.bits)
                is_served = element and theirs and theirs.element is element
                if not (reader is join or theirs is group or is_served):
                    return False
        return True

    def _shared_by(self, node: Node, bits: int) -> _Group | None:
        if node.shares_scale and node.values and self._widths.get(node) == bits:
            return self._group(node.values[0], bits)
        return None

    def _is_alike(self, own: _Group, shared: _Group) -> bool:
        """Whether neither loses much in a type that holds both."""
        ours, theirs = self._extent(own), self._extent(shared)
        if ours is None or theirs is None:
            return False
        return ours.joined(theirs).width <= MOST_WIDENING * min(ours.width, theirs.width)

    def _fits(self, group: _Group, element: QuantizedType) -> bool:
        """Whether a fixed type would clip nothing that a reader needs."""
        if group.element:
            return group.element is element
        extent = self._extent(group)
        if extent is None:
            return False
        held = held_by(element)
        step = element.quantization.scales[0]
        return extent.clipped(Range(held.low - step, held.high + step)) == extent

    def _extent(self, group: _Group) -> Range | None:
        if group.element:
            return held_by(group.element)
        with suppress(NoRange):
            if group.extent is None:
                extents = [need.extent for need in self._needed(group).values()]
                group.extent = hull([*extents, *group.constants, Range(0, 0)])
        return group.extent

    def _needed(self, group: _Group) -> dict[Value, Need]:
        """The ranges of those values that some op computes with, and does not only pass on."""
        needed = {}
        for value in group.values:
            readers = self.graph.consumers[value]
            if all(r.only_selects and self._shared_by(r, group.bits) is group for r in readers):
                continue
            extent, limits = self._knowledge.extent(value), self._saturation[group.bits].of(value)
            if extent is None and not math.isfinite(limits.width):
                raise NoRange(self._knowledge.missing)
            needed[value] = Need((extent or limits).clipped(limits), limits)
        return needed


def _on_trained_grid(node: Node, constant: Dense, bits: int) -> QuantizedType | None:
    """The type that holds a constant exactly, if training rounded it."""
    if bits != 8 or not has_note(node.op, HAS_TRAINED_WEIGHTS):
        return None
    least, greatest = storage_limits(STORAGE[bits])
    extent = extent_of(constant)
    peak = max(extent.high, -extent.low)
    if not 0 < peak < math.inf:
        return None
    counts = level_counts(constant.array().reshape(1, -1), np.array([[peak]]), greatest - least)
    if counts is None:
        return None
    step = peak / counts.item()
    first, last = (round(end / step) for end in extent)
    zero_point = min(max(0, least - first), greatest - last)
    return with_parameters(STORAGE[bits], step, zero_point) if first + zero_point >= least else None
