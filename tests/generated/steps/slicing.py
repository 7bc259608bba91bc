import numpy as np

from tests.generated.drawing import BOOL, F32, I32, I64, as_number, as_type, cast, step, vector
from tests.generated.graph import constant, ops, require


def _strided(draw, x):
    """The bounds and masks of a subscript such as `x[1:, None, ..., -1]`."""
    require(x.rank)
    rows, masks, axis = [], {}, 0

    def mark(name):
        masks[f"{name}_mask"] = masks.get(f"{name}_mask", 0) | 1 << len(rows)

    while axis < x.rank and not (rows and draw.chance(15)):
        size, kind, row = x.least(axis), draw.between(0, 9), (0, 0, 1)
        if kind == 9:
            mark("new_axis")
        elif kind == 8 and "ellipsis_mask" not in masks:
            mark("ellipsis")
            axis = draw.between(axis, x.rank)
        elif kind == 7 and size:
            mark("shrink_axis")
            at = draw.between(-size, size - 1)
            row, axis = (at, at + 1, 1), axis + 1
        else:
            pace = draw.pick([1, 1, 1, 2, -1, -2])
            bounds = [draw.pick([0, 1, -size, -2]), draw.pick([size, -1, 2, size + 3])]
            row, axis = (*bounds[:: 1 if pace > 0 else -1], pace), axis + 1
            for name in ("begin", "end"):
                if draw.chance(60):
                    mark(name)
        rows.append(row)
    dtype = draw.indices(0).dtype
    return [constant(column, dtype) for column in zip(*rows, strict=True)], masks


@step(5)
def strided_slice(draw, x):
    bounds, masks = _strided(draw, x)
    return ops.StridedSlice(x, *bounds, **masks)


@step(1)
def update_slice(draw, x):
    bounds, masks = _strided(draw, x)
    update = draw.twin(ops.StridedSlice(x, *bounds, **masks))
    return ops.TensorStridedSliceUpdate(x, *bounds, update, **masks)


@step(2)
def plain_slice(draw, x):
    require(x.rank)
    starts, sizes = [], []
    for axis in range(x.rank):
        size = x.least(axis)
        starts.append(draw.between(0, size - 1) if size and draw.chance(35) else 0)
        sizes.append(draw.between(min(size, 1), size - starts[-1]) if draw.chance(50) else -1)
    if sizes[0] > 0 and draw.chance(30):
        starts[0] = cast(draw.positions([], x.least(0) - sizes[0] + 1), I32)
    return ops.Slice(x, vector(starts), sizes)


@step(3)
def gather(draw, x):
    axis = draw.axis(x.rank)
    count, kind = x.least(axis), draw.between(0, 4)
    if kind == 0:
        return ops.GatherV2(x, draw.order(count) if draw.chance(40) else list(range(count)), axis)
    batch = draw.between(0, axis % x.rank) if kind == 1 else 0
    leading = [
        size if fixed is None else fixed for size, fixed in zip(x.sizes, x.shape, strict=True)
    ]
    shape = [*leading[:batch], *(draw.size() for _ in range(draw.between(0, 2)))]
    return ops.GatherV2(x, draw.positions(shape, count), axis, batch_dims=batch)


def _coordinates(draw, x):
    depth = draw.between(1, x.rank)
    count = min(x.least(axis) for axis in range(depth))
    return draw.positions([*(draw.size() for _ in range(draw.between(1, 2))), depth], count)


@step(1)
def gather_nd(draw, x):
    return ops.GatherNd(x, _coordinates(draw, x))


@step(1)
def scatter(draw, x):
    x = as_type(x, F32, I32)
    places = _coordinates(draw, x)
    updates = draw.twin(ops.GatherNd(x, places))
    if draw.chance(25):
        return ops.ScatterNd(places, updates, ops.Shape(x, out_type=places.dtype))
    return ops("TensorScatter" + draw.pick("Add Update Max Update Sub Min"), x, places, updates)


@step(1)
def one_hot(draw, x):
    require(x.rank < 5)
    labels, dtype = as_type(x, I32, I64), draw.pick([F32, I32])
    on, off = (draw.constant([], dtype) for _ in range(2))
    return ops.OneHot(labels, draw.between(1, 4), on, off, axis=draw.between(-1, x.rank))


@step(1)
def bands(draw, x):
    require(x.rank > 1 and x.always(np.size))
    x, reach = as_number(x), min(x.least(-1), x.least(-2))
    if draw.chance(60):
        k = sorted(draw.between(1 - reach, reach - 1) for _ in range(draw.between(1, 2)))
        align = draw.pick("RIGHT_LEFT LEFT_RIGHT")
        part = draw.keep(ops.MatrixDiagPartV3(x, k, constant(0, x.dtype), align=align))
        match draw.between(0, 2):
            case 1:
                return ops.MatrixSetDiagV3(x, draw.twin(part), k, align=align)
            case 2:
                return ops.MatrixDiagV3(part, k, -1, -1, constant(2, x.dtype), align=align)
        return part
    return ops.MatrixBandPart(x, draw.between(-1, reach), draw.between(-1, reach))


@step(1)
def mask(draw, x):
    """The data decide a size, so StableHLO cannot have it."""
    require(x.rank and not draw.depth and draw.chance(20))
    found = ops.Where(draw.input(x.sizes[:1], BOOL))
    return ops.GatherV2(x, ops.Squeeze(found, squeeze_dims=(1,)), 0)


@step(1)
def pick_at_run_time(draw, x):
    """`x[:, i]`, or a part that is as long as another tensor."""
    axis = draw.between(0, x.rank - 1)
    skipped, zeros, ones = (1 << axis) - 1, [0] * axis, [1] * (axis + 1)
    masks = {"begin_mask": skipped, "end_mask": skipped}
    if draw.chance(50):
        start = ops.Sub(cast(draw.positions([], 2 * x.least(axis)), I32), x.least(axis))
        end, masks["shrink_axis_mask"] = ops.AddV2(start, 1), 1 << axis
    else:
        other = draw.pick(y for y in draw.pool if y.rank)
        size = ops.GatherV2(ops.Shape(other), draw.between(0, other.rank - 1), 0)
        start, end = draw.pick([(0, size), (ops.Neg(size), 99), (1, size), (size, -1)])
    return ops.StridedSlice(x, vector([*zeros, start]), vector([*zeros, end]), ones, **masks)


@step(1)
def reverse_sequence(draw, x):
    require(x.rank > 1 and x.always(np.size))
    batch, axis, *_ = draw.order(x.rank)
    lengths = draw.positions([x.shape[batch] or x.sizes[batch]], x.least(axis) + 1)
    return ops.ReverseSequence(x, lengths, batch_dim=batch, seq_dim=axis)


@step(1)
def sometimes_empty(draw, x):
    axes = [axis for axis, size in enumerate(x.shape) if size is None]
    axis = draw.pick(axes)
    starts = [x.least(axis) * (place == axis) for place in range(x.rank)]
    return ops.Slice(x, starts, [-1] * x.rank)
