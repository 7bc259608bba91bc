import numpy as np

from tests.harness import build, ops_of, rewritten, tensor
from tests.harness.regions import branch, loop, region
from tflower.dialects import tf
from tflower.ir import Location, Value
from tflower.ir.types import F32
from tflower.rewrite import observing, run_passes

SIMPLIFY = "tf-canonicalize cse tf-canonicalize"


def test_values_that_feed_only_themselves_are_dropped():
    def body(x):
        def step(turn, kept, a, b):
            return turn + 1, tf.Tanh(kept), tf.Exp(b), tf.Sin(a) + kept

        return loop(lambda turn, *_: tf.Less(turn, 3), step, np.int32(0), x, x, x)[1]

    assert rewritten(SIMPLIFY, body, tensor(2)) == ["Less", "AddV2", "Tanh", "WhileRegion"]


def test_a_value_stays_if_a_needed_one_is_made_from_it():
    def body(x):
        def step(turn, kept, helper):
            return turn + 1, kept + helper, tf.Sin(helper)

        return loop(lambda turn, *_: tf.Less(turn, 3), step, np.int32(0), x, x)[1]

    assert "Sin" in rewritten(SIMPLIFY, body, tensor(2))


def test_an_unknown_op_goes_with_the_value_that_it_feeds():
    def body(x):
        def step(turn, a):
            unknown = tf.undeclared("Mystery", stateful=False)
            return turn + 1, unknown.build(
                [a], location=Location("n"), results=[Value(F32, (2,))]
            ).result

        return loop(lambda turn, _: tf.Less(turn, 3), step, np.int32(0), x)[0]

    module = build(body, tensor(2))
    with observing(None):
        run_passes(module, ["tf-canonicalize"])
    assert "Mystery" not in ops_of(module)


def counting(start, step):
    def body(x):
        def turn(i, j, a):
            return i + 1, j + step, a + tf.Cast(j, DstT=F32)

        def goes_on(i, j, _):
            return tf.LogicalAnd(tf.Less(i, 4), tf.Less(j, 4))

        return loop(goes_on, turn, np.int32(0), np.int32(start), x)

    return rewritten(SIMPLIFY, body, tensor(2))


def test_counters_that_agree_become_one():
    assert counting(0, 1) == ["Less", "AddV2", "Cast", "AddV2", "WhileRegion"]


def test_counters_that_start_or_step_differently_stay():
    assert counting(1, 1).count("Less") == counting(0, 2).count("Less") == 2


def test_a_branch_gives_only_what_is_used():
    def body(x, flag):
        return branch(flag, lambda: (tf.Sin(x), tf.Exp(x)), lambda: (x, tf.Cos(x)))[1]

    assert rewritten(SIMPLIFY, body, tensor(2), np.array(True)) == ["Exp", "Cos", "IfRegion"]


def test_a_case_gives_only_what_is_used():
    def body(x, index):
        parts = [region(lambda f=f: (tf.Sin(x), f(x))) for f in (tf.Exp, tf.Cos, tf.Tanh)]
        return tf.CaseRegion.build([index], {}, parts).results[1]

    assert "Sin" not in rewritten(SIMPLIFY, body, tensor(2), np.array(1, np.int32))
