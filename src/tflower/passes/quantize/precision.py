"""Which nodes compute in integers, and why the others do not."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tflower.dialects import tfl
from tflower.dialects.tfl.runtime import needs_release
from tflower.ir import OpDef, Operation, Value
from tflower.ir.types import BOOL, F32, I8, I16, I32, I64, U8, bits_of
from tflower.passes.quantize.layers import has_constant_bias, layer_of
from tflower.passes.quantize.nodes import Graph, Node, Role
from tflower.passes.quantize.parameters import extent_of

_LARGE_CONSTANT = 1024
_COUNTED = (BOOL, I8, U8, I16, I32, I64)
_KEEPING_WHOLE = (tfl.cast, tfl.add, tfl.sub, tfl.mul, tfl.abs_, tfl.neg, tfl.cumsum)
_CHOOSING = (tfl.arg_max, tfl.arg_min, tfl.topk_v2, tfl.multinomial, tfl.shape)
_POLES: dict[OpDef, int] = {
    tfl.div: 1,
    tfl.floor_div: 1,
    tfl.floor_mod: 1,
    tfl.log: 0,
    tfl.rsqrt: 0,
    tfl.pow_: 0,
}
"""The operand that must not become 0."""
_ENDS_LOOP = "it decides when a loop ends, which rounding could put off for ever"
_NO_GAIN = "its neighbours are in float, so quantizing it would only lose precision"


class Precision(NamedTuple):
    widths: dict[Node, int]
    reasons: dict[Node, str]
    """For the nodes that stay in float."""


def decide(
    graph: Graph, wanted: Mapping[Node, int], ruled_out: Mapping[Node, str], all_of_it: bool
) -> Precision:
    """Unless `all_of_it` is to be quantized, stray ops among float ones are left alone."""
    reasons = dict.fromkeys(_deciding_loops(graph), _ENDS_LOOP) | dict(ruled_out)
    widths = {}
    for node, bits in wanted.items():
        bits = max(bits, node.least_bits)
        if node.trained_type:
            bits = bits_of(node.trained_type.quantization.storage)
        if reason := reasons.get(node) or node.obstacle or _obstacle(node, bits, all_of_it):
            reasons[node] = reason
        else:
            widths[node] = bits
    for node in _handing_on_ids(graph):
        if widths.pop(node, None):
            reasons[node] = "it is cast to integers, which rounding would change"
    _leave_divisors_of_floats(graph, widths, reasons)
    _leave_moves_of_floats(graph, widths, reasons, all_of_it)
    for island in _islands(graph, widths):
        if not _is_worth_it(graph, island, widths, all_of_it):
            for node in island:
                del widths[node]
                reasons[node] = _NO_GAIN
    return Precision(widths, reasons)


def _obstacle(node: Node, bits: int, all_of_it: bool) -> str | None:
    if node.scheme is None or bits not in node.scheme.widths:
        return _why_no_kernel(node, bits)
    if too_new := needs_release(node.scheme.since.get(bits, "0.0"), f"for {bits} bits"):
        return f"LiteRT's {node.kind} {too_new}"
    if node.scheme.counts:
        if node.uses or node.op.operands[0].element not in _COUNTED:
            return "it converts between floats and another type"
        return None if all_of_it else "it only makes floats of integers"
    if node.role is Role.OP and node.scheme.weights:
        layer = layer_of(node.op)
        if not (layer and has_constant_bias(node.op)):
            return "its weights or its bias are not constant"
        if layer.x.element is not F32 or not layer.weights.bound() + abs(layer.bias()).max() < 1e30:
            return "its weights are not finite"
    return None


def _why_no_kernel(node: Node, bits: int) -> str:
    if node.scheme and node.scheme.lacking:
        return f"LiteRT's integer {node.kind} {node.scheme.lacking}"
    if node.scheme:
        return f"LiteRT has no {bits}-bit kernel for it"
    if node.op.definition.stateful_operands:
        return "a fused recurrent op is not quantized, but its steps are without --fuse-rnn"
    return "LiteRT has no integer kernel for it"


def _handing_on_ids(graph: Graph) -> list[Node]:
    """Inputs and moves. Keras gives an embedding a float input, unless it is told otherwise."""
    pending = [
        n for n in graph.nodes if n.op.definition is tfl.cast and n.op.result.element.is_integer
    ]
    found: dict[Node, None] = {}
    counting = _counting(graph) if pending else set()
    while pending:
        for source in graph.sources(pending.pop()):
            hands_on = source.role is Role.INPUT or source.shares_scale or source in counting
            if hands_on and source.role is not Role.TRAINED and source not in found:
                found[source] = None
                pending.append(source)
    return list(found)


def _counting(graph: Graph) -> set[Node]:
    """Arithmetic on whole numbers in floats, as a file for the GPU has on the way to a table."""
    found: set[Node] = set()

    def is_whole(x: Value) -> bool:
        if x.constant is None:
            return graph.producer.get(x) in found
        values = x.constant.array()
        return bool((values == values.round()).all())

    for node in graph.nodes:
        selects = node.scheme and node.scheme.selects
        is_exact = node.role is Role.OP and (selects or node.op.definition in _KEEPING_WHOLE)
        if is_exact and all(is_whole(use.value) for use in (*node.activations, *node.uses)):
            found.add(node)
    return found


def _deciding_loops(graph: Graph) -> Iterator[Node]:
    """The floats in a loop that its condition depends on, but for those behind a chosen index."""
    deciding: set[Value] = set()
    for loop in graph.module.body.walk():
        if loop.definition is tfl.while_:
            deciding |= _behind_condition(loop)
    for node in graph.nodes if deciding else ():
        given = node.op.results if node.role is Role.OP else node.values
        if not deciding.isdisjoint(given):
            yield node


def _behind_condition(loop: Operation) -> set[Value]:
    inside = set(loop.walk())
    sources: dict[Value, list[Value]] = {}
    for op in inside:
        if op.definition not in _CHOOSING:
            taken = op.operands + [x for region in op.regions for x in region.yielded]
            sources |= dict.fromkeys(op.results, taken)
    for op in (loop, *inside):
        if op.definition is tfl.while_:
            condition, body = op.regions
            for place, initial in enumerate(op.operands):
                alike = [condition.arguments[place], body.arguments[place], op.results[place]]
                sources |= {value: [initial, body.yielded[place]] for value in alike}
    found, pending = set(), list(loop.regions[0].yielded)
    while pending:
        value = pending.pop()
        if value in sources and value not in found:
            found.add(value)
            pending += sources[value]
    return found


def _leave_divisors_of_floats(
    graph: Graph, widths: dict[Node, int], reasons: dict[Node, str]
) -> None:
    """Rounding would lose the small constant in `x / (y + 1e-7)`."""
    pending = [(node.kind, x) for node in graph.nodes if node not in widths for x in _poles(node)]
    seen = set()
    while pending:
        kind, value = pending.pop()
        source = graph.producer.get(value)
        if source is None or source.role is not Role.OP or source in seen:
            continue
        seen.add(source)
        if widths.pop(source, None):
            reasons[source] = f"it could round to 0, of which a {kind} in float makes infinity"
            pending += [(source.kind, x) for x in _poles(source)]
        only_moves = source.shares_scale and source.scheme and not source.scheme.clamps
        if only_moves or source.op.definition is tfl.sqrt:
            pending += [(kind, use.value) for use in source.activations]


def _poles(node: Node) -> list[Value]:
    op = node.op
    if op.definition is tfl.pow_ and (exponent := op.operands[1].constant) is not None:
        return op.operands[:1] if extent_of(exponent).low < 0 else []
    return [op.operands[_POLES[op.definition]]] if op.definition in _POLES else []


def _leave_moves_of_floats(
    graph: Graph, widths: dict[Node, int], reasons: dict[Node, str], all_of_it: bool
) -> None:
    """What was computed in float stays so until an op needs it quantized."""
    pending = [node for node in graph.nodes if node not in widths]
    while pending:
        source = pending.pop()
        for sink in graph.sinks(source):
            if sink not in widths or sink.role is Role.TRAINED:
                continue
            if sink.shares_scale and not source.is_edge:
                reasons[sink] = "it only moves what an op in float gave"
            elif sink.role is Role.OP and not sink.values and not all_of_it:
                reasons[sink] = "it only compares floats"
            else:
                continue
            del widths[sink]
            pending.append(sink)


def _islands(graph: Graph, widths: Mapping[Node, int]) -> list[list[Node]]:
    islands, seen = [], set()
    for start in widths:
        if start not in seen:
            seen.add(start)
            islands.append([start])
            for node in islands[-1]:  # It grows meanwhile.
                for neighbour in graph.sources(node) + graph.sinks(node):
                    if neighbour in widths and neighbour not in seen:
                        seen.add(neighbour)
                        islands[-1].append(neighbour)
    return islands


def _is_worth_it(
    graph: Graph, island: list[Node], widths: Mapping[Node, int], all_of_it: bool
) -> bool:
    """Arithmetic on sizes and on a loop's counter has neither weights nor a model's data."""
    if all_of_it or any(
        node.is_edge or node.role is Role.TRAINED or _has_weights(node) for node in island
    ):
        return True
    around = [n for node in island for n in graph.sources(node) + graph.sinks(node)]
    outside = [node.is_edge for node in around if node not in widths]
    return bool(outside) and all(outside)


def _has_weights(node: Node) -> bool:
    sizes = (use.value.constant.size for use in node.uses if use.value.constant is not None)
    is_product = node.kind == "BATCH_MATMUL" or bool(layer_of(node.op))
    return node.role is Role.OP and (is_product or max(sizes, default=0) >= _LARGE_CONSTANT)
