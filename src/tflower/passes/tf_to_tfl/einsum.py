"""Expressing an Einstein sum as transposes, reshapes and one matrix product."""

from collections.abc import Sequence

from tflower.dialects import tf
from tflower.dialects.tf.sizes import RunTimeSize, multiply, reshape_to, sizes_of
from tflower.ir import Value
from tflower.kernels.matmul import Label
from tflower.passes.tf.einsum import Term, reduced_terms
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)


def _sizes(term: Term, labels: Sequence[Label]) -> list[RunTimeSize]:
    sizes = sizes_of(term.value)
    return [sizes[term.labels.index(label)] for label in labels]


def _as_matrices(
    term: Term, batch: list[Label], rows: list[Label], columns: list[Label]
) -> tuple[Value, bool]:
    """A stack of matrices, and whether it is transposed: so, if that saves moving data."""
    swapped = term.labels == batch + columns + rows != batch + rows + columns
    groups = (columns, rows) if swapped else (rows, columns)
    sizes = [*_sizes(term, batch), *(multiply(_sizes(term, group)) for group in groups)]
    return reshape_to(term.ordered(batch + groups[0] + groups[1]), sizes), swapped


def _aligned(term: Term, output: list[Label]) -> Value:
    """The term with its axes where the output has them, so that it broadcasts to that."""
    own = [label for label in output if label in term.labels]
    spanned = output[output.index(own[0]) :] if own else []
    sizes = dict(zip(own, _sizes(term, own), strict=True))
    ordered = term.ordered(own)
    return ordered if own == spanned else reshape_to(ordered, [sizes.get(a, 1) for a in spanned])


@prepare(tf.Einsum)
def expand_einsum(operands: list[Value], equation: str) -> Replacement:
    terms, output = reduced_terms(operands, equation)
    if len(terms) == 1:
        return terms[0].ordered(output)
    left, right = terms
    if set(left.labels) <= set(output):
        return _aligned(left, output) * _aligned(right, output)
    if _comes_second(left, right, output):
        left, right = right, left
    return _multiply(left, right, output).ordered(output)


def _comes_second(left: Term, right: Term, output: list[Label]) -> bool:
    """Weights belong on the right. Otherwise the output's last axis should come from there."""
    if (left.value.constant is None) != (right.value.constant is None):
        return left.value.constant is not None
    return bool(output) and output[-1] in left.own(right)


def _multiply(left: Term, right: Term, output: list[Label]) -> Term:
    batch = [label for label in output if label in left.labels and label in right.labels]
    inner = [label for label in left.labels if label not in output]
    rows, columns = left.own(right), right.own(left)
    if right.value.constant is not None:  # Reordering weights is free.
        columns.sort(key=output.index)
    # Against a single matrix, all but the last of the rows' axes can stay as they are.
    leading = batch or rows[:-1][:3]
    rows = [label for label in rows if label not in leading]
    x, adj_x = _as_matrices(left, leading, rows, inner)
    y, adj_y = _as_matrices(right, batch, inner, columns)
    product = tf.BatchMatMulV2(x, y, adj_x=adj_x, adj_y=adj_y)
    sizes = [*sizes_of(product)[:-2], *_sizes(left, rows), *_sizes(right, columns)]
    return Term(reshape_to(product, sizes), leading + rows + columns)
