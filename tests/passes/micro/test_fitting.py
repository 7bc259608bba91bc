"""What micro lacks is replaced by what gives the same values on it, and on LiteRT."""

import numpy as np
import pytest

from tests.harness import LiteRT, assert_close, build, interpret, random, tensor, to_bytes
from tests.harness.building import outside
from tests.harness.regions import branch, loop, variable
from tests.harness.running import examples_of
from tests.passes.micro.runtime import on_micro
from tflower import pipelines
from tflower.dialects import tf, tfl
from tflower.dialects.tfl.elementwise import select
from tflower.dialects.tfl.runtime import restricted_to
from tflower.ir.types import BOOL, F32, I8, I32, I64
from tflower.rewrite import run_passes

INF = np.inf
HIGH = (2, 1, 3, 2, 1, 2, 2)
WIDE = np.int32([[2**31 - 1, -(2**31), 2**24 + 1], [-70_001, 0, 5]])


def ints(*shape, dtype=np.int32):
    return random(*shape, dtype=dtype, low=-9, high=9)


def flags(*shape):
    return random(*shape, dtype=bool)


def fitted(body, *inputs, dialect=tfl.DIALECT):
    """The builtins that `body` becomes."""
    module, arrays = build(body, *inputs, dialect=dialect), examples_of(inputs)
    expected = interpret(module, *arrays)
    steps = pipelines.FINISH if dialect is tfl.DIALECT else pipelines.TO_TFLITE
    steps = [step for step in steps if step not in pipelines.LEFT_OUT_FOR["accelerator"]]
    with restricted_to("micro"):
        run_passes(module, [*steps, *pipelines.CHECK_TARGET])
    file = LiteRT(to_bytes(module))
    file.check(
        {f"in{i}": x for i, x in enumerate(arrays)}, {f"out{i}": x for i, x in enumerate(expected)}
    )
    for got, wanted in zip(on_micro(file.content, arrays)[0], expected, strict=True):
        assert_close(got, wanted)
    return file.ops


def argmax(x, axis=-1):
    return tfl.arg_max(x, np.int32(axis), output_type=I64)


