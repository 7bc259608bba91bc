import numpy as np
import pytest

from tests.harness import body_of, build, ops_of, tensor
from tests.harness.regions import variable
from tflower.dialects import tf
from tflower.ir.types import BOOL, F32
from tflower.rewrite import run_passes


@pytest.mark.parametrize("name", ["dce", "constant-fold"])
def test_unused_ops_go_unless_they_write_or_check(name):
    module = build(lambda x, _: tf.Exp(x), tensor(2), tensor(element=BOOL))
    body = body_of(module)
    x, condition = body.arguments
    end = body.terminator
    end.unlink()
    handle = variable("v", np.zeros(2, np.float32))
    body.add(tf.Mul(tf.Cos(x), tf.RandomUniform([2], dtype=F32)).op)
    body.add(tf.ReadVariableOp(handle, dtype=F32).op)
    body.add(tf.AssignVariableOp.build([handle, tf.Abs(x)]))
    body.add(tf.Assert.build([condition]))
    body.insert(end)
    run_passes(module, [name])
    assert ops_of(module) == ["Exp", "Abs", "AssignVariableOp", "Assert"]


def test_shape_inference_carries_an_input_shape_to_the_outputs():
    module = build(lambda x: tf.Reshape(tf.Exp(x), [-1]), tensor(None, 4))
    body_of(module).arguments[0].refine((3, 4))
    run_passes(module, ["tf-shape-inference"])
    assert body_of(module).yielded[0].shape == (12,)


def test_a_long_chain_does_not_recurse():
    def body(x):
        for _ in range(3000):
            x = tf.Identity(tf.Tanh(x))
        return x

    module = build(body, tensor(None))
    run_passes(module.clone(), ["tf-canonicalize", "cse", "tfl-legalize-tf"])
    run_passes(module, ["tf-canonicalize"])
    assert ops_of(module) == ["Tanh"] * 3000
