import numpy as np
import tensorflow as tf

from tests.recorded.recording import Drawn, Fed, bools, case, floats, op, raw


def complexes(*shape, dtype=np.complex64):
    return Drawn(shape, dtype, -4, 4)


def fed(values):
    return Fed(values, np.complex64)


def moved(z, keep):
    rows = tf.concat([tf.transpose(tf.math.conj(z)), tf.transpose(z)], 1)
    first, second, _ = tf.unstack(rows[:, ::-1])
    padded = tf.pad(tf.stack([first, second]), [[1, 0], [0, 2]], constant_values=1 - 2j)
    return tf.gather(padded, [2, 0]), tf.where(keep, -z, 1j), tf.shape(-z)


def each(names, *operands, **attrs):
    """In one graph, which is quicker to compile."""
    functions = [raw(name, **attrs) for name in names.split()]
    case(names.split()[0], lambda *given: [f(*given) for f in functions], *operands)


def record():
    z, row = complexes(None, 3), complexes(3)
    edges = fed([0, complex(-4, -0.0), 4, -4, 4j, -4j, 3e30 + 4e30j, -3e-30 + 4e-30j])
    op("Complex", floats(None, 1), floats(3))
    op("Complex", floats(None, 3), floats(None, 3))
    op("Complex", Fed([np.inf, 1]), Fed([2, -np.inf]))
    each("Real Imag ComplexAbs Angle Conj Neg Exp Sin Cos Square Reciprocal Rsqrt", z)
    each("Real Imag ComplexAbs", complexes(2, dtype=np.complex128), Tout=tf.float64)
    each("Angle ComplexAbs Sign", edges)
    op("Log", fed(edges.values[1:]))
    op("Sqrt", fed(np.delete(edges.values, 1)))  # XLA takes -0 for 0.
    each("AddV2 Sub Mul RealDiv Div SquaredDifference", z, row)
    op("RealDiv", fed(edges.values[-2:] * (2 + 1j)), fed(edges.values[-2:]))
    op("Pow", fed([0, 2 - 1j, -3]), fed([2, 1 + 2j, 0.5]))
    each("Equal NotEqual", fed([1 + 2j, 1 - 2j, 2j]), fed(1 + 2j))
    op("ScatterNd", [[1], [3], [1]], row, [4])
    op("MatMul", z, complexes(2, 3), transpose_b=True)
    op("BatchMatMulV2", complexes(2, 3, 4), complexes(2, 3), adj_x=True, adj_y=True)
    case("einsum", lambda x, y: tf.einsum("ji,kj->ik", x, y), complexes(2, 3), complexes(4, 2))
    case("sums", lambda z: (tf.reduce_sum(z, 0), tf.reduce_mean(z), tf.cumsum(z, 1)), z)
    case("casts", lambda z: (tf.cast(z, tf.float32), tf.cast(z, tf.int32)), z)
    case("from_real", lambda x: tf.cast(x, tf.complex64)[1:], floats(None, 3))
    case("phases", lambda x: tf.exp(1j * tf.cast(x, tf.complex64)) / 2, floats(None, 3))
    case("masked", lambda z, x: tf.math.imag(tf.cast(x, z.dtype) * z - 1), z, floats(None, 1))
    case("moved", moved, z, bools(3))
