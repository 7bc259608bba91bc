"""What rounding explains passes, however large. What it cannot explain fails, however small."""

import logging
from pathlib import Path

import numpy as np
import pytest

import tflower
from tests.analysis.models import failure, with_rule, write
from tests.formats.keras import archive
from tests.harness.building import outside, random, tensor
from tests.harness.regions import region
from tflower.analysis.judging import judge
from tflower.experimental import Const, Val, dense, tf
from tflower.ir.types import I32


@pytest.fixture
def said(caplog):
    caplog.set_level(logging.INFO, "tflower")
    return lambda: caplog.text


def reassociate(x, a, b):
    return x * (a.array() * b.array())


def scaled_twice(x):
    return tf.Mul(tf.Mul(x, np.float32(0.1)), np.float32(0.7))


REASSOCIATING = with_rule(tf.Mul(tf.Mul(Val.x, Const.a), Const.b), reassociate)
X = np.random.default_rng(0).uniform(1, 2, 500).astype(np.float32)
ROUNDED = X * np.float32(0.1) * np.float32(0.7)


def test_terms_that_cancel(said):
    model = write(lambda x, y: scaled_twice(x) - y, X, X)
    data = {"in0": X, "in1": ROUNDED * np.float32(1.000001)}
    tflower.convert(model, "out.tflite", verify=data, plugins=REASSOCIATING)
    assert "rounding alone moves it that far" in said()


def test_a_comparison_at_the_edge(said):
    model = write(lambda x, y: tf.Greater(scaled_twice(x), y), X, X)
    tflower.convert(model, "out.tflite", verify={"in0": X, "in1": ROUNDED}, plugins=REASSOCIATING)
    assert "of 500 differ, where rounding decides" in said()


def test_a_shape_at_the_edge(said):
    model = write(lambda x, y: (tf.Where(tf.Greater(scaled_twice(x), y)), x), X, X)
    tflower.convert(model, "out.tflite", verify={"in0": X, "in1": ROUNDED}, plugins=REASSOCIATING)
    assert "warning: output 'out0' against the reference interpreter: not compared" in said()
    assert "verified 1 of 2 outputs" in said()


def test_a_shape_at_the_edge_excuses_no_values_of_the_right_shape():
    def picked(x, y):
        return tf.Exp(tf.GatherNd(x, tf.Where(tf.Greater(tf.Sin(x), y))))

    limits = np.float32([np.sin(X[0]) - 1e-6, *[0] * 499])
    wrong = with_rule(tf.Exp, lambda x: -x)
    assert "beyond rounding" in failure(
        write(picked, X, X), verify={"in0": X, "in1": limits}, plugins=wrong
    )


def test_a_subnormal_number_that_is_flushed_on_the_way():
    model = write(lambda x: x * tf.Sigmoid(x), tensor(1))
    tflower.convert(
        model, "out.tflite", verify={"in0": np.float32([-87.6]), "out0": np.float32([0])}
    )


def test_ties_that_rounding_breaks_all_over():
    """Noise moves most of the elements, but happens never to move the last."""
    clean, got = np.int32([0] * 20), np.int32([1] * 20)
    noisy = np.int32([1] * 19 + [0])
    assert not judge(clean, got, [(clean, noisy)]).is_fault
    assert judge(clean, got, [(clean, np.int32([1] * 10 + [0] * 10))]).is_fault


def test_one_element_at_the_edge_excuses_no_other():
    model = write(lambda x, y: tf.Greater(scaled_twice(x), y), X, X)
    limits = np.full(500, np.nan, np.float32)
    limits[3], limits[7] = np.nextafter(ROUNDED[3], 0), 0
    wrong = with_rule(tf.Greater, lambda x, y: tf.Less(x, y))
    assert "1 of 500 differ beyond rounding; at [7]" in failure(
        model, verify={"in0": X, "in1": limits}, plugins=wrong
    )


@pytest.mark.parametrize(
    "exact", [lambda x: x, tf.Floor, tf.Abs, lambda x: tf.ReverseV2(x, [0]), lambda x: tf.Max(x, 0)]
)
def test_a_tie_of_exact_values_is_not_rounding(exact):
    model = write(lambda x: tf.Greater(exact(x), tf.Identity(exact(x))), X)
    wrong = with_rule(tf.Greater, lambda x, y: tf.GreaterEqual(x, y))
    assert "differ beyond rounding" in failure(model, plugins=wrong)


def test_small_outputs_are_judged_at_their_own_size():
    model = write(tf.Log1p, tensor(3))
    naive = with_rule(tf.Log1p, lambda x: tf.Log(x + 1.0))
    assert "Log1p" in failure(model, verify={"in0": np.float32([1e-9, 2e-8, 3e-7])}, plugins=naive)


