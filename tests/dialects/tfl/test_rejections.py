"""Forms at the edge of what a kernel takes, against what LiteRT does with them."""

import numpy as np
import pytest

from tests.harness import LiteRT, assert_close, body_of, build, interpret, random, to_bytes
from tflower.dialects import tfl
from tflower.dialects.tfl import state
from tflower.ir import Value
from tflower.ir import types as t

POOL = {"filter_height": 2, "filter_width": 2, "padding": "SAME"}
IMAGE = (1, 2, 2, 4)


def numbers(dtype, *shape):
    return np.arange(3, 3 + np.prod(shape or 8)).reshape(shape or 8).astype(dtype)


def built(body, x):
    module = build(body, x, dialect=tfl.DIALECT)
    return module, body_of(module).yielded[0].op


def on_litert(module, x, with_xnnpack):
    interpreter = LiteRT(to_bytes(module)).interpreters[not with_xnnpack]
    return interpreter.get_signature_runner()(in0=x)["out0"]


@pytest.mark.parametrize("with_xnnpack", [True, False])
@pytest.mark.parametrize(
    ("body", "x", "reason"),
    [
        (tfl.where, random(), "does not take a scalar"),
        (lambda x: tfl.squeeze(x, squeeze_dims=(0,) * 9), random(1), "at most 8 squeeze_dims"),
        (lambda x: tfl.reverse_v2(x, [0, -1]), random(2, 2, 2), "next to each other"),
        (lambda x: tfl.pad(x, np.ones((6, 2), np.int64)), random(*[1] * 6), "rank above 5"),
        (lambda x: tfl.rfft2d(x, [2, 3]), random(2, 3), "only powers of two"),
        (lambda x: tfl.reduce_max(x, [0]), numbers(bool), "does not take i1"),
        (lambda x: tfl.max_pool_2d(x, **POOL), numbers(np.float16, *IMAGE), "does not take f16"),
    ],
)
def test_what_litert_refuses_is_rejected(body, x, reason, with_xnnpack):
    module, op = built(body, x)
    assert reason in op.definition.rejection(op)
    with pytest.raises((RuntimeError, ValueError)):
        on_litert(module, x, with_xnnpack)


@pytest.mark.parametrize(
    ("body", "x"),
    [
        (tfl.relu, numbers(np.int8)),
        (tfl.relu6, numbers(np.int16)),
        (lambda x: tfl.div(x, x), numbers(np.int8)),
        (tfl.relu_n1_to_1, numbers(np.uint8)),
        (lambda x: tfl.mean(x, [0]), numbers(np.int8)),
        (lambda x: tfl.sum_(x, [0]), numbers(np.int16)),
        (lambda x: tfl.batch_matmul(x, x), numbers(np.int8, 2, 2)),
        (lambda x: tfl.batch_matmul(x, x), numbers(np.int16, 2, 2)),
        (
            lambda x: tfl.max_pool_2d(x, fused_activation_function="RELU6", **POOL),
            numbers(np.int8, *IMAGE),
        ),
    ],
)
def test_plain_integers_are_rejected_where_a_kernel_goes_by_their_scale(body, x):
    module, op = built(body, x)
    assert str(op.result.element) in op.definition.rejection(op)
    assert not np.array_equal(on_litert(module, x, False), interpret(module, x)[0])


@pytest.mark.parametrize(
    ("body", "x", "reason"),
    [
        (lambda x: tfl.not_equal(x, x), numbers(np.int16), "does not take i16"),
        (lambda x: tfl.pack(*[x] * 2**16, values_count=2**16), random(), "at most 65535 inputs"),
        (lambda x: tfl.rfft2d(x, [2, 1]), random(2, 1), "at least 2"),
    ],
)
def test_what_a_kernel_would_leave_unwritten_or_garble_is_rejected(body, x, reason):
    op = body(Value(t.element_of(x.dtype), x.shape)).op
    assert reason in op.definition.rejection(op)


@pytest.mark.parametrize(
    ("body", "x"),
    [
        (lambda x: tfl.leaky_relu(x, alpha=0.5), -numbers(np.float16)),
        (lambda x: tfl.prelu(x, np.float16([0.5, 2])), -numbers(np.float16, 3, 2)),
        (lambda x: tfl.depth_to_space(x, block_size=2), numbers(np.float16, *IMAGE)),
        (lambda x: tfl.split.build([0, x], {"num_splits": 2}).results, numbers(np.float16)),
        (lambda x: tfl.pad(x, np.ones((6, 2), np.int32)), random(*[1] * 6)),
        (lambda x: tfl.reverse_v2(x, [-1, 1]), random(2, 2, 2)),
        (lambda x: tfl.max_pool_2d(x, **POOL), numbers(np.int8, *IMAGE)),
        (lambda x: tfl.dynamic_update_slice(x, np.complex128([1j]), [2]), numbers(np.complex128)),
    ],
)
def test_what_litert_runs_by_default_is_carried(body, x):
    module, op = built(body, x)
    assert op.definition.rejection(op) is None
    assert_close(on_litert(module, x, True), interpret(module, x)[0])


@pytest.mark.parametrize(
    ("body", "x"),
    [
        (lambda x: tfl.mean(x, [-1]), random()),
        (lambda x: tfl.strided_slice(x, [0, 0], [0, 0], [1, 1], end_mask=1), random(2, 3)),
    ],
)
def test_we_make_nothing_that_only_xnnpack_gets_wrong(body, x):
    _, op = built(body, x)
    assert op.definition.rejection(op) is None
    assert "on XNNPACK" in op.definition.objection(op)


@pytest.mark.parametrize("key", [t.I32, t.I64, t.STRING], ids=str)
@pytest.mark.parametrize("value", [t.F32, t.I32, t.I64, t.STRING], ids=str)
def test_a_table_is_rejected_unless_litert_has_it(key, value):
    attrs = {"table_id": 1, "key_dtype": key, "value_dtype": value}
    table = state.hashtable.build([], attrs, results=[Value(t.resource_type(None), (1,))])
    module = build(lambda: state.hashtable_size(table.result), dialect=tfl.DIALECT)
    run = LiteRT(to_bytes(module)).interpreters[1].get_signature_runner()
    if state.hashtable.rejection(table):
        with pytest.raises(RuntimeError):
            run()
    else:
        assert run()["out0"] == 0
