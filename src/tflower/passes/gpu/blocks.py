"""Moves between space and the batch, which other converters put around dilated convolutions."""

from tflower.dialects import tfl
from tflower.ir import Operation, Value
from tflower.passes.gpu.moving import borders_of
from tflower.passes.gpu.tensors import entries, sizes
from tflower.passes.tfl.rebuilding import reshape_to
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)


def _interleaved(first: list[int], second: list[int]) -> list[int]:
    return [each for pair in zip(first, second, strict=True) for each in pair]


@rules(tfl.space_to_batch_nd, opaque=True)
def transpose_blocks_to_batch(op: Operation, x: Value, block: Value, borders: Value) -> Replacement:
    if block.constant is None or borders.constant is None:
        return None
    steps, amounts = entries(block), borders_of(borders)
    spatial = len(steps)
    if any(map(any, amounts)):
        x = tfl.pad(x, [(0, 0), *amounts, *[(0, 0)] * (len(sizes(x)) - spatial - 1)])
    coarse = list(sizes(op.result)[1 : spatial + 1])
    split = tfl.reshape(x, [sizes(x)[0], *_interleaved(coarse, steps), -1])
    last = 2 * spatial + 1
    order = [*range(2, last, 2), 0, *range(1, last, 2), last]
    return reshape_to(tfl.transpose(split, order), sizes(op.result))


@rules(tfl.batch_to_space_nd, opaque=True)
def transpose_batch_to_blocks(op: Operation, x: Value, block: Value, borders: Value) -> Replacement:
    if block.constant is None or borders.constant is None:
        return None
    steps, wanted = entries(block), sizes(op.result)
    spatial = len(steps)
    coarse, rest = sizes(x)[1 : spatial + 1], wanted[spatial + 1 :]
    split = tfl.reshape(x, [*steps, wanted[0], *coarse, -1])
    last = 2 * spatial + 1
    order = [spatial, *_interleaved([*range(spatial + 1, last)], [*range(spatial)]), last]
    fine = [size * step for size, step in zip(coarse, steps, strict=True)]
    whole = reshape_to(tfl.transpose(split, order), (wanted[0], *fine, *rest))
    begin = [0, *(before for before, _ in borders_of(borders)), *[0] * len(rest)]
    return whole if whole.shape == wanted else tfl.slice_(whole, begin, wanted)
