import numpy as np
import pytest

from tests.harness import random, tensor
from tests.harness.xla import exported
from tflower.dialects import tf


@pytest.mark.parametrize("transpose_a", [False, True])
@pytest.mark.parametrize("transpose_b", [False, True])
def test_a_matrix_product_is_one_op(transpose_a, transpose_b):
    def body(x, y):
        return tf.MatMul(x, y, transpose_a=transpose_a, transpose_b=transpose_b)

    assert exported(body, tensor(None, 3), tensor(3, 3)) == "dot_general"


def test_weights_are_not_broadcast_over_a_batch():
    assert (
        exported(lambda x: tf.BatchMatMulV2(x, random(4, 2)), tensor(None, 5, 4)) == "dot_general"
    )


def test_dynamic_batches_broadcast():
    calls = [[random(a, 2, 3), random(b, 3, 4)] for a, b in ((1, 2), (2, 1), (3, 3))]
    ops = exported(tf.BatchMatMulV2, tensor(None, 2, 3), tensor(None, 3, 4), calls=calls)
    assert ops.endswith("dynamic_broadcast_in_dim dot_general")


def test_an_adjoint_conjugates():
    x, y = (np.asarray(random(2, 3, 3) + 1j * random(2, 3, 3), np.complex64) for _ in range(2))
    assert "negate" in exported(lambda a, b: tf.BatchMatMulV2(a, b, adj_x=True), x, y)


@pytest.mark.parametrize(
    "equation, shapes, expected",
    [
        ("abc,cde->abde", [(None, 2, 3), (3, 4, 2)], "dot_general"),
        ("aecd,abcd->acbe", [(None, 2, 4, 5), (None, 3, 4, 5)], "dot_general"),
        ("ab,cb->ca", [(2, 3), (4, 3)], "dot_general"),
        ("abc,bcd->dba", [(2, 3, 4), (3, 4, 5)], "dot_general transpose"),
        ("ab,c->ac", [(2, 3), (4,)], "add reduce dot_general"),
        ("...a,...a->...", [(2, 1, 3), (4, 3)], "broadcast_in_dim dot_general transpose"),
    ],
)
def test_einsum(equation, shapes, expected):
    ops = exported(lambda *xs: tf.Einsum(*xs, equation=equation), *(tensor(*s) for s in shapes))
    assert ops == expected


def test_a_diagonal():
    assert "gather" in exported(lambda x: tf.Einsum(x, equation="aa->a"), tensor(3, 3))
