import sys
from importlib import import_module

import numpy as np
import pytest

from tests.harness import body_of, build, ops_of, tensor
from tflower import Error
from tflower.dialects import tf
from tflower.ir import Const, Val, one_of
from tflower.ir.types import F32, I8, I32, Quantization, quantized_type
from tflower.rewrite import LazyFamily, RuleSet, apply_greedily, observing


def apply(pattern, replace, body, *inputs, **options):
    rules = RuleSet(tf.DIALECT)
    rules(pattern, **options)(replace)
    module = build(body, *inputs)
    apply_greedily(module, rules)
    module.verify()
    return module


def test_commutative_operands_match_either_way_round():
    pattern = one_of(tf.AddV2, tf.Sub)(Const.k, tf.Neg(Val.v))
    module = apply(pattern, lambda k, v: tf.Sub(k, v), lambda x: (-x + 2, -x - 2), tensor(2))
    assert ops_of(module) == ["Sub", "Neg", "Sub"]


def test_a_rule_that_declines_one_order_is_offered_the_other():
    def double_if_second_is_negated(a, b):
        return a - b.op.operands[0] if b.defined_by(tf.Neg) else None

    module = apply(tf.AddV2(Val.a, Val.b), double_if_second_is_negated, lambda x: -x + x, tensor(2))
    assert ops_of(module) == ["Sub"]


def test_a_lazy_family_is_imported_for_its_roots_and_keeps_its_place(tmp_path, monkeypatch):
    source = (
        "from tflower.dialects import tf\nfrom tflower.rewrite import RuleSet\n"
        "rules = RuleSet(tf.DIALECT)\nrules(tf.Neg, name='{}')(lambda: None)\n"
    )
    (tmp_path / "some_families").mkdir()
    for name in ("first", "lazy", "last"):
        (tmp_path / "some_families" / f"{name}.py").write_text(source.format(name))
    monkeypatch.syspath_prepend(tmp_path)
    first, last = (import_module(f"some_families.{name}") for name in ("first", "last"))
    families = first, LazyFamily("some_families", "lazy", "Neg"), last
    rules = RuleSet.gathered(tf.DIALECT, families, "rules")
    assert rules.for_root(tf.Abs) == []
    assert "some_families.lazy" not in sys.modules
    names = [rule.name.rpartition(".")[2] for rule in rules.for_root(tf.Neg)]
    assert names == ["first", "lazy", "last"]


def test_a_name_binds_one_value():
    module = apply(
        tf.Mul(Val.v, Val.v), lambda v: tf.Square(v), lambda x, y: (x * x, x * y), *[tensor(2)] * 2
    )
    assert ops_of(module) == ["Square", "Mul"]


def test_once_and_attributes_restrict_a_match():
    def body(x):
        shared = tf.LeakyRelu(x, alpha=1.0)
        return -tf.LeakyRelu(x, alpha=1.0), -tf.LeakyRelu(x, alpha=0.5), -shared, shared

    pattern = tf.Neg(tf.LeakyRelu(Val.v, alpha=1.0).once())
    module = apply(pattern, lambda v: v * -1, body, tensor(2))
    assert ops_of(module) == ["Mul", "LeakyRelu", "Neg", "LeakyRelu", "Neg"]


def test_new_ops_take_the_locations_of_those_matched():
    module = apply(tf.Neg(tf.Neg(Val.v)), lambda v: v * 1, lambda x: -(-x), tensor(2))  # noqa: B002
    location = body_of(module).yielded[0].op.location
    assert (location.name, [part.name for part in location.fused]) == ("node1", ["node0"])


@pytest.mark.parametrize("wrong", [lambda x: tf.Cast(x, DstT=I32), lambda x: tf.Tile(x, [2])])
def test_a_replacement_of_another_type_is_refused(wrong):
    with pytest.raises(Error, match=r"'node0' \(Abs\): rule .* would replace tensor<2xf32>"):
        apply(tf.Abs, wrong, tf.Abs, tensor(2))


def test_a_more_precise_replacement_refines_its_users():
    def body(x, shape):
        return tf.Exp(tf.BroadcastTo(x, shape))

    with observing(None):
        module = apply(tf.BroadcastTo, lambda x: x, body, tensor(2), tensor(1, element=I32))
    assert body_of(module).yielded[0].shape == (2,)


@pytest.mark.parametrize(("opaque", "left"), [(False, ["Identity"]), (True, [])])
def test_a_rule_sees_quantized_values_only_if_it_asks(opaque, left):
    quantized = tensor(2, element=quantized_type(Quantization(I8, F32, (0.5,), (0,))))
    assert ops_of(apply(tf.Identity, lambda x: x, tf.Identity, quantized, opaque=opaque)) == left


def test_the_checker_catches_a_wrong_rule():
    with pytest.raises(AssertionError, match="drop_abs"):
        apply(tf.Abs, lambda x: x, tf.Abs, tensor(20), name="drop_abs")


def test_the_checker_catches_a_finite_result_turned_infinite():
    def body(x):
        return x * np.float32([1e-30]) * np.float32([1e30]) * np.float32([1e30])

    def regroup(v, a, b, c):
        return v * a * (tf.Const(value=b) * c)

    with pytest.raises(AssertionError, match="regroup"):
        apply(tf.Mul(tf.Mul(tf.Mul(Val.v, Const.a), Const.b), Const.c), regroup, body, tensor(2))


def test_rules_that_undo_each_other_are_stopped():
    with observing(None), pytest.raises(Error, match=r"rewriting does not end; .* ran last"):
        apply(tf.AddV2, lambda x, y: y + x, lambda x, y: x + y, tensor(2), tensor(2))


def test_the_checker_catches_a_rule_that_takes_dynamic_sizes_for_equal():
    def body(x, y):
        return tf.BroadcastTo(x, tf.Shape(y))

    with pytest.raises(AssertionError, match="drop_broadcast"):
        apply(tf.BroadcastTo, lambda x: x, body, tensor(None), tensor(None), name="drop_broadcast")
