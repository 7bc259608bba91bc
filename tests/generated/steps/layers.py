"""What models put around a layer, and the optimisers fold into it."""

from functools import partial

from tests.generated.steps.activation import clamp, relu
from tests.generated.steps.elementwise import arithmetic, scale_or_shift
from tests.generated.steps.normalization import batch_norm, bias_add
from tests.generated.steps.shape import reshape, transpose


def before_layer(draw, x):
    for _ in range(draw.pick([0, 0, 0, 1, 1, 2])):
        scaled = draw.attempt(scale_or_shift, x)
        x = scaled if scaled.rank == x.rank else x
    return x


def after_layer(draw, x, layout="NHWC"):
    by_channel = [partial(function, layout=layout) for function in (bias_add, batch_norm)]
    choices = [*[scale_or_shift] * 4, *by_channel * 2, relu, clamp, reshape, transpose, arithmetic]
    draw.keep(x)
    for _ in range(draw.between(0, 3)):
        x = draw.attempt(draw.pick(choices), x)
    return draw.attempt(draw.pick([relu, clamp]), x) if draw.chance(30) else x
