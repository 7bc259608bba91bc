import pytest

from tests.harness import random, tensor
from tests.passes.tf_to_tfl.lowering import builtins
from tflower.dialects import tf


def einsum(equation):
    return lambda *operands: tf.Einsum(*operands, equation=equation)


@pytest.mark.parametrize(
    ("equation", "shapes", "expected"),
    [
        ("ab,bc->ac", [(2, 3), (3, 4)], "BATCH_MATMUL"),
        ("ab,cb->ca", [(2, 3), (4, 3)], "BATCH_MATMUL"),
        ("...ab,...bc->...ac", [(2, 1, 2, 3), (1, None, 3, 4)], "BATCH_MATMUL"),
        ("abc->ca", [(2, 3, 4)], "SUM TRANSPOSE"),
        ("aecd,abcd->acbe", [(2, 5, 3, 4)] * 2, "TRANSPOSE TRANSPOSE BATCH_MATMUL"),
        ("aa->a", [(3, 3)], "RESHAPE GATHER"),
        ("abc,b->abc", [(None, 3, 2), (3,)], "RESHAPE MUL"),
    ],
)
def test_einsum(equation, shapes, expected):
    assert builtins(einsum(equation), *(tensor(*shape) for shape in shapes)) == expected


@pytest.mark.parametrize("equation", ["abc,cde->abde", "abc,dce->abed"])
def test_weights_make_a_dense_layer(equation):
    ops = builtins(lambda x: einsum(equation)(x, random(3, 3, 3)), tensor(None, 2, 3))
    assert ops == "FULLY_CONNECTED RESHAPE"


def test_dynamic_sizes_that_merge():
    calls = [[random(2, n, m), random(m, n, 3)] for n, m in ((2, 3), (4, 1))]
    inputs = tensor(2, None, None), tensor(None, None, 3)
    assert "BATCH_MATMUL" in builtins(einsum("abc,cbd->ad"), *inputs, calls=calls)
