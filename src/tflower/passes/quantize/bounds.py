"""What is known of a model's tensors without data."""

from tflower.passes.quantize.knowledge import Knowledge
from tflower.passes.quantize.nodes import Graph


class Bounds(Knowledge):
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
