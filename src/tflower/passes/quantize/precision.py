"""Which nodes compute in integers, and why the others do not."""

from collections.abc import Mapping
from typing import NamedTuple

from tflower.ir.types import F32, bits_of
from tflower.passes.quantize.layers import has_constant_bias, layer_of
from tflower.passes.quantize.nodes import Graph, Node, Role

_LARGE_CONSTANT = 1024
_NO_GAIN = "its neighbours are in float, so quantizing it would only lose precision"


class Precision(NamedTuple):
    widths: dict[Node, int]
    reasons: dict[Node, str]
    """For the nodes that stay in float."""


def decide(
    graph: Graph, wanted: Mapping[Node, int], ruled_out: Mapping[Node, str], all_of_it: bool
) -> Precision:
    """Unless `all_of_it` is to be quantized, stray ops among float ones are left alone."""
    reasons = dict(ruled_out)
    widths = {}
    for node, bits in wanted.items():
        if node.trained_type:
            bits = bits_of(node.trained_type.quantization.storage)
        if reason := reasons.get(node) or _obstacle(node, bits):
            reasons[node] = reason
        else:
            widths[node] = bits
    _leave_moves_of_floats(graph, widths, reasons)
    for island in _islands(graph, widths):
        if not _is_worth_it(graph, island, widths, all_of_it):
            for node in island:
                del widths[node]
                reasons[node] = _NO_GAIN
    return Precision(widths, reasons)


def _obstacle(node: Node, bits: int) -> str | None:
    if node.scheme is None or bits not in node.scheme.widths:
        is_other = node.scheme is not None
        return f"LiteRT has no {f'{bits}-bit' if is_other else 'integer'} kernel for it"
    if node.role is Role.OP and node.scheme.weights:
        layer = layer_of(node.op)
        if not (layer and has_constant_bias(node.op)):
            return "its weights or its bias are not constant"
        if layer.x.element is not F32 or not layer.weights.bound() + abs(layer.bias()).max() < 1e30:
            return "its weights are not finite"
    return None


def _leave_moves_of_floats(graph: Graph, widths: dict[Node, int], reasons: dict[Node, str]) -> None:
    """What was computed in float stays so until an op needs it quantized."""
    pending = [node for node in graph.nodes if node not in widths and not node.is_edge]
    while pending:
        for sink in graph.sinks(pending.pop()):
            if sink in widths and sink.shares_scale and sink.role is not Role.TRAINED:
                del widths[sink]
                reasons[sink] = "it only moves what an op in float gave"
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
    if any(node.is_edge or node.role is Role.TRAINED or _has_weights(node) for node in island):
        return True
    around = [n for node in island for n in graph.sources(node) + graph.sinks(node)]
    outside = [node.is_edge for node in around if node not in widths]
    return any(outside) and (all_of_it or all(outside))


def _has_weights(node: Node) -> bool:
    sizes = (use.value.constant.size for use in node.uses if use.value.constant is not None)
    is_product = node.kind == "BATCH_MATMUL" or bool(layer_of(node.op))
    return node.role is Role.OP and (is_product or max(sizes, default=0) >= _LARGE_CONSTANT)