def test_a_huge_element_hides_no_error_in_the_others():
    expected = np.float32([1e9, 1, 2, 3, 4])
    assert judge(expected, expected + np.float32([0, 0, 0.01, 0, 0]), ()).is_fault
    assert not judge(expected, expected + np.float32([128, 0, 1e-6, 0, 0]), ()).is_fault


@pytest.mark.parametrize(
    ("expected", "got", "is_fault"),
    [
        (np.float32([np.nan, np.inf]), np.float32([np.nan, np.inf]), False),
        (np.float32([-np.inf]), np.float32([np.finfo("f4").min]), False),
        (np.float32([np.nan]), np.float32([0]), True),
        (np.float32([0]), np.float32([np.nan]), True),
        (np.float32([np.inf]), np.float32([-np.inf]), True),
        (np.float32([0, 0]), np.float32([0, 1e-20]), True),
        (np.float32([1]), np.float64([1]), True),
        (np.float32([1]), np.float32([[1]]), True),
        (np.int64([2**60]), np.int64([2**60 + 1]), True),
        (np.array([b"a"], object), np.array([b"a"]), False),
        (np.array([b"a"], object), np.array([b"b"]), True),
        (np.complex64([1j]), np.complex64([-1j]), True),
        (np.zeros((0, 2), "f4"), np.zeros((0, 2), "f4"), False),
    ],
)
def test_special_values_types_and_shapes(expected, got, is_fault):
    assert judge(expected, got, ()).is_fault is is_fault


def test_random_outputs_are_not_compared_but_the_others_are(said):
    def noisy(x):
        return x + tf.RandomUniform([4], dtype=x.element), tf.Neg(x)

    tflower.convert(write(noisy, random(4)), "out.tflite", verify=True)
    assert "'out0' against the reference interpreter: not compared" in said()
    assert "'out1' against the reference interpreter: error 0" in said()
    assert "'out1'" in failure(plugins=with_rule(tf.Neg, lambda x: x))


def test_integers_must_be_exact():
    model = write(lambda x: tf.FloorDiv(x, 4), tensor(20, element=I32))
    wrong = with_rule(tf.FloorDiv, lambda x, y: tf.TruncateDiv(x, y))
    assert "differ beyond rounding" in failure(model, plugins=wrong)


@pytest.mark.parametrize("name", ["models.mixed_float16-3", "models.mixed_bfloat16-2"])
def test_keras_rounds_to_half_precision_where_we_do_not(name):
    model, (inputs, outputs) = archive.written(name, Path()), archive.load()[name].calls[0]
    data = {f"in{n}": x for n, x in enumerate(inputs)}
    tflower.convert(model, "out.tflite", verify={**data, "out0": outputs[0]})
    assert "expected outputs" in failure(model, verify={**data, "out0": outputs[0] * 1.5})


def test_a_model_that_is_all_random_cannot_be_verified():
    model = write(lambda x: x + tf.RandomUniform([4], dtype=x.element), random(4))
    assert "could compare no output" in failure(model)


def test_randomness_that_a_flag_turns_off():
    def dropout(x, is_training):
        on = region(lambda: [x * tf.RandomUniform([4], dtype=x.element)], [])
        return tf.Tanh(tf.IfRegion.build([is_training], {}, [on, region(lambda: [x], [])]).result)

    model = write(dropout, random(4), np.array(True))
    tflower.convert(model, "out.tflite", verify=True)
    assert "beyond rounding" in failure(model, plugins=with_rule(tf.Tanh, lambda x: tf.Exp(x)))


def test_a_draw_that_nearly_always_comes_out_the_same(said):
    model = write(lambda x: (tf.Multinomial(x, 1), x), tensor(1, 2))
    tflower.convert(model, "out.tflite", verify={"in0": np.float32([[6, 0]])})
    assert "verified 1 of 2 outputs" in said()


def test_randomness_that_passes_through_a_variable(said):
    def delayed(x):
        handle = tf.VarHandleOp(shared_name="v", initial_value=dense(X[:4]))
        last = outside(tf.ReadVariableOp(handle, dtype=x.element))
        handle.op.parent.add(
            tf.AssignVariableOp.build([handle, tf.RandomUniform([4], dtype=x.element)])
        )
        return last, x

    tflower.convert(write(delayed, random(4)), "out.tflite", verify=True)
    assert "random numbers; in other calls, error 0" in said()


@pytest.mark.parametrize(
    "body", [lambda x: tf.Where(tf.Greater(tf.Tanh(x), 2.0)), lambda x: tf.Log(-tf.Square(x) - 1.0)]
)
def test_outputs_with_nothing_in_them_verify_nothing(body, said):
    assert "could compare no output" in failure(write(body, tensor(5)))
    tflower.convert("model.mlir", "out.tflite", verify={"in0": X[:5]})
    assert "warning: output 'out0' against the reference interpreter: it has no elements" in said()
