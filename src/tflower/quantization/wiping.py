"""Finding parts of a tensor that its one scale leaves with next to no levels."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tflower.dialects.tfl.schemes import Range
from tflower.errors import quote
from tflower.ir import Array, Value
from tflower.ir.types import QuantizedType
from tflower.passes.quantize.kernel_types import typed_uses
from tflower.passes.quantize.knowledge import Knowledge
from tflower.passes.quantize.nodes import MOST_WIDENING, Graph, Node, Role
from tflower.passes.quantize.parameters import centred, covering, held_by, parameters_of
from tflower.quantization.fitting import WIDE_ROOM, Fit
from tflower.quantization.options import Options
from tflower.quantization.tensors import Observed
from tflower.quantization.variants import Variant

_FEWEST_STEPS = 8
_FEWEST_STEPS_OF_A_CHANNEL = 3
"""Channels often differ somewhat, to no harm."""
_END_OF_A_NAME = 64
_STEPS_OF_A_REMEDY = 24
_FEWEST_SEEN = 5
"""Fewer values may all be small by chance."""
_BUSY, _BUSY_INPUT = 1 / 2, 1 / 8
"""The share of a channel's values that are not 0. An input may be a flag that is seldom set."""

_Seen = dict[Value, Observed]


class _Part(NamedTuple):
    """Some elements of `whole`, which are lost with fewer steps than `fewest`."""

    whole: Value
    name: str
    extent: Range
    fewest: float


def wiped_out(variant: Variant, knowledge: Knowledge, options: Options) -> list[str]:
    """A warning for each tensor that suffers so, with the remedies."""
    if not variant.types:
        return []
    graph = variant.graph
    seen = knowledge.statistics.tensors if isinstance(knowledge, Fit) else {}
    warnings: list[str] = []
    told: set[Value] = set()
    for part in (*_moved_parts(graph, knowledge, seen), *_quiet_channels(variant, seen)):
        if part.whole in told or not (element := _harmful_type(variant, part)):
            continue
        mixed = _spread(graph, part.whole, lambda *link: _holds(*link) or _is_alike(seen, *link))
        told.update(mixed)
        culprit = _origin(graph, mixed)
        *remedies, last = _remedies(variant, mixed, part, element, options)
        levels = round(part.extent.width / _step(element)) + 1
        warnings.append(
            f"{culprit.kind} {quote(culprit.name)} has one scale for {_shown(held_by(element))}, "
            f"so {part.name} ({_shown(part.extent)}) keeps only {levels} level{'s' * (levels > 1)}"
            f". To avoid that, {', '.join(remedies)}, or {last}."
        )
    return warnings


def _moved_parts(graph: Graph, knowledge: Knowledge, seen: _Seen) -> Iterator[_Part]:
    """The tensors that are joined to others, or cut from them."""
    for node in graph.nodes:
        scheme = node.scheme
        if not (node.role is Role.OP and node.values and scheme and scheme.selects):
            continue
        if len(node.uses) == 1:
            whole = node.uses[0].value
            pairs = [(whole, v) for v in node.values if graph.consumers[v] and not _fills(v, whole)]
        else:  # Of a maximum, the smaller operand is meant to be lost.
            pairs = [(node.values[0], use.value) for use in node.activations if not scheme.clamps]
        for whole, value in pairs:
            extent, observed = knowledge.extent(value), seen.get(value)
            is_sure = not observed or observed.rows * observed.channels >= _FEWEST_SEEN
            if extent and extent.low < extent.high and is_sure and whole in graph.producer:
                yield _Part(whole, quote(graph.producer[value].name), extent, _FEWEST_STEPS)


def _quiet_channels(variant: Variant, seen: _Seen) -> Iterator[_Part]:
    """Those of the model's inputs and outputs. Inside it, quiet channels are usual."""
    for edge in (node for node in variant.graph.nodes if node.is_edge):
        busy = _BUSY_INPUT if edge.role is Role.INPUT else _BUSY
        for value in (*edge.values, *(use.value for use in edge.activations)):
            if value in seen and (element := _coarsest(variant, value)):
                lost = _lost_channels(seen[value], busy, _step(element))
                if lost.size:
                    others = f" and {lost.size - 1} more" if lost.size > 1 else ""
                    name = f"channel {lost[0]}{others} of {edge.kind} {quote(edge.name)}"
                    low, high = seen[value].lows[:, lost].min(), seen[value].highs[:, lost].max()
                    yield _Part(value, name, Range(float(low), float(high)), math.inf)


def _lost_channels(seen: Observed, busy: float, step: float = math.inf) -> Array:
    """Those that the tensor's other channels drown out in 8 bits, and that `step` does too."""
    extent = seen.extent()
    step = min(step, _step(covering(extent, 8))) if extent and extent.width < math.inf else 0
    lows, highs = seen.lows.min(0), seen.highs.max(0)
    widths = np.maximum(highs, 0) - np.minimum(lows, 0)
    is_telling = (seen.nonzero > max(busy * seen.rows, _FEWEST_SEEN - 1)) & (lows < highs)
    return np.flatnonzero(is_telling & (widths < _FEWEST_STEPS_OF_A_CHANNEL * step))


def _harmful_type(variant: Variant, part: _Part) -> QuantizedType | None:
    element = _coarsest(variant, part.whole)
    return element if element and part.extent.width < part.fewest * _step(element) else None


