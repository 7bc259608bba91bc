import numpy as np
import pytest

from tests.harness import body_of, build, tensor, to_bytes
from tests.harness.building import outside
from tests.harness.quantizing import quantized
from tests.harness.regions import branch
from tests.passes.tfl.wirings import wired
from tflower.dialects import tf, tfl
from tflower.passes.tfl.memory import Activations, Schedule
from tflower.pipelines import TO_TFLITE
from tflower.rewrite import run_passes


def memory_of(body, *inputs):
    return Activations(body_of(build(body, *inputs, dialect=tfl.DIALECT)))


def test_a_tensor_lives_from_its_op_to_its_last_use():
    def body(x, unused):
        early = tfl.tile(x, [2])
        return early, tfl.add(tfl.tanh(tfl.tanh(x)), x)

    assert memory_of(body, tensor(4), tensor(8)).course() == [48, 64, 80, 80]


def test_sizes_are_aligned_and_constants_take_none():
    assert memory_of(lambda x: x + np.ones(5, np.float32), tensor(5)).course() == [64]


def test_a_dynamic_batch_counts_as_one_and_other_dynamic_sizes_as_more():
    assert memory_of(tfl.tanh, tensor(None, 4)).course() == [32]
    assert memory_of(tfl.tanh, tensor(None, None, 4)).course() == [32 * 32]


def test_the_planner_leaves_gaps_that_depend_on_the_numbers_of_tensors():
    """MLPerf Tiny's detector of people begins so, and tflite-micro gives it these arenas."""

    def body(x):
        for width in (18_432, 18_432, 36_864):
            x = tfl.gather(x, np.zeros(width, np.int32))
        return x

    memory = memory_of(body, tensor(27_648))
    assert max(memory.course()) == 221_184
    assert memory.arena() == 294_912
    assert memory.arena(Schedule(memory.given, is_reversed=True)) == 258_048


def test_a_branching_needs_the_memory_of_its_larger_branch():
    def body(x, flag):
        x = outside(tf.Tanh(x))
        return branch(flag, lambda: tf.Max(tf.Tile(x, [64, 1]), [0]), lambda: tf.Max(x, [0]))

    module = build(body, tensor(1, 4), np.array(True))
    run_passes(module, TO_TFLITE)
    assert max(Activations(body_of(module)).course()) == 3 * 16 + (16 + 64 * 16)


def planned_by_micro(module, capfd):
    micro = pytest.importorskip("tflite_micro.python.tflite_micro.runtime")
    micro.Interpreter.from_bytes(to_bytes(module), arena_size=1 << 20).print_allocations()
    return int(capfd.readouterr().err.partition("allocation head ")[2].split()[0])


@pytest.mark.parametrize("seed", range(12))
def test_the_arena_is_the_one_that_micro_plans(seed, capfd):
    module = build(wired(seed), tensor(1, 16), dialect=tfl.DIALECT)
    for passes in ([], ["tfl-schedule"]):
        run_passes(module, passes)
        assert Activations(body_of(module)).arena() == planned_by_micro(module, capfd)


def test_the_scratch_of_an_integer_kernel_counts(capfd):
    def body(x):
        taps = np.ones((2, 2, 8, 4), np.float32)
        return tf.Conv2DBackpropInput([1, 8, 8, 8], taps, x, strides=(1, 2, 2, 1), padding="SAME")

    module = quantized(body, tensor(1, 4, 4, 4), io_type="int8").module
    assert Activations(body_of(module)).arena() == 64 + 512 + 4 * 512
    assert planned_by_micro(module, capfd) == 64 + 512 + 4 * 512
