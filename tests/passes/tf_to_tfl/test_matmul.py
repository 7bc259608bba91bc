import numpy as np
import pytest

from tests.harness import random, tensor
from tests.passes.tf_to_tfl.lowering import builtins
from tflower.dialects import tf
from tflower.ir.types import F32, I8, I32


@pytest.mark.parametrize("transpose_a", [False, True])
@pytest.mark.parametrize("transpose_b", [False, True])
def test_matmul(transpose_a, transpose_b):
    def product(x, y):
        return tf.MatMul(x, y, transpose_a=transpose_a, transpose_b=transpose_b)

    assert builtins(product, tensor(3, 3), tensor(3, 3)) == "BATCH_MATMUL"
    ops = builtins(lambda x: product(x, random(3, 3)), tensor(3, 3))
    assert ops == "TRANSPOSE " * transpose_a + "FULLY_CONNECTED"


@pytest.mark.parametrize(
    ("shape", "builtin"),
    [
        ((3, 2), "FULLY_CONNECTED"),
        ((1, 3, 2), "FULLY_CONNECTED"),
        ((2, 3, 2), "BATCH_MATMUL"),
        ((1, 1, 3, 2), "BATCH_MATMUL"),
    ],
)
def test_only_one_matrix_of_weights_makes_a_dense_layer(shape, builtin):
    assert builtins(lambda x: tf.BatchMatMulV2(x, random(*shape)), tensor(2, None, 3)) == builtin


def test_the_first_version():
    assert builtins(tf.BatchMatMul, tensor(2, 4, 3), tensor(2, 3, 2)) == "BATCH_MATMUL"


def test_a_wider_result():
    inputs = tensor(4, 3, element=I8), tensor(3, 2)
    assert builtins(lambda x, y: tf.BatchMatMulV3(x, y, Tout=F32), *inputs) == "CAST BATCH_MATMUL"


@pytest.mark.parametrize(
    ("order", "expected"), [((0, 2, 1), "BATCH_MATMUL"), ((1, 0, 2), "TRANSPOSE BATCH_MATMUL")]
)
def test_a_transpose_of_the_matrices_is_absorbed(order, expected):
    cubes = [tensor(3, 3, 3)] * 2
    assert builtins(lambda x, y: tf.BatchMatMulV2(x, tf.Transpose(y, order)), *cubes) == expected


def test_small_integer_matrices_are_multiplied_out():
    ops = builtins(tf.BatchMatMulV2, *[tensor(2, 2, element=I32)] * 2)
    assert ops.endswith("MUL SUM")


@pytest.mark.parametrize(("dtype", "products"), [(np.int8, 1), (np.uint8, 4), (np.int32, 10)])
def test_large_integer_matrices_are_multiplied_by_their_bytes(dtype, products):
    limits = np.iinfo(dtype)
    x, y = (random(20, 20, dtype=dtype, low=limits.min, high=limits.max) for _ in range(2))
    ops = builtins(lambda a, b: tf.BatchMatMulV3(a, b, Tout=I32), x, y)
    assert ops.split().count("BATCH_MATMUL") == products


@pytest.mark.parametrize("transpose_a", [False, True])
def test_the_transposes_of_preparing_are_absorbed_even_as_reshapes(transpose_a):
    def product(x, y):
        return tf.MatMul(x, y, transpose_a=transpose_a)

    first = tensor(3, 1) if transpose_a else tensor(1, 3)
    assert builtins(product, first, tensor(3, 1)) == "BATCH_MATMUL"


@pytest.mark.parametrize("transpose_a", [False, True])
def test_an_unranked_operand_is_taken_for_a_matrix(transpose_a):
    def body(x):
        return tf.MatMul(tf.Squeeze(x), tf.Squeeze(x), transpose_a=transpose_a)

    assert builtins(body, tensor(3, None, 1)).endswith("BATCH_MATMUL")
