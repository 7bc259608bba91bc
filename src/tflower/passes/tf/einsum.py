"""The first steps in lowering an Einstein sum."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from tflower.dialects import tf
from tflower.ir import Value
from tflower.kernels.matmul import Label, einsum_labels
from tflower.passes.tf.sizes import ranked_shape
from tflower.rewrite import Unsupported


class Term(NamedTuple):
    value: Value
    labels: list[Label]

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
    if len(operands) > 2 or any(len(set(labels)) < len(labels) for labels in inputs):
        raise Unsupported("it takes a diagonal, or has more than two inputs")
    if any(isinstance(label, int) and label not in output for term in inputs for label in term):
        raise Unsupported("it sums over its ellipsis")
    others = inputs[::-1] if len(inputs) == 2 else [[]]
    terms = zip(operands, inputs, others, strict=True)
    return [Term(x, own).summed_except(output + other) for x, own, other in terms], output