CASES = {
    "i64 paddings": (lambda x: tfl.pad(x, np.int64([[1, 2]])), tensor(3)),
    "expand_dims of i32": (lambda x: tfl.expand_dims(x, np.int32(1)), ints(2, 3)),
    "select of rows": (select, flags(3), tensor(3, 3), tensor(3, 3)),
    "tile": (lambda x: tfl.tile(x, [2, 1, 3]), ints(2, 3, 2)),
    "fill with i1": (lambda x: tfl.fill([2, 3], x), np.array(True)),
    "long concatenation": (
        lambda x: tfl.concatenation(*(x * float(n) for n in range(2, 113)), axis=1),
        tensor(2, 1),
    ),
    "high concatenation": (lambda x: tfl.concatenation(x, x, axis=-3), tensor(*HIGH)),
    "high transpose": (lambda x: tfl.transpose(x, [5, 2, 3, 0, 4, 1]), tensor(2, 3, 4, 2, 1, 5)),
    "high pad": (
        lambda x: tfl.mirror_pad(x, np.eye(7, 2, -2, np.int32), mode="REFLECT"),
        tensor(*HIGH),
    ),
    "high slice": (
        lambda x: tfl.slice_(x, [1, 0, 1, 0, 0, 1], [1, 1, 2, -1, 1, 1]),
        tensor(*HIGH[:6]),
    ),
    "high unary": (tfl.tanh, tensor(*HIGH)),
    "high log_softmax": (tfl.log_softmax, tensor(*HIGH)),
    "high broadcast": (tfl.maximum, tensor(*HIGH), tensor(2, 2)),
    "alternating broadcast": (tfl.sub, tensor(2, 1, 2, 1, 2, 1, 2), tensor(3, 1, 3, 1, 3, 1)),
    "high prelu": (tfl.prelu, tensor(2, 3, 2, 3, 2), tensor(3, 1, 3, 1)),
    "mean of five axes": (
        lambda x: tfl.mean(x, [0, 1, 2, 4, -1], keep_dims=False),
        tensor(*[2] * 6),
    ),
    "high cumsum": (lambda x: tfl.cumsum(x, np.int32(2), reverse=True), tensor(*HIGH)),
    "high reverse": (lambda x: tfl.reverse_v2(x, [2, 3]), tensor(*HIGH)),
    "padded batches": (lambda x: tfl.space_to_batch_nd(x, [2], [[1, 2]]), tensor(1, 5, 2)),
    "slice with an ellipsis": (
        lambda x: tfl.strided_slice(
            x,
            [0, 0, -1, 3],
            [0, 0, 0, 0],
            [1, 1, 1, -2],
            ellipsis_mask=1,
            new_axis_mask=2,
            shrink_axis_mask=4,
            end_mask=8,
        ),
        tensor(2, 3, 4),
    ),
    "slice of five axes": (
        lambda x: tfl.strided_slice(x, [0, 2, 0], [1, 0, 3], [1, -1, 2]),
        tensor(2, 3, 4, 2, 2),
    ),
    "index from the run": (
        lambda x, i: tfl.strided_slice(
            x,
            tfl.pack(0, i, values_count=2),
            tfl.pack(2, i + 1, values_count=2),
            [1, 1],
            shrink_axis_mask=2,
        ),
        tensor(3, 4, 2),
        np.array(-2, np.int32),
    ),
    "one row of i32": (lambda x, i: tfl.gather(x, i, axis=1), WIDE, np.array(2, np.int32)),
    "relu6 on i32": (lambda x: tfl.add(x, 1, fused_activation_function="RELU6"), ints(20)),
    "relu_0_to_1": (tfl.relu_0_to_1, tensor(20)),
    "whole power": (lambda x: tfl.pow_(x, 7), ints(9)),
    "fractional power": (lambda x: tfl.pow_(x, 1.7), np.float32([0, 0.5, 1, 300])),
    "root": (lambda x: tfl.pow_(x, -0.5), np.float32([0.5, 1, 300])),
    "any power": (
        tfl.pow_,
        np.float32([[-2.5], [-1], [0.25], [1], [3]]),
        np.float32([-3, -2, -0.5, 0, 1, 2.5, 4]),
    ),
    "truncated power": (
        lambda x, y: tfl.cast(tfl.pow_(x, y), element=I32),
        np.float32([2]),
        np.arange(17.0, dtype=np.float32),
    ),
    "truncated power of ten": (
        lambda y: tfl.cast(tfl.pow_(10.0, y), element=I32),
        np.arange(10.0, dtype=np.float32),
    ),
    "power of a constant": (
        lambda y: tfl.pow_(0.7, y),
        np.float32([-40.5, -32, -2.5, 0, 0.3, 31.9, 50, INF]),
    ),
    "sign at a rank where LiteRT does not compare": (tfl.sign, tensor(2, 3, 1, 2, 2)),
    "buckets": (lambda x: tfl.bucketize(x, boundaries=(-1.0, 0.0, 2.0)), np.float32([-5, 0, 1, 9])),
    "split with an empty part": (
        lambda x: tfl.split_v.build([x, [1, 0, 2], 1], {"num_splits": 3}).results[::2],
        tensor(2, 3),
    ),
    "gelu": (tfl.gelu, tensor(50)),
    "sign": (tfl.sign, np.float32([-3, 0, 1e-20])),
    "atan2": (tfl.atan2, random(200), random(200)),
    "conv_3d": (
        lambda x: tfl.conv_3d(
            x,
            random(3, 2, 2, 2, 3),
            random(3),
            padding="SAME",
            stride_d=2,
            stride_w=2,
            fused_activation_function="RELU",
        ),
        tensor(2, 6, 3, 4, 2),
    ),
    "dilated conv_3d": (
        lambda x: tfl.conv_3d(x, random(2, 2, 1, 2, 3), None, padding="VALID", dilation_d_factor=2),
        tensor(1, 5, 3, 4, 2),
    ),
    "local response": (
        lambda x: tfl.local_response_normalization(x, radius=2, bias=2.0, alpha=0.1, beta=0.75),
        tensor(1, 2, 3, 7),
    ),
    "product": (lambda x: tfl.reduce_prod(x, [0, 2], keep_dims=True), tensor(3, 2, 7)),
    "any": (lambda x: tfl.reduce_any(x, [1], keep_dims=False), flags(9, 2)),
    "one hot": (
        lambda x: tfl.one_hot(x, np.int32(4), np.float32(2), np.float32(-1), axis=1),
        np.int32([[0, 3, -1], [4, 1, 2]]),
    ),
    "top 3": (
        lambda x: tfl.topk_v2.build([x, 3]).results,
        np.float32([[1, 5, 5, 2], [-INF, 7, -INF, -INF]]),
    ),
    "gather at an argmax": (
        lambda x: tfl.gather(x, tfl.maximum(tfl.reshape(argmax(x), [2, 2]), np.int64(1))),
        tensor(4, 3),
    ),
    "arithmetic on an argmax": (lambda x: tfl.cast(argmax(x) * 3 + 1, element=I32), tensor(4, 3)),
    "neg, abs and square of i32": (lambda x: tfl.add_n(tfl.neg(x), tfl.abs_(x), x * x), ints(9)),
    "floor_div of i32": (tfl.floor_div, ints(40, 1), np.int32([-4, -1, 3])),
    "floor_mod of i32": (tfl.floor_mod, ints(40, 1), np.int32([-4, -1, 3])),
    "sum of i32": (lambda x: tfl.sum_(x, [1, 2], keep_dims=False), ints(2, 3, 5)),
    "least of i32": (lambda x: tfl.reduce_min(x, [1], keep_dims=False), WIDE),
    "cumsum of i32": (
        lambda x: tfl.cumsum(x, np.int32(0), exclusive=True, reverse=True),
        ints(7, 2),
    ),
    "select of i32": (lambda c, x: tfl.select_v2(c, x, 7), flags(2, 3), WIDE),
    "select of i1": (tfl.select_v2, flags(20), flags(20), flags(20)),
    "cast to i1": (lambda x: tfl.cast(x, element=BOOL), ints(20, dtype=np.int8)),
    "sum of i16": (tfl.add, ints(9, dtype=np.int16), ints(9, dtype=np.int16)),
    "argmin of i32": (lambda x: tfl.arg_min(x, np.int32(0), output_type=I32), ints(9, 4)),
    "transpose of i32": (lambda x: tfl.transpose(x, [1, 0]), WIDE),
    "bytes that wrap around": (lambda x: tfl.cast(x, element=I8), np.uint8([3, 128, 255])),
    "bytes as i64 indices": (
        lambda x, i: tfl.gather(x, tfl.cast(i, element=I64)),
        tensor(256),
        np.uint8([3, 255]),
    ),
    "gather of i1": (lambda x: tfl.gather(x, [2, 0, 2]), flags(3, 4)),
}


