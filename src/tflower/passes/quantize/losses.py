"""Ops whose integer kernels would run, but lose far more than rounding to their types does."""

from collections.abc import Mapping

from tflower.passes.quantize.kernel_types import KernelTypes
from tflower.passes.quantize.knowledge import Knowledge
from tflower.passes.quantize.nodes import Node, Role
from tflower.passes.quantize.parameters import parameters_of
from tflower.passes.quantize.propagation import Types

_MOST_WIDENING = {8: 16, 16: 1024}
_MOST_WIDENING_OF_TRAINED = 4


def losses(
    fitted: KernelTypes, widths: Mapping[Node, int], types: Types, knowledge: Knowledge
) -> dict[Node, str]:
    """With the reason for each."""
    found: dict[Node, str] = {}
    for node, bits in widths.items():
        if node.role is Role.TRAINED:
            found |= _coarser_than_trained(node, widths, types)
        elif node.role is Role.OP and node.scheme:
            if node.scheme.finest and _is_widened(node, bits, fitted, types, knowledge):
                found[node] = f"LiteRT's {node.kind} cannot give steps so much finer than it takes"
            if nearness_to_zero(node, node.scheme.accurate_from.get(bits), fitted, knowledge):
                found[node] = f"LiteRT's {node.kind} is inaccurate for inputs so near 0"
    return found


def _is_widened(
    node: Node, bits: int, fitted: KernelTypes, types: Types, knowledge: Knowledge
) -> bool:
    result = node.op.result
    given, wanted = fitted.of_value(node, result), types.of_value(result, bits)
    extent = knowledge.extent(result)
    varies = extent is not None and extent.low < extent.high
    return varies and parameters_of(given)[0] > _MOST_WIDENING[bits] * parameters_of(wanted)[0]


def _coarser_than_trained(node: Node, widths: Mapping[Node, int], types: Types) -> dict[Node, str]:
    assert node.trained_type
    x, trained_step = node.uses[0].value, parameters_of(node.trained_type)[0]
    source = types.graph.producer.get(x)
    if not (
        source and source.scheme and source in widths and widths[source] in source.scheme.fixed
    ):
        return {}
    step = parameters_of(types.of_value(x, widths[source]))[0]
    is_coarse = step > _MOST_WIDENING_OF_TRAINED * trained_step
    return {source: "its fixed steps are far coarser than the trained ones"} if is_coarse else {}


def nearness_to_zero(
    node: Node, steps: int | None, fitted: KernelTypes, knowledge: Knowledge
) -> float | None:
    """What so many `steps` of its input come to, if the input goes below that."""
    if steps is None or (extent := knowledge.extent(node.op.operands[0])) is None:
        return None
    least = steps * parameters_of(fitted.of_use(node, node.uses[0]))[0]
    return least if extent.low < least else None
