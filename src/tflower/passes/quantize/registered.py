"""Quantization as a pass, which has no data to calibrate on."""

from tflower.ir import Module
from tflower.passes.quantize.bounds import Bounds
from tflower.passes.quantize.integers import to_integers
from tflower.passes.quantize.nodes import Graph, Role
from tflower.passes.quantize.preparing import prepare_for_integers
from tflower.passes.quantize.trained import settle_trained_ranges
from tflower.rewrite import register_pass


@register_pass("tfl-quantize", activations=("8", "16"))
def quantize(module: Module, *, activations: str = "8") -> None:
    """Compute in integers wherever the ranges of training tell the types."""
    bits = int(activations)
    settle_trained_ranges(module, bits)
    if not any(node.role is Role.TRAINED for node in Graph(module).nodes):
        return
    prepare_for_integers(module, bits)
    graph = Graph(module)
    widths = {node: bits for node in graph.nodes if not node.is_edge}
    module.body = to_integers(graph, widths, Bounds(graph), {}).module.body
