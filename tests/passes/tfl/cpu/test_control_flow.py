import numpy as np
import pytest

from tests.harness import check_conversion, random, tensor
from tests.harness.building import outside
from tests.harness.regions import loop
from tflower.dialects import tf
from tflower.dialects.tf.sizes import as_value, sizes_of

WIDTH = 256


def running_sums(turns=None, row=lambda i: i, reads_back=False):
    def body(sequence, rows):
        limit = outside(as_value(turns or sizes_of(rows)[0]))

        def turn(i, total, rows):
            total = tf.Tanh(total + tf.GatherV2(sequence, i, 0))
            if reads_back:
                total += tf.GatherV2(rows, 0, 0)
            corner = tf.Pack(row(i), 0, 0)
            return i + 1, total, tf.XlaDynamicUpdateSlice(rows, tf.ExpandDims(total, 0), corner)

        start = np.int32(0), np.zeros((1, WIDTH), np.float32), rows
        return loop(lambda i, *_: tf.Less(i, limit), turn, *start)

    return body


@pytest.mark.parametrize(("length", "loops"), [(63, 1), (64, 2), (67, 2), (100, 2)])
def test_a_long_loop_collects_in_blocks(length, loops):
    converted = check_conversion(running_sums(), *[tensor(length, 1, WIDTH)] * 2)
    assert converted.ops.count("WHILE") == loops


def test_a_loop_of_any_length_collects_in_blocks():
    calls = [[random(length, 1, WIDTH), random(length, 1, WIDTH)] for length in (3, 1, 16, 17, 50)]
    converted = check_conversion(running_sums(), *[tensor(None, 1, WIDTH)] * 2, calls=calls)
    assert converted.ops.count("WHILE") == 2


@pytest.mark.parametrize(
    "form", [{"turns": 70}, {"row": lambda i: tf.Sub(79, i)}, {"reads_back": True}]
)
def test_other_loops_stay(form):
    converted = check_conversion(running_sums(**form), *[tensor(80, 1, WIDTH)] * 2)
    assert converted.ops.count("WHILE") == 1
