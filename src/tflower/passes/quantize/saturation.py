"""The part of each tensor's range that its readers can tell apart.

Steps that are spent beyond it are wasted. For a mask of -1e9 in front of a softmax, they would be
all of them.
"""

import math

from tflower.dialects import tfl
from tflower.dialects.tfl.schemes import UNBOUNDED, Range
from tflower.ir import Value
from tflower.passes.constants import scalar
from tflower.passes.quantize.knowledge import Knowledge
from tflower.passes.quantize.nodes import Graph, Node, Role, Use
from tflower.passes.quantize.parameters import RELU_RANGES, extent_of, held_by, hull

_USUAL_CLASSES = 1024
_LEAST_MASKING = 1e3


class Saturation:
    def __init__(self, graph: Graph, knowledge: Knowledge, bits: int) -> None:
        self._knowledge = knowledge
        self._bits = bits
        self._limits: dict[Value, Range] = {}
        readers: dict[Value, list[Range]] = {}
        for node in reversed(graph.nodes):
            self._limits |= {v: hull(readers[v]) for v in node.values if v in readers}
            for use in node.activations:
                readers.setdefault(use.value, []).append(self.of_use(node, use))
        # A loop's values have readers that come before their node.
        self._limits |= {value: hull(limits) for value, limits in readers.items()}

    def of(self, value: Value) -> Range:
        return self._limits.get(value, UNBOUNDED)

    def of_use(self, node: Node, use: Use) -> Range:
        scheme, definition = node.scheme, node.op.definition
        if node.trained_type:
            return held_by(node.trained_type)
        if node.role is not Role.OP or not scheme or not node.values:
            return UNBOUNDED
        if definition is tfl.softmax:
            return self._of_logits(use.value, node.op.attrs["beta"])
        after = hull([self.of(value) for value in node.values])
        if definition is tfl.exp:
            return self._of_exponent(node.op.result, after)
        fused = node.op.attrs.get("fused_activation_function", "NONE")
        after = after.clipped(RELU_RANGES.get(fused, UNBOUNDED))
        if definition in (tfl.add, tfl.sub):
            return self._of_term(node, use, after)
        if definition is tfl.mul:
            return self._of_factor(node, use, after)
        if definition in (tfl.reduce_max, tfl.max_pool_2d):
            after = after.clipped(self._of_contenders(node.op.result))
        flat_beyond = scheme.flat_beyond.get(self._bits, UNBOUNDED)
        only_clips = node.only_selects or definition in tfl.FUSIBLE.values()
        return after.clipped(flat_beyond) if only_clips else flat_beyond

    def _of_logits(self, logits: Value, beta: float) -> Range:
        """Together, the classes that are clipped to this stay under half a step of probability."""
        classes = logits.shape[-1] if logits.shape else None
        count = classes if isinstance(classes, int) and classes else _USUAL_CLASSES
        margin = math.log(count * 2 ** (self._bits + 1)) / beta if beta > 0 else math.inf
        return Range(self._knowledge.lowest_peak(logits) - margin, math.inf)

    def _of_exponent(self, power: Value, shown: Range) -> Range:
        """Below this the power rounds to 0, even in a type that holds a quarter of its range."""
        peak = (self._knowledge.extent(power) or UNBOUNDED).clipped(shown).high
        if not 0 < peak < math.inf:
            return UNBOUNDED
        return Range(math.log(peak / 2 ** (self._bits + 3)), math.inf)

    def _of_contenders(self, greatest: Value) -> Range:
        seen = self._knowledge.extent(greatest) or UNBOUNDED
        return Range(seen.low - seen.width, math.inf)

    def _of_factor(self, node: Node, use: Use, product: Range) -> Range:
        """In `mask * -1e9` it is the constant that is cut down, as no kernel could cut the mask."""
        x, k = sorted(node.op.operands, key=lambda operand: operand.constant is not None)
        if k.constant is None or x.constant is not None:
            return UNBOUNDED
        sign = self._knowledge.sign_of_mask(x) if k.constant.bound() >= _LEAST_MASKING else 0
        factor = sign if use.value is k else 0 if sign else scalar(k.constant)
        if not factor or not math.isfinite(factor):
            return UNBOUNDED
        return Range(*sorted(end / factor for end in product))

    def _of_term(self, node: Node, use: Use, total: Range) -> Range:
        other = node.op.operands[1 - use.place]
        known = self._knowledge.extent(other) if other.constant is None else None
        rest = known if other.constant is None else extent_of(other.constant)
        if rest is None:
            return UNBOUNDED
        if node.op.definition is tfl.sub and use.place:
            low, high = rest.low - total.high, rest.high - total.low
        elif node.op.definition is tfl.sub:
            low, high = total.low + rest.low, total.high + rest.high
        else:
            low, high = total.low - rest.high, total.high - rest.low
        return Range(low, high) if low <= high else UNBOUNDED
