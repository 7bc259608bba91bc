import pytest

from tests.harness import build, tensor
from tflower import Error
from tflower.dialects import tf
from tflower.ir import Value, dense
from tflower.ir.types import F32
from tflower.passes.tf.random import refusal
from tflower.pipelines import TO_STABLEHLO, TO_TFLITE
from tflower.rewrite import run_passes


def with_stateless_noise(x):
    return x + tf.StatelessRandomNormal(tf.Shape(x), [1, 2])


def with_both_noises(x):
    return with_stateless_noise(x) + tf.RandomUniform([1], dtype=F32, seed=1)


def test_one_warning_names_every_node_that_draws(caplog):
    run_passes(build(with_both_noises, tensor(None)), TO_TFLITE)
    (message,) = caplog.messages
    assert "'node2' (StatelessRandomNormal): it draws random numbers, like 'node5'; if" in message


def test_stablehlo_warns_too(caplog):
    run_passes(build(with_stateless_noise, tensor(None)), TO_STABLEHLO)
    assert ["it draws random numbers; if" in message for message in caplog.messages] == [True]


def test_no_warning_for_numbers_that_are_the_same_at_every_call(caplog):
    run_passes(build(with_stateless_noise, tensor(2)), TO_TFLITE)
    assert caplog.messages == []


def test_no_warning_for_a_model_that_is_refused(caplog):
    with pytest.raises(Error, match=r"RandomUniform .*random numbers"):
        run_passes(build(with_both_noises, tensor(2)), TO_STABLEHLO)
    assert caplog.messages == []


@pytest.mark.parametrize(("name", "is_random"), [("StatelessMultinomial", True), ("Qr", False)])
def test_an_unknown_distribution_is_refused_as_such(name, is_random):
    op = tf.undeclared(name, stateful=False).build([], results=[Value(F32, ())])
    assert ("random numbers" in refusal(op)) == is_random


def test_a_variable_is_not_taken_for_random():
    handle = tf.VarHandleOp(shared_name="v", initial_value=dense(1.0))
    assert refusal(handle.op) == ""
