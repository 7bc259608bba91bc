import numpy as np

from tests.generated.drawing import BOOL, F32, I32, I64, INTEGERS, as_type, has_elements, step
from tests.generated.graph import constant, ops, require


@step(6)
def reduce(draw, x):
    count = draw.pick([1, 1, 2, 1, x.rank, 0])
    axes = [axis - x.rank * draw.chance(30) for axis in draw.order(x.rank)[:count]]
    op = draw.pick("All Any" if x.dtype == BOOL else "Sum Mean Max Min Sum Mean Prod")
    if op not in ("All", "Any", "Max", "Min"):
        x = as_type(x, F32, *(INTEGERS if op == "Sum" else (I32, I64)))
    over = draw.indices(axes[0] if len(axes) == 1 and draw.chance(30) else axes)
    is_valid = (lambda array, _: array.size) if op in ("Max", "Min", "Mean") else None
    keep_dims = draw.chance(45)
    result = draw.keep(ops(op, x, over, keep_dims=keep_dims, is_valid=is_valid))
    if len(axes) == 1 and draw.chance(30):
        if keep_dims:
            return ops.Squeeze(result, squeeze_dims=tuple(axes))
        return ops.ExpandDims(result, draw.axis(x.rank) if draw.chance(30) else axes[0])
    return result


@step(1)
def arg_extreme(draw, x):
    require(x.rank < 8)
    op, dtype = draw.pick("ArgMax ArgMin"), draw.pick([I64, I32])
    x, axis = as_type(x, F32, *INTEGERS), draw.axis(x.rank)
    return ops(op, x, axis, output_type=dtype, is_valid=has_elements)


@step(1)
def cumulative(draw, x):
    flags = {"exclusive": draw.chance(40), "reverse": draw.chance(40)}
    op = draw.pick("Cumsum Cumsum Cumprod")
    return ops(op, as_type(x, F32, I32, I64), draw.axis(x.rank), **flags)


@step(1)
def top_k(draw, x):
    require(x.rank)
    results = ops.results("TopKV2", as_type(x, F32, I32), draw.between(1, x.least(-1)))
    return draw.pick([draw.keep(result) for result in results])


@step(1)
def segments(draw, x):
    require(x.rank)
    count = draw.between(1, 4)
    ids = draw.positions([x.sizes[0] if x.shape[0] is None else x.shape[0]], count)
    x, kind = as_type(x, F32, I32), draw.pick("Sum Sum Max Min Prod")
    if x.shape[0] and draw.chance(30):
        rising = sorted(draw.between(0, count) for _ in range(x.shape[0]))
        return ops("Segment" + draw.pick("Sum Mean Max"), x, rising)
    return ops("UnsortedSegment" + kind, x, ids, count)


@step(1)
def search(draw, x):
    x = as_type(x, F32, I32)
    if x.rank != 2 or x.shape[0] is None:
        return ops.Bucketize(x, boundaries=(-1.0, 0.0, 0.5, 2.0, 6.0))
    rows = np.sort(draw.values([x.shape[0], draw.size()], x.dtype))
    return ops(draw.pick("LowerBound UpperBound"), constant(rows), x, is_valid=has_elements)


@step(1)
def norms_and_losses(draw, x):
    x, axis = as_type(x, F32), draw.axis(x.rank)
    require(x.always(np.size))
    if x.rank == 2 and draw.chance(50):
        labels = draw.positions([x.shape[0] or x.sizes[0]], x.least(1))
        return draw.pick(ops.results("SparseSoftmaxCrossEntropyWithLogits", x, labels))
    if draw.chance(50):
        return ops.CumulativeLogsumexp(x, axis, reverse=draw.chance(50))
    return ops.EuclideanNorm(x, [axis], keep_dims=draw.chance(50))
