import numpy as np

from tests.generated.drawing import F32, as_float, as_rank, has_elements, step
from tests.generated.graph import constant, ops, require


def _per_channel(draw, x, layout):
    sizes = [x.sizes[layout.index("C") if layout.startswith("NC") else -1]]
    if len(set(sizes[0])) > 1 or draw.chance(10):
        return draw.input(sizes, x.dtype)
    return draw.constant(sizes[0][:1], x.dtype)


@step(2)
def bias_add(draw, x, layout=None):
    require(x.rank > 1)
    x, layout = as_float(x), layout or draw.pick("NHWC NHWC NCHW")
    layout = "NCHW" if layout.startswith("NC") and x.rank > 2 else "NHWC"
    return ops.BiasAdd(x, _per_channel(draw, x, layout), data_format=layout)


@step(2)
def batch_norm(draw, x, layout=None):
    x = as_float(x if x.rank == 5 else as_rank(draw, x, 4))
    is_first = layout.startswith("NC") if layout else draw.chance(30)
    layout = ("NHWC", "NCHW", "NDHWC", "NCDHW")[is_first + 2 * (x.rank == 5)]
    scale, offset, mean, spread = (_per_channel(draw, x, layout) for _ in range(4))
    statistics, is_training = [mean, ops.Abs(spread)], draw.chance(15)
    if is_training:
        statistics = [constant([], F32)] * 2
    return ops.FusedBatchNormV3(
        x,
        scale,
        offset,
        *statistics,
        epsilon=draw.pick([0.125, 0.001]),
        is_training=is_training,
        data_format=layout,
        is_valid=lambda image, *_: image.size,
    )


@step(2)
def l2_normalize(draw, x):
    x = as_float(x)
    axes = [draw.axis(x.rank) if draw.chance(25) else draw.pick([-1, x.rank - 1])]
    total = ops.Sum(draw.keep(ops.Square(x)), draw.indices(axes), keep_dims=not draw.chance(10))
    least = np.full([1] * draw.chance(15) * draw.between(1, 5), draw.pick([1e-12] * 4 + [4.0]))
    factor = ops.Rsqrt(draw.either_way("Maximum", draw.keep(total), constant(least, F32)))
    return draw.either_way("Mul", draw.twin(x) if draw.chance(8) else x, factor)


@step(1)
def layer_norm(draw, x):
    x, axes = as_float(x), [draw.axis(x.rank)]
    mean = draw.keep(ops.Mean(x, axes, keep_dims=True))
    variance = ops.Mean(ops.SquaredDifference(x, ops.StopGradient(mean)), axes, keep_dims=True)
    normal = ops.Mul(ops.Sub(x, mean), ops.Rsqrt(ops.AddV2(variance, 0.01)))
    return ops.AddV2(ops.Mul(normal, draw.constant_for(x)), draw.constant_for(x))


@step(1)
def local_response(draw, x):
    attrs = {"depth_radius": draw.between(0, 3), "beta": draw.pick([0.5, 0.75, 1.0])}
    require(x.always(lambda array: abs(array.astype(float)) < 300))
    return ops.LRN(
        as_rank(draw, as_float(x), 4), alpha=draw.pick([0.25, 1e-4]), is_valid=has_elements, **attrs
    )
