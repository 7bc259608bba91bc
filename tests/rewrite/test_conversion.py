import pytest

from tests.harness import build, ops_of, tensor
from tflower import Error
from tflower.dialects import tf
from tflower.rewrite import (
    RuleSet,
    Target,
    Unsupported,
    apply_conversion,
    apply_greedily,
    observing,
)

rules = RuleSet(tf.DIALECT)
rules(tf.Square)(lambda x: x * x)
rules(tf.Reciprocal)(lambda x: x / tf.Square(x))
rules(tf.Neg)(lambda x: x * -1)


@rules(tf.Cos)
def decline():
    raise Unsupported("it is too round")


ILLEGAL = {tf.Square: "", tf.Reciprocal: "", tf.Cos: "", tf.Sin: "no waves", tf.Exp: ""}
TARGET = Target("a toy", lambda op: ILLEGAL.get(op.definition), lambda op: op.definition is tf.Exp)


def test_illegal_ops_are_rewritten_until_legal_and_legal_ones_are_left():
    module = build(lambda x: -tf.Reciprocal(x), tensor(2))
    apply_conversion(module, rules, TARGET)
    assert ops_of(module) == ["Mul", "RealDiv", "Neg"]


def test_one_error_lists_every_cause():
    module = build(lambda x: tf.Exp(tf.Sin(tf.Cos(tf.Square(tf.Sin(x))))), tensor(2))
    with pytest.raises(Error) as error:
        apply_conversion(module, rules, TARGET)
    assert str(error.value).splitlines() == [
        "these ops cannot be converted for a toy:",
        "  Cos (1 node, 'node2'): it is too round",
        "  Sin (2 nodes, such as 'node0'): no waves",
    ]


def test_a_consequence_with_no_cause_is_still_an_error():
    with pytest.raises(Error, match="Exp"):
        apply_conversion(build(tf.Exp, tensor(2)), rules, TARGET)


def test_the_greedy_driver_builds_no_op_that_the_target_rejects():
    module = build(lambda x: -tf.Reciprocal(x), tensor(2))
    apply_greedily(module, rules, accepts=TARGET.accepts)
    assert ops_of(module) == ["Reciprocal", "Mul"]


def test_a_rule_that_needs_too_large_a_size_declines():
    too_large = RuleSet(tf.DIALECT)
    too_large(tf.Cos)(lambda x: tf.Reshape(x, [2**40]))
    with pytest.raises(Error, match=r"Cos .*that its type cannot hold"):
        apply_conversion(build(tf.Cos, tensor(2**20, 2**20)), too_large, TARGET)


def test_an_op_with_many_results_may_take_many_rewrites():
    by_rows = RuleSet(tf.DIALECT)
    by_rows(tf.Unpack)(lambda x, num: [tf.GatherV2(x, row, 0) for row in range(num)])
    by_rows(tf.GatherV2)(lambda op: tf.Gather(*op.operands[:2]))
    module = build(lambda x: tf.Unpack.build([x], {"num": 9000}).results[-1], tensor(9000, 1))
    with observing(None):
        apply_greedily(module, by_rows)
    assert ops_of(module) == ["Gather"]
