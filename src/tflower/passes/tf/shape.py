"""Simplifying reshapes and transposes."""

from tflower.dialects import tf
from tflower.dialects.tf.identity import through_identities
from tflower.dialects.tf.permutations import constant_order, inverse, is_identity, permuted
from tflower.dialects.tf.shape import format_order
from tflower.dialects.tf.sizes import constant_target, with_rank
from tflower.ir import Const, Dense, ElementType, Operation, Val, Value, is_static, one_of
from tflower.ir.types import I32, Kind
from tflower.passes.tf.editing import order_of, uncovered
from tflower.rewrite import Replacement, RuleSet

canonical = RuleSet(tf.DIALECT)
rules = RuleSet(tf.DIALECT)
spelling = RuleSet(tf.DIALECT)
"""Kept apart from `rules`: `tfl-prepare-tf` gives a matrix product transposes of any size."""


@canonical(
    tf.Reshape, tf.Squeeze, tf.BroadcastTo, tf.Tile, tf.Pad, tf.PadV2, tf.MirrorPad, tf.Slice
)
def drop_op_that_keeps_shape(op: Operation, x: Value) -> Replacement:
    """These ops change no element unless they change the shape."""
    return x if x.has_shape_of(op.result) else None


@rules(tf.ShapeN)
def take_each_shape(values: list[Value], out_type: ElementType) -> Replacement:
    return [tf.Shape(x, out_type=out_type) for x in values]


@rules(tf.ConjugateTranspose)
def conjugate_then_transpose(x: Value, perm: Value) -> Replacement:
    return tf.Transpose(tf.Conj(x) if x.element.kind is Kind.COMPLEX else x, perm)


@rules(tf.Squeeze, tf.ExpandDims)
def use_reshape(op: Operation, x: Value) -> Replacement:
    target = constant_target(op.result.shape)
    return None if target is None else tf.Reshape(x, target)


@rules(tf.Reshape)
def reshape_to_constant(op: Operation, x: Value, shape: Value) -> Replacement:
    """With one dynamic size, -1 stands for it and the shape arithmetic is not needed."""
    if shape.constant is not None and shape.element is I32 and shape.rank == 1:
        return None
    target = constant_target(op.result.shape)
    return None if target is None else tf.Reshape(x, target)


@canonical(tf.Reshape(one_of(tf.Reshape, tf.Squeeze, tf.ExpandDims)().named("inner"), Val.shape))
def merge_reshapes(inner: Operation, shape: Value) -> Replacement:
    return tf.Reshape(inner.operands[0], shape)


@canonical(tf.Transpose)
def drop_idle_transpose(op: Operation, x: Value) -> Replacement:
    order = order_of(op)
    if order is None:
        return None
    return x if is_identity(order) else uncovered(through_identities(x), order, op)


@rules(tf.Transpose(tf.Transpose(Val.inner, Val.first), Val.second))
def merge_transposes(inner: Value, first: Value, second: Value) -> Replacement:
    before, after = constant_order(first), constant_order(second)
    return tf.Transpose(inner, permuted(before, after)) if before and after else None


@spelling(tf.MatMul)
def give_matrices_their_rank(op: Operation, x: Value, y: Value) -> Replacement:
    if x.shape is not None and y.shape is not None:
        return None
    return op.rebuild(*(with_rank(m, 2) if m.shape is None else m for m in (x, y)))


@spelling(tf.Transpose)
def transpose_unit_axes_by_reshaping(op: Operation, x: Value) -> Replacement:
    """Axes of size 1 can go anywhere without changing the order of the elements."""
    order, target = order_of(op), constant_target(op.result.shape)
    if order is None or x.shape is None or target is None:
        return None
    moved = [axis for axis in order if x.shape[axis] != 1]
    return tf.Reshape(x, target) if moved == sorted(moved) else None


@rules(
    tf.Transpose(
        one_of(tf.Softmax, tf.LogSoftmax)(tf.Transpose(Val.inner, Val.first).once())
        .once()
        .named("softmax"),
        Val.second,
    )
)
def move_only_the_axis_of_a_softmax(
    softmax: Operation, inner: Value, first: Value, second: Value
) -> Replacement:
    """TensorFlow swaps that axis with the last. A move can cancel a change of layout."""
    before, after = constant_order(first), constant_order(second)
    if not (before and after) or before == (plain := (*sorted(before[:-1]), before[-1])):
        return None
    result = softmax.rebuild(tf.Transpose(inner, plain))
    return tf.Transpose(result, permuted(permuted(inverse(plain), before), after))


def dense_layer_after(op: Operation) -> Operation | None:
    """If `op` flattens all but the batch, and only for a product with weights of its own: that."""
    if op.definition is not tf.Reshape or not op.result.has_one_use:
        return None
    (product,) = op.result.users
    before, after = op.operands[0].shape, op.result.shape
    if product.definition is not tf.MatMul or product.attrs["transpose_a"]:
        return None
    rows, weights = product.operands
    flattens = before and after and before[0] == after[0] and is_static(before[1:])
    is_own = weights.constant is not None and weights.has_one_use
    return product if flattens and is_own and rows is op.result else None


@rules(
    tf.MatMul(tf.Reshape(tf.Transpose(Val.image, Val.perm), Val.shape).named("flatten"), Const.w)
)
def reorder_weights_instead_of_flattened_input(
    op: Operation,
    flatten: Operation,
    image: Value,
    perm: Value,
    shape: Value,
    w: Dense,
    transpose_b: bool,
) -> Replacement:
    order, sizes = constant_order(perm), (flatten.operands[0].shape or ())[1:]
    if not order or order[0] or not dense_layer_after(flatten) or not is_static(sizes):
        return None
    by_output = w if transpose_b else w.transpose((1, 0))
    reordered = by_output.reshape((by_output.shape[0], *sizes)).transpose(inverse(order))
    return op.rebuild(
        tf.Reshape(image, shape), reordered.reshape(by_output.shape), transpose_b=True
    )


@rules(tf.DataFormatVecPermute(one_of(tf.Pack)(axis=0).named("pack")))
def pack_in_the_other_format(pack: Operation, src_format: str, dst_format: str) -> Replacement:
    order = format_order(len(pack.operands), src_format, dst_format)
    return tf.Pack(*(pack.operands[place] for place in order))
