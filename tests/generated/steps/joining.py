from tests.generated.drawing import step
from tests.generated.graph import ops, require
from tests.generated.steps.elementwise import scale_or_shift


def _shuffled(draw, parts):
    return [parts[place] for place in draw.order(len(parts))] if draw.chance(30) else parts


@step(4)
def concatenate(draw, x):
    axis, parts = draw.axis(x.rank), [x]
    for _ in range(draw.between(1, 2)):
        sizes = x.sizes
        sizes[axis] = draw.pick([1, 2, 3, 0, *draw.dynamic_sizes])
        parts.append(draw.twin(x) if draw.chance(50) else draw.input(sizes, x.dtype))
    return ops.ConcatV2(*_shuffled(draw, parts), axis)


@step(2)
def pack(draw, x):
    parts = [x, *(draw.twin(x) for _ in range(draw.between(0, 2)))]
    return ops.Pack(*_shuffled(draw, parts), axis=draw.axis(x.rank + 1))


@step(3)
def split(draw, x):
    axis = draw.axis(x.rank)
    if draw.chance(50):
        count = draw.pick([n for n in (3, 2, 1) if all(size % n == 0 for size in x.sizes[axis])])
        parts = ops.results("Split", axis, x, num_split=count)
    else:
        first = draw.between(0, x.least(axis))
        rest = -1 if x.shape[axis] is None or draw.chance(40) else x.shape[axis] - first
        sizes = draw.indices(_shuffled(draw, [first, rest]))
        parts = ops.results("SplitV", x, sizes, axis, num_split=2)
    parts = [draw.keep(part) for part in parts]
    if len(parts) == 1 or draw.chance(50):
        return draw.pick(parts)
    if draw.chance(50):
        parts[0] = draw.attempt(scale_or_shift, parts[0])
    return ops.ConcatV2(*_shuffled(draw, parts), draw.axis(x.rank) if draw.chance(20) else axis)


@step(2)
def unpack(draw, x):
    axis = draw.axis(x.rank)
    require(x.shape[axis] in range(1, 7))
    parts = [draw.keep(part) for part in ops.results("Unpack", x, num=x.shape[axis], axis=axis)]
    if draw.chance(40):
        return draw.pick(parts)
    return ops.Pack(*_shuffled(draw, parts), axis=draw.axis(x.rank) if draw.chance(40) else axis)
