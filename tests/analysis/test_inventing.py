"""Made-up inputs are valid, finite and varied."""

import numpy as np
import pytest

from tests.harness.building import build, outside, random, tensor
from tests.harness.running import interpret
from tests.models import FOLDER
from tflower import Error
from tflower.analysis.calls import entries_of
from tflower.analysis.planning import calls_for
from tflower.dialects import tf
from tflower.formats.request import Request
from tflower.ir import Region, dense
from tflower.ir.types import BOOL, I32, STRING, U8
from tflower.loading import read


def made_up(body, *inputs):
    """Each call's inputs, and its outputs."""
    module = build(body, *inputs)
    calls = calls_for(module, entries_of(module), None, has_order=True)
    assert len(calls) == 4
    return [(call.inputs, interpret(module, *call.inputs)) for call in calls]


def test_each_dynamic_size_takes_two_values():
    ([first], _), ([second], _), *_ = made_up(tf.Neg, tensor(None, None, None, 3))
    assert all(a != b for a, b in zip(first.shape[:3], second.shape[:3], strict=True))
    assert len(set(first.shape[:3])) == 3


def test_the_same_model_gets_the_same_inputs():
    one, other = (made_up(tf.Log, tensor(None, 3)) for _ in range(2))
    np.testing.assert_array_equal(one[1][0], other[1][0])


@pytest.mark.parametrize("element", [I32, tensor().element])
def test_ids_span_their_table(element):
    def embed(ids):
        return tf.GatherV2(random(500, 2), tf.Cast(tf.Reshape(ids, [-1]), DstT=I32), 0)

    for [ids], _ in made_up(embed, tensor(None, 200, element=element)):
        assert 0 <= ids.min() < 50
        assert 450 < ids.max() < 500


def test_some_ids_are_padding_and_some_the_last():
    calls = made_up(lambda ids: tf.Gather(random(9000, 1), ids), tensor(None, 20, element=I32))
    assert not calls[0][0][0][:, -1].any()
    assert any(8999 in inputs[0] for inputs, _ in calls)


def test_a_mask_of_floats_is_zeros_and_ones():
    ([mask], _), *_ = made_up(lambda x: tf.Sub(1.0, tf.ExpandDims(x, 1)) * -1e9, tensor(None, 8))
    assert (set(mask.flat), set(mask[:, 0])) == ({0, 1}, {1})


def test_indices_that_are_computed():
    calls = made_up(lambda i: tf.GatherNd(random(3, 9), i * 2), tensor(30, 2, element=I32))
    assert all(inputs[0].any() for inputs, _ in calls)


def test_an_image_is_made_large_enough():
    def shrink(x):
        for _ in range(5):
            x = tf.MaxPool(x, ksize=(1, 3, 3, 1), strides=(1, 2, 2, 1), padding="VALID")
        return x

    calls = made_up(shrink, tensor(None, None, None, 1))
    assert all(outputs[0].size for _, outputs in calls)
    assert calls[0][0][0].shape[1:] != calls[1][0][0].shape[1:]


def test_a_size_that_the_weights_decide():
    calls = made_up(lambda x: tf.MatMul(x, random(37, 2)), tensor(None, None))
    assert [inputs[0].shape for inputs, _ in calls] == [(3, 37), (1, 37)] * 2


def test_sizes_that_must_agree():
    for (x, y), _ in made_up(tf.MatMul, tensor(None, None), tensor(None, None)):
        assert x.shape[1] == y.shape[0]


@pytest.mark.parametrize("op", [tf.Log, tf.Rsqrt, tf.Acos, tf.Acosh, lambda x: tf.Exp(x * 50.0)])
def test_floats_stay_where_an_op_is_finite(op):
    assert all(np.isfinite(outputs[0]).all() for _, outputs in made_up(op, tensor(50)))


def test_floats_fit_the_integers_that_they_become():
    for [x], _ in made_up(lambda x: tf.Cast(x, DstT=U8), tensor(50)):
        assert x.min() > -1


def test_an_op_that_is_never_finite_is_let_pass():
    for [x], [y] in made_up(lambda x: x / 0.0, tensor(4)):
        assert x.all()
        assert np.isinf(y).all()


def test_a_range_is_in_order():
    for (_, low, high), _ in made_up(tf.FakeQuantWithMinMaxVars, tensor(9), tensor(), tensor()):
        assert low < high


def test_divisors_are_not_zero():
    for (_, y), _ in made_up(tf.FloorDiv, *[tensor(50, element=I32)] * 2):
        assert y.all()


def test_a_flag_takes_both_values():
    calls = made_up(tf.LogicalNot, tensor(element=BOOL))
    assert [bool(inputs[0]) for inputs, _ in calls] == [False, True] * 2


def test_a_shape_that_is_an_input():
    for (_, shape), [y] in made_up(tf.Reshape, tensor(7, 11), tensor(3, element=I32)):
        assert (y.size, y.ndim, len(shape)) == (77, 3, 3)


def test_a_loop_that_ends_only_for_some_inputs(monkeypatch):
    monkeypatch.setattr("tflower.analysis.probing._LONGEST_RUN", 500)

    def count_to_zero(start):
        start = outside(start - 1)
        condition, body = Region([start.type]), Region([start.type])
        condition.add(tf.Yield.build([tf.NotEqual(condition.arguments[0], 0)]))
        body.add(tf.Yield.build([body.arguments[0] - 1]))
        return tf.WhileRegion.build([start], regions=[condition, body]).result

    assert all(inputs[0] > 0 for inputs, _ in made_up(count_to_zero, tensor(element=I32)))


def test_keys_come_from_the_table():
    module = read(FOLDER / "vocabularies", Request())
    calls = calls_for(module, entries_of(module), None, has_order=False)
    tables = [op.attrs["keys"] for op in module.body.walk() if "keys" in op.attrs]
    rare = {key for keys in tables for key in keys.array().flat} - set(range(-9, 10))
    assert rare & {key for call in calls for key in call.inputs[0].flat}


@pytest.mark.parametrize("shape", [(), (40,)])
def test_strings_come_from_the_model(shape):
    word = dense(np.array(b"ant", object), STRING)
    calls = made_up(lambda x: tf.Equal(x, word), tensor(*shape, element=STRING))
    found = np.array([outputs[0] for _, outputs in calls])
    assert found.any()
    assert not shape or not found.all()


def test_a_model_that_takes_nothing_made_up_is_refused():
    def picky(x):
        return tf.GatherV2(random(2), x - 123_456, 0)

    with pytest.raises(Error, match=r"no inputs could be made up.*GatherV2.*\.npz"):
        made_up(picky, tensor(element=I32))
