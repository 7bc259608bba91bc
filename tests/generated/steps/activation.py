import math

from tests.generated.drawing import F32, I32, as_float, as_type, step
from tests.generated.graph import ops, require


def _near(draw, x, number):
    """As a rule the scalar that a rule looks for, and else another number, or another shape."""
    if draw.chance(8):
        number = draw.pick([number * 1.01, -number, number + 1, number * 1.001])
    return draw.constant_for(x, number) if draw.chance(15) else float(number)


def _same(draw, x):
    return draw.twin(x) if draw.chance(6) else x


def _product(draw, *factors):
    first, *others = (factors[place] for place in draw.order(len(factors)))
    if isinstance(first, float):
        first, others = others[0], [first, *others[1:]]
    for factor in others:
        first = draw.keep(draw.either_way("Mul", first, factor))
    return first


@step(5)
def relu(draw, x):
    return ops(draw.pick("Relu Relu6"), as_type(x, F32, I32))


@step(3)
def smooth(draw, x):
    op = draw.pick("Tanh Sigmoid Elu Selu Softplus Softsign LeakyRelu")
    attrs = {"alpha": draw.pick([0.25, 0.0, 1.5, -0.5])} if op == "LeakyRelu" else {}
    return ops(op, as_float(x), **attrs)


@step(4)
def clamp(draw, x):
    x = as_type(x, F32, I32)
    low, high = draw.pick([(0, 6), (-1, 1), (0, 6), (0, 1), (6, 0), (-1, 6)])
    match draw.between(0, 4):
        case 0:
            return ops.ClipByValue(x, float(min(low, high)), float(max(low, high)))
        case 1:
            return draw.either_way("Minimum", draw.keep(ops.Relu(x)), _near(draw, x, high))
        case 2:
            return draw.either_way("Maximum", x, _near(draw, x, low))
    sides = [("Maximum", low), ("Minimum", high)]
    for place in draw.order(2):
        op, bound = sides[place]
        x = draw.keep(draw.either_way(op, x, _near(draw, x, bound)))
    return x


@step(2)
def leaky(draw, x):
    x = as_float(x)
    if draw.chance(50):
        slope = _near(draw, x, draw.pick([0.2, 0.5, 0.2, 1.5, 0, 1]))
        return draw.either_way("Maximum", _same(draw, x), _product(draw, x, slope))
    negative = draw.keep(ops.Relu(ops.Neg(_same(draw, x))))
    scaled = _product(draw, negative, draw.constant_for(x))
    return draw.either_way(draw.pick("AddV2 AddV2 AddV2 Sub"), draw.keep(ops.Relu(x)), scaled)


@step(2)
def gelu(draw, x):
    x = as_float(x)
    match draw.between(0, 3):
        case 0:
            core = ops.Erf(_product(draw, x, _near(draw, x, math.sqrt(0.5))))
        case 1:
            core = ops.Erf(ops.RealDiv(x, _near(draw, x, math.sqrt(2))))
        case 2:
            core = ops.Erfc(_product(draw, ops.Neg(x), _near(draw, x, math.sqrt(0.5))))
            return _product(draw, _same(draw, x), draw.keep(core), _near(draw, x, 0.5))
        case _:
            cube = ops.Pow(x, 3.0) if draw.chance(50) else _product(draw, x, ops.Square(x))
            inner = draw.either_way("AddV2", x, _product(draw, cube, _near(draw, x, 0.044715)))
            core = ops.Tanh(_product(draw, inner, _near(draw, x, math.sqrt(2 / math.pi))))
    shifted = draw.keep(draw.either_way("AddV2", draw.keep(core), _near(draw, x, 1)))
    return _product(draw, _same(draw, x), shifted, _near(draw, x, 0.5))


@step(2)
def hard_swish(draw, x):
    x = as_float(x)
    gate = draw.keep(ops.Relu6(draw.keep(draw.either_way("AddV2", x, _near(draw, x, 3)))))
    if draw.chance(35):
        return ops.RealDiv(_product(draw, _same(draw, x), gate), _near(draw, x, 6))
    return _product(draw, _same(draw, x), gate, _near(draw, x, 1 / 6))


@step(2)
def softmax(draw, x):
    require(x.rank)
    order = draw.order(x.rank) if draw.chance(40) else None
    x = as_float(x) if order is None else draw.keep(ops.Transpose(as_float(x), order))
    require(x.least(-1) or not draw.dynamic_sizes)  # LiteRT's kernels are known to crash on that.
    x = ops(draw.pick("Softmax LogSoftmax"), x)
    if order is None:
        return ops.Log(x) if draw.chance(15) else x
    back = [order.index(axis) for axis in range(x.rank)]
    return ops.Transpose(draw.keep(x), draw.order(x.rank) if draw.chance(30) else back)
