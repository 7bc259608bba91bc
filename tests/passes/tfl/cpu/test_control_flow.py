import numpy as np
import pytest

from tests.harness import check_conversion, random, tensor
from tests.harness.building import outside
from tests.harness.regions import loop
from tflower.dialects import tf
from tflower.dialects.tf.sizes import as_value, sizes_of

WIDTH = 256


def running_sums(turns=None, row=lambda i: i, reads_back=False, step=1, copies=1, has_layer=True):
    def body(sequence, rows):
        limit = outside(as_value(turns or sizes_of(sequence)[0]))
        weights = random(WIDTH, WIDTH) / 64

        def turn(i, total, rows):
            mixed = tf.MatMul(total, weights) if has_layer else total
            total = tf.Tanh(mixed + tf.GatherV2(sequence, i, 0))
            if reads_back:
                total += tf.GatherV2(rows, 0, 0)
            update, corner = tf.Pack(*[total] * copies), tf.Pack(row(i), 0, 0)
            return i + step, total, tf.XlaDynamicUpdateSlice(rows, update, corner)

        start = np.int32(0), np.zeros((1, WIDTH), np.float32), rows
        return loop(lambda i, *_: tf.Less(i, limit), turn, *start)

    return body


@pytest.mark.parametrize(("length", "loops"), [(63, 1), (64, 2), (67, 2), (100, 2)])
def test_a_long_loop_collects_in_blocks(length, loops):
    converted = check_conversion(running_sums(), *[tensor(length, 1, WIDTH)] * 2)
    assert converted.ops.count("WHILE") == loops


@pytest.mark.parametrize(("has_layer", "loops"), [(True, 2), (False, 1)])
def test_a_recurrent_layer_of_any_length_collects_in_blocks(has_layer, loops):
    body, calls = (
        running_sums(has_layer=has_layer),
        [[random(n, 1, WIDTH)] for n in (3, 1, 16, 17, 50)],
    )
    converted = check_conversion(lambda x: body(x, x), tensor(None, 1, WIDTH), calls=calls)
    assert converted.ops.count("WHILE") == loops


def test_rows_that_may_be_fewer_than_the_turns_stay():
    calls = [[random(20, 1, WIDTH), random(5, 1, WIDTH)]]
    converted = check_conversion(running_sums(), *[tensor(None, 1, WIDTH)] * 2, calls=calls)
    assert converted.ops.count("WHILE") == 1


@pytest.mark.parametrize(
    "form",
    [
        {"turns": 70},
        {"row": lambda i: tf.Sub(79, i)},
        {"reads_back": True},
        {"step": 3},
        {"copies": 2},
    ],
)
def test_other_loops_stay(form):
    converted = check_conversion(running_sums(**form), *[tensor(80, 1, WIDTH)] * 2)
    assert converted.ops.count("WHILE") == 1
