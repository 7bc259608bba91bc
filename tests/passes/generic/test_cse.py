import numpy as np

from tests.harness import build, ops_of, rewritten, tensor
from tests.harness.regions import branch, variable
from tflower.dialects import tf
from tflower.ir.types import BOOL, F32
from tflower.rewrite import run_passes


def test_equal_ops_on_equal_constants_merge():
    assert rewritten("cse", lambda x: tf.Exp(x * 2) + tf.Exp(x * 2), tensor(2)) == [
        "Mul",
        "Exp",
        "AddV2",
    ]


def test_other_attributes_or_constants_keep_ops_apart():
    def body(x):
        return tf.LeakyRelu(x, alpha=0.0), tf.LeakyRelu(x, alpha=-0.0), x * 0.0, x * -0.0

    assert rewritten("cse", body, tensor(2)) == ["LeakyRelu", "LeakyRelu", "Mul", "Mul"]


def test_random_ops_and_reads_stay_apart():
    def body():
        handle = variable("v", np.float32(1))
        reads = [tf.ReadVariableOp(handle, dtype=F32) for _ in range(2)]
        return *reads, *(tf.RandomUniform([2], dtype=F32) for _ in range(2))

    module = build(body)
    run_passes(module, ["cse"])
    assert ops_of(module) == ["ReadVariableOp"] * 2 + ["RandomUniform"] * 2


def test_a_region_reuses_outer_values_but_lends_none():
    def body(c, x):
        inside = branch(c, lambda: tf.Exp(x) + tf.Sin(x), lambda: tf.Sin(x))
        return tf.Exp(x), inside, tf.Sin(x)

    ops = rewritten("cse", body, tensor(element=BOOL), tensor(2))
    assert (ops.count("Exp"), ops.count("Sin")) == (1, 3)
