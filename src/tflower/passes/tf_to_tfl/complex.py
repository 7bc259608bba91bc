"""Lowering ops on complex numbers, which LiteRT can do little with but move and take apart.

Each op becomes ops on the real and imaginary parts, and a `tf.Complex` that the next op looks
through. One stays only before an output or a builtin that takes the whole.
"""

from collections.abc import Callable
from functools import partial

from tflower.dialects import tf, tfl
from tflower.dialects.tf.sizes import ranked_shape
from tflower.ir import ElementType, OpDef, Operation, Val, Value, one_of
from tflower.ir.types import C64
from tflower.kernels.complex import PARTS
from tflower.passes.tf.complex import Parts, is_complex
from tflower.passes.tf_to_tfl.direct import lower_directly
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)
legalize = RuleSet(tf.DIALECT)

_JOINED = tf.Complex(Val.real, Val.imag)

_MOVING = one_of(
    *(tf.BroadcastTo, tf.ExpandDims, tf.Reshape, tf.ReverseV2, tf.Squeeze, tf.Tile, tf.Transpose),
    *(tf.ConcatV2, tf.Pack, tf.Split, tf.SplitV, tf.Unpack),
    *(tf.GatherNd, tf.GatherV2, tf.Slice, tf.StridedSlice),
    *(tf.Fill, tf.MirrorPad, tf.Pad, tf.PadV2, tf.SelectV2),
)
_SUMMING = one_of(tf.Cumsum, tf.Mean, tf.Neg, tf.ScatterNd, tf.Sum)


def _on_each_part(op: Operation) -> list[Value]:
    """For an op that is linear in all its complex operands together."""

    def results(operands: list[Value]) -> list[Value]:
        made = op.definition.build(operands, op.attrs).results
        for new, old in zip(made, op.results, strict=True):
            new.refine(old.shape)
        return made

    split = [Parts.of(x) for x in op.operands]
    reals = results([x.real for x in split])
    if not any(x.imag for x in split):
        return [Parts(real).joined() for real in reals]
    pairs = zip(op.operands, split, strict=True)
    imags = results([parts.both()[1] if is_complex(x) else x for x, parts in pairs])
    return list(map(tf.Complex, reals, imags))


def _is_in_parts(op: Operation) -> bool:
    return any(x.defined_by(tf.Complex) for x in op.operands)


@prepare(_MOVING())
def move_each_part(op: Operation) -> Replacement:
    return _on_each_part(op) if _is_in_parts(op) else None


@prepare(_SUMMING())
def sum_each_part(op: Operation) -> Replacement:
    return _on_each_part(op) if is_complex(op.result) else None


@prepare(one_of(tf.Real, tf.Imag)(_JOINED))
def take_part_before_joining(op: Operation, x: Value) -> Replacement:
    return Parts.of(x).both()[op.definition is tf.Imag]


@prepare(tf.Shape(_JOINED))
def measure_the_real_part(op: Operation, x: Value) -> Replacement:
    return op.rebuild(Parts.of(x).real)


@prepare(tf.Cast)
def cast_each_part(op: Operation, x: Value, DstT: ElementType, Truncate: bool) -> Replacement:
    if not (is_complex(x) or is_complex(op.result)):
        return None
    cast = Parts.of(x).map(partial(tf.Cast, DstT=PARTS.get(DstT, DstT), Truncate=Truncate))
    return cast.joined() if is_complex(op.result) else cast.real


@prepare(tf.AddV2, tf.Sub)
def add_the_parts(op: Operation, x: Value, y: Value) -> Replacement:
    if not is_complex(x):
        return None
    a, b = Parts.of(x), Parts.of(y)
    real = op.rebuild(a.real, b.real)
    real.refine(op.result.shape)
    imag = op.rebuild(a.imag or 0, b.imag) if b.imag else a.imag
    return Parts(real, imag).joined()


@prepare(tf.Mul)
def multiply_the_parts(op: Operation, x: Value, y: Value) -> Replacement:
    """MUL takes whole numbers in single precision."""
    if not is_complex(x) or (x.element is C64 and not _is_in_parts(op)):
        return None
    return Parts.of(x).times(Parts.of(y)).joined()


@prepare(tf.MatMul, tf.BatchMatMulV2)
def multiply_the_matrices_of_parts(op: Operation, x: Value, y: Value) -> Replacement:
    if not is_complex(x):
        return None
    a, b = (
        Parts.of(matrix).conjugate() if op.attrs.get(adjoint) else Parts.of(matrix)
        for matrix, adjoint in ((x, "adj_x"), (y, "adj_y"))
    )
    return a.times(b, op.rebuild).joined()


