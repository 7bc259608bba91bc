import numpy as np

from tests.generated.drawing import F32, I32, I64, as_number, cast, step, times, vector
from tests.generated.graph import constant, ops, require


@step(6)
def reshape(draw, x):
    sizes = draw.sizes_of(x)
    for _ in range(draw.between(1, 2)):
        at = draw.between(0, len(sizes))
        match draw.between(0, 3), sizes[at : at + 1]:
            case 0, [int(size)] if size % 2 == 0:
                sizes[at : at + 1] = draw.pick([[2, size // 2], [size // 2, 2]])
            case 1, _:
                sizes.insert(at, 1)
            case 2, _:
                sizes = [sizes[place] for place in draw.order(len(sizes))]
            case _:
                at = max(at - 2, 0)
                sizes[at : at + 2] = [times(*sizes[at : at + 2])]
    if draw.chance(40) and x.always(np.size):
        sizes[draw.between(0, len(sizes) - 1)] = -1
    target = vector(sizes)
    result = ops.Reshape(x, draw.indices(target) if isinstance(target, list) else target)
    if draw.chance(15):
        return ops.Reshape(ops.Mul(draw.keep(as_number(result)), 2.0), ops.Shape(x))
    return result


@step(6)
def transpose(draw, x):
    require(x.rank > 1)
    order = draw.pick(
        [draw.order(x.rank), [0, *range(2, x.rank), 1], [0, x.rank - 1, *range(1, x.rank - 1)]]
    )
    return ops.Transpose(x, draw.indices(order))


@step(3)
def unit_axes(draw, x):
    ones = [axis - x.rank * draw.chance(30) for axis, size in enumerate(x.shape) if size == 1]
    if ones and draw.chance(60):
        return ops.Squeeze(x, squeeze_dims=(draw.pick(ones),) if draw.chance(70) else tuple(ones))
    return ops.ExpandDims(x, draw.indices(draw.axis(x.rank + 1)))


@step(2)
def broadcast(draw, x):
    if draw.chance(25):
        both = ops.BroadcastArgs(ops.Shape(x), ops.Shape(draw.operand_for(x)))
        return ops.BroadcastTo(x, both)
    sizes = [draw.size() if size == 1 else size for size in draw.sizes_of(x)]
    return ops.BroadcastTo(x, vector([draw.size()] * draw.chance(40) + sizes))


@step(1)
def tile(draw, x):
    require(x.rank)
    return ops.Tile(x, draw.indices([draw.pick([1, 2, 1, 1, draw.size()]) for _ in x.shape]))


@step(3)
def pad(draw, x):
    require(x.rank)
    borders = [[draw.pick([0, 1, 0, 0, 2]) for _ in range(2)] for _ in x.shape]
    match draw.between(0, 3):
        case 0:
            return ops.PadV2(x, draw.indices(borders), draw.constant([], x.dtype))
        case 1:
            mode = draw.pick("REFLECT SYMMETRIC")
            room = [max(x.least(axis) - (mode == "REFLECT"), 0) for axis in range(x.rank)]
            require(x.rank < 6 and x.always(np.size))
            return ops.MirrorPad(as_number(x), np.minimum(borders, np.c_[room]).tolist(), mode=mode)
        case 2:
            axis = draw.axis(x.rank)
            size = ops.GatherV2(ops.Shape(x), axis % x.rank, 0)
            to_multiple = ops.FloorMod(ops.Neg(size), draw.between(2, 4))
            borders[axis] = vector([0, to_multiple])
            return ops.Pad(x, ops.Pack(*borders))
    return ops.Pad(x, draw.indices(borders))


@step(1)
def reverse(draw, x):
    axis = draw.axis(x.rank)
    if draw.chance(40):
        return ops.Roll(x, [draw.between(-4, 4)], [axis])
    return ops.ReverseV2(x, [axis] if draw.chance(70) else list(range(x.rank)))


@step(3)
def shape_arithmetic(draw, x):
    """A number that is computed from sizes, and then used as a value or as a size."""
    axis = draw.axis(x.rank) % x.rank
    shape = ops.Shape(x, out_type=draw.pick([I32, I32, I64]))
    match draw.between(0, 3):
        case 0:
            count = ops.Size(x, out_type=shape.dtype)
        case 1:
            count = ops.Prod(ops.StridedSlice(shape, [axis], [0], [1], end_mask=1), [0])
        case 2:
            count = ops.GatherV2(ops.GatherV2(shape, draw.order(x.rank), 0), axis, 0)
        case _:
            count = ops.StridedSlice(shape, [axis], [axis + 1], [1], shrink_axis_mask=1)
    for _ in range(draw.between(0, 2)):
        op = draw.pick("AddV2 Mul Sub FloorDiv FloorMod Maximum Minimum")
        other = cast(ops.GatherV2(shape, 0, 0), count.dtype) if draw.chance(25) else None
        other = other or constant(draw.pick([2, 1, 3, -1, -2]), count.dtype)
        count = draw.keep(ops(op, count, other, is_valid=lambda _, divisor: divisor != 0))
    count = cast(count, I32)
    match draw.between(0, 5):
        case 0:
            return ops.Mul(x, cast(count, x.dtype)) if x.dtype in (F32, I32) else count
        case 1:
            start = draw.pick([0, 1, count])
            return ops.Range(start, ops.AddV2(start, count), draw.between(1, 2))
        case 2:
            return ops.Fill(vector([count, 2]), draw.constant([], x.dtype))
        case 3:
            multiples = vector([count if n == axis else 1 for n in range(x.rank)])
            return ops.Tile(x, multiples, is_valid=lambda _, counts: counts.min() >= 0)
        case 4:
            bounds = [vector([count]), [0]][:: draw.pick([1, -1])]
            mask = "end_mask" if bounds[1] == [0] else "begin_mask"
            return ops.StridedSlice(x, *bounds, [draw.pick([1, 1, -1, 2])], **{mask: 1})
    return ops.ConcatV2(cast(shape, I32), vector([count]), 0)