def _coarsest(variant: Variant, whole: Value) -> QuantizedType | None:
    """Of the types that all of `whole` passes through, even if it is made in float.

    None if training or a kernel chose the scale: small probabilities, say, are meant to be small.
    """
    graph, types = variant.graph, variant.types
    assert types
    holders = _spread(graph, whole, _holds)
    origin, nodes = _origin(graph, holders), _touching(graph, holders)
    if (origin.scheme and origin.scheme.fixed) or any(n.role is Role.TRAINED for n in nodes):
        return None
    elements = []
    for node in filter(variant.widths.__contains__, nodes):
        elements += [types.of_value(v, variant.widths[node]) for v in node.values if v in holders]
        elements += [types.of_use(node, use) for use in typed_uses(node) if use.value in holders]
    element = max(elements, key=_step, default=None)
    return element if element and _step(element) > _step_of_joined(variant, origin) else None


def _step_of_joined(variant: Variant, node: Node) -> float:
    """Up to this, `node` keeps about all that a kernel with a fixed scale gave it."""
    graph, steps = variant.graph, [0.0]
    for use in node.activations if node.shares_scale else ():
        if use.value in graph.producer:
            source = _origin(graph, _spread(graph, use.value, _holds))
            fixed = source.scheme and source.scheme.fixed.get(variant.widths.get(source, 0))
            steps += [MOST_WIDENING * fixed[0]] if fixed else []
    return max(steps)


def _spread(
    graph: Graph, start: Value, carries: Callable[[Node, Value, Value], bool]
) -> dict[Value, None]:
    """The tensors that `start` gets to or comes from, by nodes that carry one into the next."""
    found, pending = {start: None}, [start]
    while pending:
        value = pending.pop()
        near = [y for n in graph.consumers[value] for y in n.values if carries(n, value, y)]
        if node := graph.producer.get(value):
            near += [use.value for use in node.activations if carries(node, value, use.value)]
        pending += [each for each in near if each not in found]
        found |= dict.fromkeys(near)
    return found


def _holds(node: Node, value: Value, other: Value) -> bool:
    """Whether `other` has all elements of `value`, which is on the other side of `node`."""
    if not (node.scheme and node.scheme.selects):
        return False
    if value in node.values:
        return len(node.uses) == 1
    return (len(node.uses) > 1 and not node.scheme.clamps) or _fills(other, value)


def _is_alike(seen: _Seen, _: Node, value: Value, other: Value) -> bool:
    """Whether the same channels are too quiet for 8 bits in both."""
    if not (value in seen and other in seen and seen[value].channels == seen[other].channels):
        return False
    first, second = (_lost_channels(seen[each], _BUSY_INPUT) for each in (value, other))
    return bool(np.isin(first, second).any())


def _fills(value: Value, other: Value) -> bool:
    """Whether they have as many elements."""
    if value.shape is None or other.shape is None:
        return False
    return bool(math.prod(value.shape) == math.prod(other.shape))


def _touching(graph: Graph, values: Iterable[Value]) -> list[Node]:
    nodes = (n for v in values for n in (graph.producer.get(v), *graph.consumers[v]) if n)
    return sorted(set(nodes), key=lambda node: node.number)


def _origin(graph: Graph, values: Iterable[Value]) -> Node:
    producers = (graph.producer[value] for value in values if value in graph.producer)
    return min(producers, key=lambda node: node.number)


def _remedies(
    variant: Variant, mixed: Iterable[Value], part: _Part, element: QuantizedType, options: Options
) -> Iterator[str]:
    if _origin(variant.graph, mixed).role is Role.INPUT:
        yield from ("bring the parts to like ranges before the model", "give them as two inputs")
    else:
        yield from ("bring the parts to like ranges in the model", "keep them in separate tensors")
    wide_steps = part.extent.width / _step(centred(held_by(element), 16)) / WIDE_ROOM
    if options.bits == 8 and wide_steps >= _STEPS_OF_A_REMEDY:
        yield "use --quantize int16x8" + " --io-type int16" * options.has_integer_edges
    if not options.integer_only:
        nodes = _touching(variant.graph, mixed)
        flags = [f"--keep-float {quote(_as_pattern(name))}" for name in _to_keep(variant, nodes)]
        flags += ["--io-type float32"] * any(n.is_edge and n in variant.widths for n in nodes)
        yield from [f"use {' '.join(flags)}"] if flags else ()


def _as_pattern(name: str) -> str:
    """Short enough to be shown whole."""
    return (
        name
        if len(name) <= 2 * _END_OF_A_NAME
        else f"{name[:_END_OF_A_NAME]}*{name[-_END_OF_A_NAME:]}"
    )


def _to_keep(variant: Variant, nodes: Sequence[Node]) -> Iterable[str]:
    """An op that only moves what another of them gave will stay in float with that one."""
    inner = {node for node in nodes if not node.is_edge}
    return dict.fromkeys(
        node.name or node.kind
        for node in nodes
        if node.role is Role.OP and node in variant.widths
        if not node.shares_scale or inner.isdisjoint(variant.graph.sources(node))
    )


def _step(element: QuantizedType) -> float:
    return parameters_of(element)[0]


def _shown(extent: Range) -> str:
    return f"{extent.low:.3g} to {extent.high:.3g}"
