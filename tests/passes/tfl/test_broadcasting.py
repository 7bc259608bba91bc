"""Dropping a `broadcast_to` that the next op's kernel does the work of."""

import pytest

from tests.harness import random, tensor
from tests.harness.running import rewritten
from tflower.dialects import tfl
from tflower.dialects.tfl.elementwise import atan2, select


def optimized(body, *inputs):
    return rewritten("tfl-optimize", body, *inputs, dialect=tfl.DIALECT)


def test_the_other_operand_gives_the_shape():
    assert optimized(lambda x, y: tfl.broadcast_to(x, [2, 3]) - y, tensor(3), tensor(2, 1)) == [
        "sub"
    ]


def test_a_dynamic_shape_that_is_read_from_the_other_operand():
    def body(x, y):
        return tfl.broadcast_to(x, tfl.shape(y)) - y

    assert optimized(body, tensor(1), tensor(None, None)) == ["sub"]


def test_a_long_chain_of_shapes_needs_no_recursion():
    def body(x, y):
        shape = tfl.broadcast_args(tfl.shape(x), tfl.shape(y))
        for _ in range(1000):
            shape = tfl.broadcast_args(shape, shape)
        return tfl.broadcast_to(x, shape) - y

    assert optimized(body, tensor(None), tensor(None)) == ["sub"]


@pytest.mark.parametrize(
    ("op", "other"), [(tfl.sub, tensor(3)), (tfl.sub, tensor(None, 3)), (atan2, tensor(3, 3))]
)
def test_a_broadcast_that_the_kernel_would_not_make_stays(op, other):
    def body(x, y):
        return op(tfl.broadcast_to(x, [3, 3]), y)

    assert optimized(body, tensor(3), other) == ["broadcast_to", op.short_name]


def test_a_condition_that_chooses_rows_is_not_taken_for_one_that_broadcasts():
    def body(condition, x, y):
        return select(condition, x, tfl.broadcast_to(y, [2, 2]))

    inputs = random(2, dtype=bool), random(2, 2), random(2)
    assert optimized(body, *inputs) == ["broadcast_to", "select"]
