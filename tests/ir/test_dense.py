import tracemalloc
import weakref

import numpy as np

from tests.harness import random
from tflower.ir import dense
from tflower.ir.dense import SMALL, Stored, derive
from tflower.ir.types import F32


class Source:
    """A stored tensor that counts its reads."""

    def __init__(self, array, origin="here", checksum=7):
        self.reads = 0
        self.array = array
        self.dense = Stored(F32, array.shape, origin, self.load, lambda: checksum)

    def load(self):
        self.reads += 1
        return self.array


def test_work_on_a_large_constant_waits_until_it_is_read():
    source, factors = Source(random(SMALL, 2)), random(2, 1)
    result = source.dense.transpose((1, 0)).scaled(factors).reshape((2, 2, SMALL // 2))
    assert hash(result) == hash(result)
    assert source.reads == 0
    np.testing.assert_array_equal(result.array().reshape(2, -1), source.array.T * factors)


def test_work_on_a_small_constant_is_done_at_once():
    source = Source(random(3, 2))
    result = source.dense.transpose((1, 0))
    result.array()
    result.array()
    assert source.reads == 1


def test_equal_recipes_are_equal_without_being_run():
    source = Source(random(SMALL, 2))
    first, second, other = (source.dense.scaled(np.float32([k, 1])) for k in (2, 2, 3))
    assert (first == second, first == other, source.reads) == (True, False, 0)


def test_a_matching_checksum_is_confirmed_by_the_bytes():
    values = random(SMALL + 1)
    original = Source(values).dense
    assert original == Source(values.copy(), "there").dense
    assert original != Source(values + 1, "there").dense


def test_equality_is_by_bits():
    assert dense(np.float32(0.0)) != dense(np.float32(-0.0))
    assert dense(np.float32("nan")) == dense(np.float32("nan"))
    assert dense(np.int32([1, 2])) != dense(np.int32([[1, 2]]))
    assert dense(np.float32([0.0, -0.0])).splat() is None


def test_the_bound_is_read_once_and_carried_through():
    source = Source(np.linspace(-3, 2, 2 * SMALL, dtype=np.float32).reshape(2, -1))
    assert source.dense.transpose((1, 0)).scaled(np.float32([1, -4])).bound() == 12
    assert source.dense.reshape((2 * SMALL,)).bound() == 3
    assert source.reads == 1
    assert np.isnan(dense(np.float32([1, np.nan])).bound())


def test_a_huge_splat_takes_no_memory():
    huge = dense(np.broadcast_to(np.float32(2), (1 << 20, 1 << 20)))
    assert (huge.splat(), huge.bound()) == (2, 2)
    assert huge == dense(np.broadcast_to(np.float32(2), huge.shape))


def test_long_chains_do_not_recurse():
    def chain():
        value = Source(np.ones(SMALL + 1, np.float32)).dense
        for _ in range(3000):
            value = value.scaled(np.float32(-1))
        return value

    first = chain()
    assert (first == chain(), first.bound(), first.array()[0]) == (True, 1, 1)


def test_intermediate_arrays_are_let_go():
    made, most_alive = [], 0

    def step(x):
        nonlocal most_alive
        most_alive = max(most_alive, sum(reference() is not None for reference in made))
        result = x + 1
        made.append(weakref.ref(result))
        return result

    value = Source(np.zeros(SMALL + 1, np.float32)).dense
    for _ in range(10):
        value = derive("step", step, [value], F32, value.shape)
    assert (value.array()[0], most_alive) == (10, 1)


def test_a_huge_splat_stays_one_when_it_is_rearranged():
    huge = dense(np.broadcast_to(np.float32(2), (1 << 20, 1 << 10)))
    moved = huge.transpose([1, 0]).reshape([1 << 15, 1 << 15])
    assert (moved.shape, moved.splat()) == ((1 << 15, 1 << 15), 2)


def test_large_constants_are_compared_to_their_ends_without_copies():
    values = random(1 << 20)
    changed = np.append(values[:-1], values[-1] + 1)
    first, same, other = (Source(v, n).dense for n, v in enumerate([values, values, changed]))
    tracemalloc.start()
    assert (first == same, first == other) == (True, False)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < values.nbytes / 4
