"""Faults planted at each stage of a conversion are found, and traced to where they were put."""

import numpy as np
import pytest

import tflower
from tests.analysis.models import failure, layers_give, with_rule, write, write_layers
from tests.harness.building import random, tensor
from tests.models import FOLDER
from tflower.experimental import Plugin, tf, tfl
from tflower.formats.tflite import options, tables
from tflower.ir.types import I32
from tflower.passes.generic import cse
from tflower.rewrite import folding, greedy


def drop_the_sign(x):
    return x


@pytest.mark.parametrize("output", ["out.tflite", "out.mlir", "out.mlirbc"])
def test_a_wrong_rule_is_named_with_its_pass_and_node(output):
    message = failure(write_layers(), output, plugins=with_rule(tf.Neg, drop_the_sign))
    assert "output 'out1' on " in message
    assert "'out0'" not in message
    assert f"pass plugin-rules, at the rewrite {__name__}.drop_the_sign of node 'neg'" in message


@pytest.mark.parametrize("to", ["tf", "tfl"])
def test_text_is_checked_too(to):
    tflower.convert(write_layers(), "right.mlir", to=to, verify=True)
    message = failure(output="out.mlir", to=to, plugins=with_rule(tf.Neg, drop_the_sign))
    assert "drop_the_sign" in message


def test_an_error_of_one_part_in_a_thousand_is_no_rounding():
    def nearly(x):
        return tfl.div(np.float32(1.001), tfl.add(tfl.exp(tfl.neg(x)), np.float32(1)))

    message = failure(write_layers(), plugins=with_rule(tfl.logistic, nearly))
    assert "error 0.001;" in message
    assert "nearly of node 'sigmoid'" in message


def test_the_one_wrong_rewrite_among_many_right_ones():
    def chain(x):
        for _ in range(40):
            x = tf.Sin(x)
        return x

    def mostly_right(op, x):
        depth, value = 0, x
        while value.op:
            depth, value = depth + (value.op.definition is tf.Cos), value.op.operands[0]
        op.location = op.location._replace(name=f"sin{depth}")
        return tf.Cos(x - (1.6 if depth == 27 else np.pi / 2))

    message = failure(write(chain, tensor(5)), plugins=with_rule(tf.Sin, mostly_right))
    assert "mostly_right of node 'sin27'" in message


def test_a_wrong_fold(monkeypatch):
    def fold(op, *rest):
        constants = folding.fold(op, *rest)
        is_spoiled = constants and op.definition is tf.Sqrt
        return [constants[0].scaled(np.float32(2))] if is_spoiled else constants

    monkeypatch.setattr(greedy, "fold", fold)
    model = write(lambda x: x * tf.Sqrt(np.float32([2, 3])), tensor(2))
    assert "at a constant fold of node 'sqrt'" in failure(model)


def test_a_pass_that_makes_no_rewrites(monkeypatch):
    def slopes(x):
        return tf.Tanh(tf.LeakyRelu(x, alpha=0.1)), tf.Exp(tf.LeakyRelu(x, alpha=0.7))

    def blind_key(op):
        return None if op.definition is tf.LeakyRelu else attribute_key(op)

    attribute_key = cse.attribute_key
    monkeypatch.setattr(cse, "attribute_key", blind_key)
    assert "in the pass cse, at node 'exp'" in failure(write(slopes, tensor(9)))


def test_a_plugins_pass():
    plugin = Plugin()

    @plugin.module_pass("spoil", after="tfl-optimize")
    def spoil(module):
        for op in module.body.walk():
            if op.definition is tfl.tanh:
                op.definition = tfl.sin

    assert "in the pass spoil, at node 'tanh'" in failure(write_layers(), plugins=[plugin])


def test_a_fault_of_the_writer(monkeypatch):
    def without_alpha(builder, definition, attrs):
        return options.pack_options(builder, definition, {**attrs, "alpha": 0.0})

    monkeypatch.setattr(tables, "pack_options", without_alpha)
    model = write(lambda x: tf.Exp(tf.LeakyRelu(tf.Sin(x), alpha=0.3)), tensor(None, 9))
    assert "after the last pass, at the tfl.leaky_relu of node 'leakyrelu'" in failure(model)


def test_a_kernel_that_only_one_set_of_kernels_gets_wrong():
    """Without XNNPACK, LiteRT clamps infinity in a product."""
    model = write(lambda x: tf.Tanh(x * 2.0 / np.float32(3e38)), tensor(2))
    message = failure(model, verify={"in0": np.float32([np.inf, 1])})
    assert "on LiteRT without XNNPACK" in message
    assert "after the last pass" in message


def test_a_file_that_the_runtime_cannot_run():
    def one_too_far(x):
        return x + 1

    model = write(lambda ids: tf.Gather(random(7, 3), tf.Abs(ids)), tensor(None, 50, element=I32))
    message = failure(model, plugins=with_rule(tf.Abs, one_too_far))
    assert "LiteRT cannot run it" in message
    assert "one_too_far of node 'abs'" in message


def test_a_fault_that_shows_only_at_another_size():
    def as_if_three(x):
        return tf.Sum(x, 0) / 3.0

    model = write(lambda x: tf.Mean(x, 0), tensor(None, 4))
    assert "as_if_three" in failure(model, plugins=with_rule(tf.Mean, as_if_three))


def test_a_fault_that_shows_only_in_a_later_call():
    plugin = Plugin()

    @plugin.module_pass("forget", after="tf-freeze-variables")
    def forget(module):
        for op in module.body.walk():
            if op.definition is tf.AssignVariableOp:
                op.erase()

    assert "in the pass forget" in failure(FOLDER / "tf1_streaming", plugins=[plugin])


def test_expected_outputs_cover_the_importer():
    x = random(2, 6)
    tflower.convert(write_layers(), "out.tflite", verify={"in0": x, **layers_give(x)})
    message = failure(write_layers(scale=1.01), verify={"in0": x, **layers_give(x)})
    assert "against the expected outputs" in message
    assert "before the first pass" in message


def test_expected_outputs_that_a_pass_spoils():
    x = random(2, 6)
    data = {"in0": x, **layers_give(x)}
    message = failure(write_layers(), verify=data, plugins=with_rule(tf.Neg, drop_the_sign))
    assert "against the expected outputs" in message
    assert "drop_the_sign" in message


def test_a_tflite_file_is_checked_against_itself():
    tflower.convert(write_layers(), "first.tflite")
    tflower.convert("first.tflite", "second.tflite", verify=True)
    message = failure("first.tflite", plugins=with_rule(tfl.neg, drop_the_sign))
    assert "against the original" in message
    assert "drop_the_sign" in message


def test_a_fault_after_an_op_that_has_no_reference():
    options = {"quantize": "int8", "calibration": random(9, 6), "keep_float": ["LOGISTIC"]}
    tflower.convert(write_layers(), "first.tflite", **options)
    wrong = with_rule(tfl.logistic, drop_the_sign)
    assert "drop_the_sign of node 'out1'" in failure("first.tflite", plugins=wrong)


@pytest.mark.parametrize(
    ("op", "naive"),
    [(tf.Softplus, lambda x: tf.Log(tf.Exp(x) + 1.0)), (tf.Expm1, lambda x: tf.Exp(x) - 1.0)],
)
def test_made_up_inputs_are_huge_and_tiny_too(op, naive):
    assert "beyond rounding" in failure(write(op, tensor(20)), plugins=with_rule(op, naive))
