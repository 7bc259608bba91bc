from tests.generated.drawing import BOOL, F32, I32, I64, INTEGERS, as_type, has_elements, step
from tests.generated.graph import ops, require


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
    op, dtype = draw.pick("ArgMax ArgMin"), draw.pick([I64, I32])
    x, axis = as_type(x, F32, I32, I64), draw.axis(x.rank)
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
    return ops.UnsortedSegmentSum(as_type(x, F32, I32), ids, count)
