from functools import partial

import numpy as np
import pytest

from tests.harness import body_of, build, rewritten, tensor
from tests.harness.regions import branch, loop, region
from tests.harness.text import parse
from tflower.dialects import tf
from tflower.passes.tf import CANONICAL
from tflower.rewrite import apply_greedily, run_passes


@pytest.mark.parametrize(("limit", "taken"), [(1, "Exp"), (5, "Sin")])
def test_a_known_condition_picks_its_branch(limit, taken):
    def body(x):
        return branch(tf.Greater(tf.Size(x), limit), lambda: tf.Exp(x), lambda: tf.Sin(x))

    assert rewritten("tf-canonicalize", body, tensor(2)) == [taken]


@pytest.mark.parametrize("index, taken", [(0, "Exp"), (1, "Sin"), (-1, "Cos"), (3, "Cos")])
def test_a_known_index_picks_its_case(index, taken):
    def body(x):
        branches = [region(partial(op, x)) for op in (tf.Exp, tf.Sin, tf.Cos)]
        return tf.CaseRegion.build([index], {}, branches).results

    assert rewritten("tf-canonicalize", body, tensor(2)) == [taken]


def test_a_loop_carries_only_what_changes():
    def body(x, y, z):
        def step(i, same, first, second):
            return i + 1, same, second + same, first

        return loop(lambda i, *_: tf.Less(i, 3), step, np.int32(0), x, y, z)

    assert "WhileRegion" in rewritten("tf-canonicalize", body, *[tensor(2)] * 3)
    module = build(body, *[tensor(2)] * 3)
    run_passes(module, ["tf-canonicalize"])
    region = body_of(module)
    assert region.yielded[1] is region.arguments[0]
    assert len(region.yielded[0].op.results) == 3


def test_stripping_output_shapes_is_a_change_only_once_and_keeps_the_location():
    module = parse("""
        func.func @main(%c: tensor<i1>) {
          "tf.If"(%c) {then_branch = @f, else_branch = @f, output_shapes = []}
            : (tensor<i1>) -> () loc("choice")
          return
        }
        func.func private @f()""")
    before = body_of(module).first.location
    assert [apply_greedily(module, CANONICAL) for _ in range(2)] == [True, False]
    assert (body_of(module).first.location, body_of(module).first.extra) == (before, {})
