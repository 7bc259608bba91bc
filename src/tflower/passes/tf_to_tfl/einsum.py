"""Expressing an Einstein sum as transposes, reshapes and one matrix product."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from tflower.dialects import tf
from tflower.ir import Value
from tflower.kernels.matmul import Label, einsum_labels
from tflower.passes.tf.sizes import RunTimeSize, multiply, ranked_shape, reshape_to, sizes_of
from tflower.rewrite import Replacement, RuleSet, Unsupported

prepare = RuleSet(tf.DIALECT)


class _Term(NamedTuple):
    value: Value
    labels: list[Label]

    def summed_except(self, needed: Collection[Label]) -> "_Term":
        axes = [axis for axis, label in enumerate(self.labels) if label not in needed]
        kept = [label for label in self.labels if label in needed]
        return _Term(tf.Sum(self.value, axes), kept) if axes else self

    def ordered(self, labels: Sequence[Label]) -> Value:
        return tf.Transpose(self.value, [self.labels.index(label) for label in labels])

    def sizes(self, labels: Sequence[Label]) -> list[RunTimeSize]:
        sizes = sizes_of(self.value)
        return [sizes[self.labels.index(label)] for label in labels]

    def as_matrices(
        self, batch: list[Label], rows: list[Label], columns: list[Label]
    ) -> tuple[Value, bool]:
        """A stack of matrices, and whether it is transposed: so, if that saves moving data."""
        swapped = self.labels == batch + columns + rows != batch + rows + columns
        groups = (columns, rows) if swapped else (rows, columns)
        sizes = [*self.sizes(batch), *(multiply(self.sizes(group)) for group in groups)]
        return reshape_to(self.ordered(batch + groups[0] + groups[1]), sizes), swapped


@prepare(tf.Einsum)
def expand_einsum(operands: list[Value], equation: str) -> Replacement:
    inputs, output = einsum_labels(equation, [len(ranked_shape(x)) for x in operands])
    if len(operands) > 2 or any(len(set(labels)) < len(labels) for labels in inputs):
        raise Unsupported("it takes a diagonal, or has more than two inputs")
    if any(isinstance(label, int) and label not in output for term in inputs for label in term):
        raise Unsupported("it sums over its ellipsis")
    terms = list(map(_Term, operands, inputs))
    if len(terms) == 1:
        return terms[0].summed_except(output).ordered(output)
    left = terms[0].summed_except(output + inputs[1])
    right = terms[1].summed_except(output + inputs[0])
    if _comes_second(left, right, output):
        left, right = right, left
    return _multiply(left, right, output).ordered(output)


def _own(term: _Term, other: _Term) -> list[Label]:
    return [label for label in term.labels if label not in other.labels]


def _comes_second(left: _Term, right: _Term, output: list[Label]) -> bool:
    """Weights belong on the right. Otherwise the output's last axis should come from there."""
    if (left.value.constant is None) != (right.value.constant is None):
        return left.value.constant is not None
    return bool(output) and output[-1] in _own(left, right)


def _multiply(left: _Term, right: _Term, output: list[Label]) -> _Term:
    batch = [label for label in output if label in left.labels and label in right.labels]
    inner = [label for label in left.labels if label not in output]
    rows, columns = _own(left, right), _own(right, left)
    if right.value.constant is not None:  # Reordering weights is free.
        columns.sort(key=output.index)
    # Against a single matrix, all but the last of the rows' axes can stay as they are.
    leading = batch or rows[:-1][:3]
    rows = [label for label in rows if label not in leading]
    x, adj_x = left.as_matrices(leading, rows, inner)
    y, adj_y = right.as_matrices(batch, inner, columns)
    product = tf.BatchMatMulV2(x, y, adj_x=adj_x, adj_y=adj_y)
    sizes = [*sizes_of(product)[:-2], *left.sizes(rows), *right.sizes(columns)]
    return _Term(reshape_to(product, sizes), leading + rows + columns)
