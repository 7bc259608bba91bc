"""The moves between space, batch and depth, in simpler `tf` ops."""

from tflower.dialects import tf
from tflower.dialects.tf.sizes import RunTimeSize, multiply, reshape_to, sizes_of, vector_of
from tflower.ir import Operation, Value
from tflower.passes.tf.positions import entries, minus, plus, quotient
from tflower.passes.tf.windows import run_in_nhwc
from tflower.rewrite import Replacement, RuleSet, Unsupported

rules = RuleSet(tf.DIALECT)
fallbacks = RuleSet(tf.DIALECT)

fallbacks(tf.DepthToSpace, tf.SpaceToDepth, name="move_blocks_in_nhwc")(run_in_nhwc)


@rules(tf.SpaceToBatch, tf.BatchToSpace)
def give_each_axis_its_block(op: Operation, block_size: int) -> Replacement:
    x, borders = op.operands
    general = tf.SpaceToBatchND if op.definition is tf.SpaceToBatch else tf.BatchToSpaceND
    return general(x, [block_size] * 2, borders)


def _regrouped(x: Value, parts: list[RunTimeSize], groups: list[list[int]]) -> Value:
    """`x` with its axes split into `parts`, and then an axis for each group of those."""
    moved = tf.Transpose(reshape_to(x, parts), [part for group in groups for part in group])
    return reshape_to(moved, [multiply(parts[part] for part in group) for group in groups])


@fallbacks(tf.DepthToSpace)
def depth_to_space_as_transpose(x: Value, block_size: int) -> Replacement:
    *outer, depth = sizes_of(x)
    parts = [*outer, block_size, block_size, quotient(depth, block_size**2)]
    return _regrouped(x, parts, [[0], [1, 3], [2, 4], [5]])


@fallbacks(tf.SpaceToDepth)
def space_to_depth_as_transpose(x: Value, block_size: int) -> Replacement:
    batch, height, width, depth = sizes_of(x)
    rows, columns = quotient(height, block_size), quotient(width, block_size)
    parts = [batch, rows, block_size, columns, block_size, depth]
    return _regrouped(x, parts, [[0], [1], [3], [2, 4, 5]])


def _blocks_and_borders(op: Operation) -> tuple[list[RunTimeSize], list[RunTimeSize]]:
    """The borders are those before and after every axis of the input."""
    x, block, pairs = op.operands
    known = block.entries()
    if known is None:
        raise Unsupported("the number of its block sizes is not known")
    rest = [0, 0] * (len(sizes_of(x)) - 1 - len(known))
    return entries(block, len(known)), [0, 0, *entries(pairs, 2 * len(known)), *rest]


@fallbacks(tf.SpaceToBatchND)
def space_to_batch_as_transpose(op: Operation, x: Value) -> Replacement:
    blocks, borders = _blocks_and_borders(op)
    x = tf.Pad(x, tf.Reshape(vector_of(borders), [-1, 2]))
    batch, *sizes = sizes_of(x)
    pairs = zip(sizes, blocks, strict=False)
    split = [part for size, n in pairs for part in (quotient(size, n), n)]
    parts, end = [batch, *split, *sizes[len(blocks) :]], 1 + len(split)
    others = [*range(1, end, 2), *range(end, len(parts))]
    return _regrouped(x, parts, [[*range(2, end, 2), 0], *([part] for part in others)])


@fallbacks(tf.BatchToSpaceND)
def batch_to_space_as_transpose(op: Operation, x: Value) -> Replacement:
    (blocks, borders), (batch, *sizes) = _blocks_and_borders(op), sizes_of(x)
    count, parts = len(blocks), [*blocks, quotient(batch, multiply(blocks)), *sizes]
    groups = [[count + 1 + i, i] if i < count else [count + 1 + i] for i in range(len(sizes))]
    whole = _regrouped(x, parts, [[count], *groups])
    cuts = map(plus, borders[::2], borders[1::2])
    return tf.Slice(
        whole, vector_of(borders[::2]), vector_of(list(map(minus, sizes_of(whole), cuts)))
    )