@pytest.mark.parametrize("name", CASES)
def test_what_micro_lacks_is_replaced(name):
    body, *inputs = CASES[name]
    assert fitted(body, *inputs)


def test_what_micro_has_is_left_alone():
    def body(x):
        return tfl.softmax(tfl.fully_connected(x, random(3, 4), random(3)), beta=1.0)

    assert fitted(body, tensor(1, 4)) == ["FULLY_CONNECTED", "SOFTMAX"]


def test_a_table_of_small_integers_is_gathered_once():
    ops = fitted(lambda i: tfl.gather(np.int32([5, -7, 2**24]), i), np.int32([2, 0, 1]))
    assert ops == ["GATHER", "CAST"]


def test_bytes_of_an_image_are_cast():
    image = random(2, 3, dtype=np.uint8, high=256)
    assert fitted(lambda x: tfl.cast(x, element=F32), image) == ["DEQUANTIZE"]


def test_bytes_that_are_moved_first_are_cast_first():
    def body(x):
        return tfl.cast(tfl.reverse_v2(tfl.reshape(x, [1, 2, 3]), [2]), element=F32)

    image = random(2, 3, dtype=np.uint8, high=256)
    assert fitted(body, image) == ["DEQUANTIZE", "RESHAPE", "REVERSE_V2"]


def test_a_loop_and_a_branch_hand_on_integers_and_flags():
    def body(x, flag, n):
        x = outside(tf.Tanh(x))
        _, total, _, before = loop(
            lambda i, *_: tf.Less(i, 3),
            lambda i, total, last, _: [i + 1, total + x, n, last],
            np.int32(0),
            x,
            np.int32(7),
            np.int32(9),
        )
        return total, before, *branch(flag, lambda: [n, flag, x], lambda: [n + 1, flag, -x])

    ops = fitted(body, tensor(4), np.array(True), np.array(5, np.int32), dialect=tf.DIALECT)
    assert {"WHILE", "IF"} <= set(ops)


def test_a_variable_lasts_from_call_to_call():
    def body(x):
        handle = outside(variable("sum", np.float32([1, 2])))
        total = outside(tf.ReadVariableOp(handle, dtype=F32) + x)
        total.op.parent.add(tf.AssignVariableOp.build([handle, total]))
        return total

    module = build(body, tensor(2))
    with restricted_to("micro"):
        run_passes(module, [*pipelines.TO_TFLITE, *pipelines.CHECK_TARGET])
    step = [np.float32([10, 20])]
    assert [x.tolist() for (x,) in on_micro(to_bytes(module), step, step)] == [[11, 22], [21, 42]]
