import numpy as np
import pytest

from tests.harness import check_conversion, random, tensor
from tests.harness.building import outside
from tests.harness.regions import branch, loop
from tflower.dialects import tf
from tflower.ir import dense
from tflower.ir.types import BOOL


@pytest.mark.parametrize("shape", [(), (2, 3), (None, None)])
def test_each_output_has_its_own_named_tensor(shape):
    def body(x, _unused):
        twice, constant = tf.Exp(x), tf.Const(value=dense(random(2)))
        return x, twice, twice, constant, constant

    graph = check_conversion(body, tensor(*shape), tensor(1)).model.subgraphs[0]
    names = [graph.tensors[index].name.decode() for index in (*graph.inputs, *graph.outputs)]
    assert names == ["in0", "in1", "out0", "out1", "out2", "out3", "out4"]


def test_branches_may_yield_outer_values_constants_and_repeats():
    def body(condition, x):
        def computed():
            result = tf.Exp(x)
            return result, result

        return branch(condition, computed, lambda: (x, tf.Const(value=dense(random(2)))))

    calls = [[np.array(taken), random(2)] for taken in (True, False, True, False)]
    assert "IF" in check_conversion(body, tensor(element=BOOL), tensor(2), calls=calls).ops


def test_a_loop_may_swap_its_values_and_yield_constants():
    def body(count, x, y):
        def step(i, a, b, _):
            return i + 1, b, a + x, tf.Const(value=dense(np.float32([4, 5])))

        return loop(lambda i, *_: tf.Less(i, count), step, np.int32(0), x, y, y)

    calls = [[np.array(count, np.int32), random(2), random(2)] for count in (3, 0, 2)]
    assert "WHILE" in check_conversion(body, *calls[0], calls=calls).ops


def test_a_branch_may_yield_what_litert_computes_ahead_of_the_run():
    def body(condition, x):
        return branch(condition, lambda: tf.Shape(x), lambda: tf.Shape(tf.Pad(x, [[1, 1]])) * 2)

    calls = [[np.array(taken), random(size)] for taken, size in [(True, 2), (False, 2), (False, 5)]]
    assert "IF" in check_conversion(body, tensor(element=BOOL), tensor(None), calls=calls).ops


def test_branches_whose_shapes_agree_in_one_call_and_not_in_the_next():
    def body(condition, x):
        z = outside(tf.Tanh(x))
        y = branch(condition, lambda: tf.StridedSlice(z, [0], [4], [1]) * 2, lambda: z * 3)
        return y + tf.Sum(z, [0]), tf.Exp(z)

    calls = [
        [np.array(taken), random(size)] for size in (3, 24, 4000, 2) for taken in (False, True)
    ]
    assert "IF" in check_conversion(body, tensor(element=BOOL), tensor(None), calls=calls).ops


@pytest.mark.parametrize("x", [random(2).astype(np.float64), random(*[2] * 6)], ids=["f64", "6-D"])
def test_branches_may_yield_what_select_does_not_take(x):
    def body(condition, x):
        constant = tf.Const(value=dense(np.ones(x.shape, x.element.dtype)))
        return branch(condition, lambda: x, lambda: constant)

    calls = [[np.array(taken), x] for taken in (True, False, False, True)]
    assert "IF" in check_conversion(body, *calls[0], calls=calls).ops


def test_a_branch_need_not_fit_the_sizes_for_which_it_is_not_taken():
    def body(x):
        is_even = tf.Equal(tf.FloorMod(tf.Size(x), 2), 0)
        return branch(is_even, lambda: tf.Sum(tf.Reshape(x, [-1, 2]), [1]), lambda: -x)

    calls = [[random(size)] for size in (4, 3, 6, 1)]
    assert "IF" in check_conversion(body, tensor(None), calls=calls).ops