@prepare(tf.Equal, tf.NotEqual)
def compare_the_parts(op: Operation, x: Value, y: Value) -> Replacement:
    if not is_complex(x):
        return None
    combine = tf.LogicalAnd if op.definition is tf.Equal else tf.LogicalOr
    return combine(*map(op.rebuild, Parts.of(x).both(), Parts.of(y).both()))


def _quotient(x: Parts, y: Parts) -> Parts:
    """The divisor is scaled first, since its square might overflow or vanish."""
    if y.imag is None:
        return x.map(lambda part: part / y.real)
    scale = tf.Maximum(tf.Abs(y.real), tf.Abs(y.imag))
    c, d = y.real / scale, y.imag / scale
    norm = c * c + d * d
    return x.times(Parts(c / norm, -d / norm)).map(lambda part: part / scale)


@prepare(tf.Div, tf.RealDiv)
def divide_the_parts(x: Value, y: Value) -> Replacement:
    return _quotient(Parts.of(x), Parts.of(y)).joined() if is_complex(x) else None


@prepare(tf.Pow)
def raise_by_logarithm(x: Value, y: Value) -> Replacement:
    if not is_complex(x):
        return None
    vanishes = tf.LogicalAnd(tf.Equal(x, 0), tf.Greater(tf.Real(y), 0))
    return tf.SelectV2(vanishes, 0, tf.Exp(y * tf.Log(tf.SelectV2(vanishes, 1, x))))


def _exp(x: Value) -> Value:
    parts = Parts.of(x)
    size, angle = tf.Exp(parts.real), parts.imag
    if angle is None:
        return Parts(size).joined()
    return tf.Complex(
        size * tf.Cos(angle), tf.SelectV2(tf.Equal(angle, 0), 0, size * tf.Sin(angle))
    )


def _sin(x: Value) -> Value:
    real, imag = Parts.of(x).both()
    return tf.Complex(tf.Sin(real) * tf.Cosh(imag), tf.Cos(real) * tf.Sinh(imag))


def _cos(x: Value) -> Value:
    real, imag = Parts.of(x).both()
    return tf.Complex(tf.Cos(real) * tf.Cosh(imag), -tf.Sin(real) * tf.Sinh(imag))


def _sqrt(x: Value) -> Value:
    """The larger part comes from a sum that does not cancel, and the other from that."""
    real, imag = Parts.of(x).both()
    larger = tf.Sqrt(tf.ComplexAbs(x) * 0.5 + tf.Abs(real) * 0.5)
    smaller = tf.DivNoNan(imag, larger * 2)
    is_left, is_below = tf.Less(real, 0), tf.Less(tf.Angle(x), 0)  # The angle tells -0 from 0.
    return tf.Complex(
        tf.SelectV2(is_left, tf.Abs(smaller), larger),
        tf.SelectV2(is_left, tf.SelectV2(is_below, -larger, larger), smaller),
    )


def _sign(x: Value) -> Value:
    size = tf.ComplexAbs(x)
    return Parts.of(x).map(lambda part: tf.DivNoNan(part, size)).joined()


_FUNCTIONS: dict[OpDef, Callable[[Value], Value]] = {
    tf.Cos: _cos,
    tf.Exp: _exp,
    tf.Log: lambda x: tf.Complex(tf.Log(tf.ComplexAbs(x)), tf.Angle(x)),
    tf.Rsqrt: lambda x: 1 / tf.Sqrt(x),
    tf.Sign: _sign,
    tf.Sin: _sin,
    tf.Sqrt: _sqrt,
    tf.Square: lambda x: x * x,
}


@prepare(*_FUNCTIONS)
def expand_function(op: Operation, x: Value) -> Replacement:
    return _FUNCTIONS[op.definition](x) if is_complex(x) else None


@legalize(tf.Complex)
def lower_complex(op: Operation) -> Replacement:
    """In memory, a complex number is its two parts side by side."""
    parts, element = Parts.of(op.result), op.result.element
    if parts.imag is None and element is C64:
        return tfl.cast(parts.real, element=element)
    pairs = tf.Pack(*parts.both(), axis=len(ranked_shape(op.result)))
    return tfl.bitcast(pairs, element=element)


lower_directly(legalize, {tf.Real: tfl.real, tf.Imag: tfl.imag, tf.ComplexAbs: tfl.complex_abs})
