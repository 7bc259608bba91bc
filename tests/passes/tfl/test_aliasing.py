import numpy as np
import pytest

from tests.harness import check_conversion, random, tensor
from tflower.dialects import tf, tfl
from tflower.dialects.tfl.scatter import dynamic_update_slice
from tflower.ir import dense


def residual(make_shared, overwrite):
    def body(x):
        shared = make_shared(tf.Tanh(x))
        changed = tf.Sin(overwrite(tf.Reshape(shared, [-1, 3])))
        return tf.Sum(changed, [0, 1]) + shared

    return body


@pytest.mark.parametrize("batch", [2, None])
@pytest.mark.parametrize("make_shared", [lambda x: x + 1, lambda x: tf.ExpandDims(x, 0) * 3])
@pytest.mark.parametrize("overwrite", [lambda x: x * 2, lambda x: tf.Sub(5, x), tf.Softmax])
def test_a_tensor_survives_arithmetic_on_its_reshape(batch, make_shared, overwrite):
    assert "MAXIMUM" in check_conversion(residual(make_shared, overwrite), tensor(batch, 6)).ops


@pytest.mark.parametrize(
    ("make_shared", "overwrite"), [(tf.Cos, lambda x: x * 2), (lambda x: x + 1, tf.Cos)]
)
def test_no_copy_is_made_where_litert_needs_none(make_shared, overwrite):
    assert "MAXIMUM" not in check_conversion(residual(make_shared, overwrite), tensor(2, 6)).ops


def updated_twice(x):
    shared = dynamic_update_slice(tfl.tile(x, [1]), dense([1], x.element), [0])
    changed = dynamic_update_slice(tfl.reshape(shared, [1, -1]), dense([[0]], x.element), [0, 0])
    return tfl.tile(changed, [1, 1]), tfl.tile(shared, [1])


@pytest.mark.parametrize(
    ("x", "copies"),
    [
        (random(8), {"MAXIMUM": 1, "TILE": 3}),
        (random(8, dtype=bool), {"MAXIMUM": 0, "TILE": 4}),
        (random(1, dtype=np.int64), {"MAXIMUM": 1, "TILE": 3}),
        (random(1), {"MAXIMUM": 0, "TILE": 3}),
    ],
)
def test_one_copy_that_suits_the_type_is_made_however_often_the_pass_runs(x, copies):
    passes = ["tfl-protect-shared-memory"] * 2 + ["tfl-runtime-verify"]
    ops = check_conversion(updated_twice, x, passes=passes, dialect=tfl.DIALECT).ops
    assert {name: ops.count(name) for name in copies} == copies
