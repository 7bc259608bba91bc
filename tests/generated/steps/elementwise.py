import numpy as np

from tests.generated.drawing import (
    BOOL,
    F32,
    I32,
    I64,
    INTEGERS,
    as_float,
    as_number,
    as_type,
    cast,
    step,
)
from tests.generated.graph import ops, require

SIGNED = [dtype for dtype in INTEGERS if dtype.kind == "i"]


@step(10)
def arithmetic(draw, x):
    x = as_number(x)
    op = draw.pick("AddV2 Mul Sub AddV2 Mul Maximum Minimum")
    return draw.either_way(op, x, draw.operand_for(x))


@step(5)
def scale_or_shift(draw, x):
    x = as_float(x)
    return draw.either_way(draw.pick("Mul AddV2 Mul Add Sub RealDiv"), x, draw.constant_for(x))


@step(2)
def neutral_operand(draw, x):
    x = as_type(x, F32, I32, I64)
    op, number = draw.pick([("AddV2", 0), ("Sub", 0), ("Mul", 1), ("Div", 1), ("Mul", 0)])
    return draw.either_way(op, x, draw.constant_for(x, number))


@step(2)
def float_binary(draw, x):
    x = as_float(x)
    op = draw.pick("RealDiv SquaredDifference Div DivNoNan MulNoNan FloorDiv FloorMod")
    return draw.either_way(op, x, draw.operand_for(x))


@step(1)
def power(draw, x):
    x = as_type(x, F32, I32)
    exponent = draw.pick([2, 1, 3, 0, 0.5, -1] if x.dtype == F32 else [2, 1, 3, 0])
    if x.dtype == I32:
        require(x.always(lambda array: abs(array.astype(float)) < 40))
    return ops.Pow(x, draw.constant_for(x, exponent))


@step(3)
def unary(draw, x):
    op = draw.pick("Neg Abs Square Exp Sin Cos Erf Floor Ceil Round Sign Expm1 Atan Reciprocal")
    keeps_integers = op in ("Neg", "Abs", "Square", "Sign")
    x = ops(op, as_type(x, F32, *SIGNED) if keeps_integers else as_float(x))
    return ops(op, draw.keep(x)) if draw.chance(15) else x


@step(1)
def of_positive(draw, x):
    x = ops.AddV2(ops(draw.pick("Abs Square Relu"), as_float(x)), draw.pick([1.0, 0.001, 0.5]))
    return ops(draw.pick("Sqrt Rsqrt Log Log1p"), draw.keep(x))


@step(1)
def square_of_difference(draw, x):
    x = as_type(x, F32, I32, I64)
    other = draw.operand_for(x)
    difference = draw.keep(ops.Sub(x, ops.Neg(other) if draw.chance(20) else other))
    return ops.Square(difference) if draw.chance(75) else ops.Mul(difference, difference)


@step(1)
def add_several(draw, x):
    x = as_type(x, F32, I32, I64)
    return ops.AddN(x, *(draw.twin(x) for _ in range(draw.between(0, 3))))


@step(3)
def integer_binary(draw, x):
    x = x if x.dtype in INTEGERS else cast(x, draw.pick(INTEGERS[:2]))
    op = draw.pick("FloorDiv FloorMod TruncateDiv BitwiseAnd BitwiseOr BitwiseXor Mul Sub Shift")
    if op == "Shift":
        return ops(draw.pick("LeftShift RightShift"), x, draw.constant_for(x, draw.between(0, 5)))
    other = draw.operand_for(x)
    if op.endswith(("Div", "Mod")):
        if not other.always(lambda array: array != 0):
            other = ops.BitwiseOr(other, 1.0)
        return ops(op, x, other, is_valid=lambda _, divisors: divisors.all())
    return draw.either_way(op, x, other)


@step(3)
def casts(draw, x):
    x = cast(x, draw.pick(INTEGERS)) if draw.chance(20) else x
    first = x.dtype
    x = cast(x, draw.pick([F32, I32, F32, BOOL, *INTEGERS]))
    return cast(draw.keep(x), first) if draw.chance(35) else x


@step(2)
def comparison(draw, x):
    x = as_number(x)
    op = draw.pick("Less Greater LessEqual GreaterEqual Equal NotEqual")
    return draw.either_way(op, x, draw.operand_for(x))


def condition(draw, x):
    return x if x.dtype == BOOL else comparison(draw, x)


@step(2)
def logic(draw, x):
    x = draw.keep(condition(draw, x))
    if draw.chance(35):
        return ops.LogicalNot(ops.LogicalNot(x) if draw.chance(30) else x)
    return draw.either_way(draw.pick("LogicalAnd LogicalOr"), x, draw.operand_for(x))


@step(3)
def select(draw, x):
    if x.rank and draw.chance(20):
        return ops.Select(draw.input(x.sizes[: draw.pick([1, x.rank])], BOOL), x, draw.twin(x))
    match draw.between(0, 3):
        case 0:
            flags = draw.operand_for(x, BOOL)
        case 1:
            flags = draw.constant(draw.constant_for(x).shape, BOOL)
        case _:
            flags = draw.keep(condition(draw, x))
    sides = [x, draw.operand_for(x)]
    return ops.SelectV2(flags, *(reversed(sides) if draw.chance(50) else sides))


@step(1)
def identity(draw, x):
    return ops(draw.pick("Identity StopGradient Identity ZerosLike OnesLike"), x)


@step(1)
def in_half_precision(draw, x):
    x = cast(as_float(x), np.dtype(np.float16))
    for _ in range(draw.between(0, 2)):
        op = draw.pick("AddV2 Mul Sub Maximum Relu Tanh")
        x = ops(op, x) if op in ("Relu", "Tanh") else draw.either_way(op, x, draw.operand_for(x))
    return cast(x, F32)


@step(1)
def trigonometry(draw, x):
    x, op = as_float(x), draw.pick("Acos Asin Asinh Tan Atan2 IsFinite Rint Xdivy")
    if op in ("Atan2", "Xdivy"):
        return ops(op, x, ops.AddV2(ops.Abs(draw.operand_for(x)), 0.5))
    return ops(op, x if op in ("Asinh", "Rint") else ops.Mul(ops.Sin(x), 0.9))


@step(1)
def bits(draw, x):
    x = x if x.dtype in INTEGERS else cast(x, draw.pick(INTEGERS))
    op = draw.pick("Invert PopulationCount Bitcast Bitcast")
    if op != "Bitcast":
        return ops(op, x)
    parts = draw.keep(ops.Bitcast(x, type=draw.pick(INTEGERS)))
    return ops.Bitcast(parts, type=draw.pick([x.dtype, *INTEGERS]))


@step(1)
def fake_quantize(draw, x):
    low, high = draw.pick([(-6.0, 6.0), (0.0, 6.0), (-1.0, 3.5)])
    # After an op that rounds, the comparison knows of the edges between the levels.
    near = ops.Mul(as_float(x), 0.7)
    return ops.FakeQuantWithMinMaxArgs(near, min=low, max=high, narrow_range=draw.chance(30))
