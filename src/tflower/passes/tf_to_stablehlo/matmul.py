"""Lowering matrix products and Einstein sums to `dot_general`, which needs no reshapes."""

from collections.abc import Sequence

from tflower.dialects import stablehlo, tf
from tflower.ir import Value
from tflower.kernels.matmul import Label, einsum_labels
from tflower.passes.stablehlo.building import broadcast, common_size, transpose
from tflower.passes.stablehlo.sizes import extents_of
from tflower.passes.tf.einsum import Term, reduced_terms
from tflower.passes.tf_to_stablehlo.elementwise import conjugate
from tflower.rewrite import Replacement, RuleSet

legalize = RuleSet(tf.DIALECT)


@legalize(tf.MatMul)
def lower_matmul(x: Value, y: Value, transpose_a: bool, transpose_b: bool) -> Replacement:
    if not (transpose_a or transpose_b):
        return stablehlo.dot(x, y, element=x.element)
    dims = stablehlo.DotDimensions(contracting=((int(not transpose_a),), (int(transpose_b),)))
    return stablehlo.dot_general(x, y, dot_dimension_numbers=dims, element=x.element)


@legalize(tf.BatchMatMulV2)
def lower_batch_matmul(x: Value, y: Value, adj_x: bool, adj_y: bool) -> Replacement:
    equation = f"...{'ki' if adj_x else 'ik'},...{'jk' if adj_y else 'kj'}->...ij"
    (left, right), output = einsum_labels(equation, [x.rank or 0, y.rank or 0])
    x, y = conjugate(x) if adj_x else x, conjugate(y) if adj_y else y
    return _contract(Term(x, left), Term(y, right), output)


@legalize(tf.Einsum)
def lower_einsum(operands: list[Value], equation: str) -> Replacement:
    terms, output = reduced_terms(operands, equation)
    return terms[0].ordered(output) if len(terms) == 1 else _contract(terms[0], terms[1], output)


def _broadcast_against(term: Term, other: Term) -> Term:
    """Only the axes under an ellipsis may be 1 on one side."""
    shapes = [dict(zip(t.labels, t.value.shape or (), strict=True)) for t in (term, other)]
    extents = [dict(zip(t.labels, extents_of(t.value), strict=True)) for t in (term, other)]
    sizes = dict(extents[0])
    for label in shapes[0].keys() & shapes[1].keys():
        if isinstance(label, int) and shapes[1][label] not in (1, shapes[0][label]):
            choices = [
                (shape[label], own[label]) for shape, own in zip(shapes, extents, strict=True)
            ]
            sizes[label] = common_size(choices)
    if sizes == extents[0]:
        return term
    return Term(broadcast(term.value, list(sizes.values())), term.labels)


def _product_labels(left: Term, right: Term, output: Sequence[Label]) -> list[Label]:
    batch = [label for label in output if label in left.labels and label in right.labels]
    return batch + left.own(right) + right.own(left)


def _contract(left: Term, right: Term, output: list[Label]) -> Value:
    left, right = _broadcast_against(left, right), _broadcast_against(right, left)
    if _product_labels(right, left, output) == output != _product_labels(left, right, output):
        left, right = right, left
    labels = _product_labels(left, right, output)
    batch = [label for label in labels if label in left.labels and label in right.labels]
    inner = [label for label in left.labels if label not in output]
    batching, contracting = (
        (tuple(map(left.labels.index, group)), tuple(map(right.labels.index, group)))
        for group in (batch, inner)
    )
    product = stablehlo.dot_general(
        left.value,
        right.value,
        dot_dimension_numbers=stablehlo.DotDimensions(batching, contracting),
        element=left.value.element,
    )
    return transpose(product, list(map(labels.index, output)))
