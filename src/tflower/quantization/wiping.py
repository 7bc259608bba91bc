"""Finding parts of a tensor that its one scale leaves with next to no levels."""

from collections.abc import Iterator

import numpy as np

from tflower.dialects.tfl.schemes import Range
from tflower.errors import quote
from tflower.ir import Value
from tflower.ir.types import QuantizedType
from tflower.passes.quantize.knowledge import Knowledge
from tflower.passes.quantize.nodes import Node, Role
from tflower.passes.quantize.parameters import held_by, parameters_of
from tflower.quantization.fitting import Fit
from tflower.quantization.options import Options
from tflower.quantization.variants import Variant

_FEWEST_STEPS = 8
_FEWEST_STEPS_OF_A_CHANNEL = 3
"""Channels often differ somewhat, to no harm."""


def wiped_out(variant: Variant, knowledge: Knowledge, options: Options) -> list[str]:
    """A warning for each type that does that, with the remedy."""
    warnings: dict[QuantizedType, str] = {}
    channels = _channels(variant, knowledge) if isinstance(knowledge, Fit) else ()
    for node, element, part, extent in (*_parts(variant, knowledge), *channels):
        step, culprit = parameters_of(element)[0], _origin(variant, node)
        if culprit.role is Role.INPUT:
            remedies = [
                "bring the parts to like ranges before the model",
                "give them as separate inputs",
            ]
        else:
            remedies = [
                "bring the parts to like ranges in the model",
                "keep them in separate tensors",
            ]
        if variant.widths[node] == 8:
            remedies.append("use --quantize int16x8")
        if culprit.role is Role.OP and not options.integer_only:
            edges = "" if options.io_type == "float32" else " with --io-type float32"
            remedies.append(f"use --keep-float {quote(culprit.name)}{edges}")
        warnings.setdefault(
            element,
            f"{culprit.kind} {quote(culprit.name)} has one scale for {_shown(held_by(element))}, "
            f"so {part} ({_shown(extent)}) keeps only {round(extent.width / step) + 1} levels. "
            f"To avoid that, {', '.join(remedies[:-1])}, or {remedies[-1]}.",
        )
    return list(warnings.values())


def _parts(
    variant: Variant, knowledge: Knowledge
) -> Iterator[tuple[Node, QuantizedType, str, Range]]:
    """The tensors that are joined to others, or cut from them."""
    types, graph = variant.types, variant.graph
    for node, bits in variant.widths.items():
        if not (types and node.role is Role.OP and node.shares_scale and node.values):
            continue
        element = types.of_value(node.values[0], bits)
        joined = [(use.value, types.needed_at(node, use)) for use in node.activations]
        cut = [(value, knowledge.extent(value)) for value in node.values if graph.consumers[value]]
        for value, extent in (*joined, *cut):
            steps = extent.width / parameters_of(element)[0] if extent else 0
            varies = extent and extent.low < extent.high
            if extent and varies and steps < _FEWEST_STEPS and not _is_fixed(variant, node):
                yield node, element, quote(graph.producer[value].name), extent


def _channels(variant: Variant, fit: Fit) -> Iterator[tuple[Node, QuantizedType, str, Range]]:
    """Those of the model's inputs and outputs. Inside it, quiet channels are usual."""
    graph = variant.graph
    for edge in (node for node in graph.nodes if node.is_edge):
        for value in (*edge.values, *(use.value for use in edge.activations)):
            node = _quantizing(variant, edge, value)
            seen = fit.statistics.tensors.get(value)
            if not (variant.types and node and seen and seen.rows) or _is_fixed(variant, node):
                continue
            element = variant.types.of_value(value, variant.widths[node])
            lows, highs = seen.lows.min(0), seen.highs.max(0)
            steps = (np.maximum(highs, 0) - np.minimum(lows, 0)) / parameters_of(element)[0]
            is_busy = seen.nonzero > seen.rows / 2
            lost = np.flatnonzero(is_busy & (lows < highs) & (steps < _FEWEST_STEPS_OF_A_CHANNEL))
            if lost.size:
                others = f" and {lost.size - 1} more" if lost.size > 1 else ""
                part = f"channel {lost[0]}{others} of {edge.kind} {quote(edge.name)}"
                yield node, element, part, Range(float(lows[lost].min()), float(highs[lost].max()))


def _quantizing(variant: Variant, edge: Node, value: Value) -> Node | None:
    """A node that has the tensor at an edge in integers."""
    graph = variant.graph
    nodes = graph.consumers[value] if edge.role is Role.INPUT else graph.sources(edge)
    return next((node for node in (*nodes, edge) if node in variant.widths), None)


def _origin(variant: Variant, node: Node) -> Node:
    """The node that gave the tensor that `node` has, or that joined it from several."""
    while node.role is Role.OP and node.shares_scale:
        sources = variant.graph.sources(node)
        if len(node.uses) != 1 or len(sources) != 1:
            break
        (node,) = sources
    return node


def _is_fixed(variant: Variant, node: Node) -> bool:
    """Training or the kernel chose its scale: small probabilities, say, are meant to be small."""
    origin = _origin(variant, node)
    return origin.role is Role.TRAINED or bool(origin.scheme and origin.scheme.fixed)


def _shown(extent: Range) -> str:
    return f"{extent.low:.3g} to {extent.high:.3g}"
