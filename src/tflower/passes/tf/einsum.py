"""The first steps in lowering an Einstein sum."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from tflower.dialects import tf
from tflower.dialects.tf.sizes import multiply, ranked_shape, reshape_to, sizes_of
from tflower.ir import Value
from tflower.kernels.matmul import Label, einsum_labels
from tflower.rewrite import Unsupported


class Term(NamedTuple):
    value: Value
    labels: list[Label]

    def without_repeats(self) -> "Term":
        """The diagonal of each two axes that have one label."""
        label = next((label for label in self.labels if self.labels.count(label) > 1), None)
        if label is None:
            return self
        pair = [axis for axis, own in enumerate(self.labels) if own == label][:2]
        others = [axis for axis in range(len(self.labels)) if axis not in pair]
        square = tf.Transpose(self.value, others + pair)
        *leading, length, _ = sizes_of(square)
        flat = reshape_to(square, [*leading, multiply([length, length])])
        diagonal = tf.GatherV2(flat, tf.Range(0, length, 1) * (length + 1), len(leading))
        return Term(diagonal, [*(self.labels[axis] for axis in others), label]).without_repeats()

    def summed_except(self, needed: Collection[Label]) -> "Term":
        axes = [axis for axis, label in enumerate(self.labels) if label not in needed]
        kept = [label for label in self.labels if label in needed]
        return Term(tf.Sum(self.value, axes), kept) if axes else self

    def ordered(self, labels: Sequence[Label]) -> Value:
        return tf.Transpose(self.value, [self.labels.index(label) for label in labels])

    def own(self, other: "Term") -> list[Label]:
        return [label for label in self.labels if label not in other.labels]


def reduced_terms(operands: list[Value], equation: str) -> tuple[list[Term], list[Label]]:
    """One or two terms, each summed over the axes that only it has, and the output's labels."""
    inputs, output = einsum_labels(equation, [len(ranked_shape(x)) for x in operands])
    if len(operands) > 2:
        raise Unsupported("it has more than two inputs")
    if any(isinstance(label, int) and label not in output for term in inputs for label in term):
        raise Unsupported("it sums over its ellipsis")
    others = inputs[::-1] if len(inputs) == 2 else [[]]
    terms = zip(map(Term, operands, inputs), others, strict=True)
    return [term.without_repeats().summed_except(output + other) for term, other in terms], output
