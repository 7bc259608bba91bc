import numpy as np
import pytest

from tests.harness import LiteRT, build, check_conversion, interpret, tensor, to_bytes
from tests.harness.regions import loop
from tflower import Error
from tflower.dialects import func, tf
from tflower.interpreter import Interpreter
from tflower.ir import dense
from tflower.ir.types import F32, F64, I32, I64, STRING, U64
from tflower.pipelines import TO_TFLITE
from tflower.rewrite import observing, run_passes

SEEDS = {"seed": 7, "seed2": 11}
COUNT = 20_000


def next_call(converted, **inputs):
    return converted.interpreters[0].get_signature_runner()(**inputs)


def drawn(body):
    """What LiteRT gives at its second call; at its first, it gives what the reference does."""
    return next_call(check_conversion(body))["out0"]


def assert_even(counts):
    """Within five standard deviations."""
    assert np.abs(counts - counts.mean()).max() < 5 * np.sqrt(counts.mean())


def test_two_ops_stay_two_and_each_call_draws_anew():
    converted = check_conversion(
        lambda: [tf.RandomUniform([COUNT], dtype=F32, **SEEDS) for _ in range(2)]
    )
    assert converted.ops == ["RANDOM_UNIFORM"] * 2
    second, third = (next_call(converted)["out0"] for _ in range(2))
    assert (second != third).mean() > 0.99
    assert_even(np.histogram(second, 10, (0, 1))[0])


def test_without_seeds_the_reference_draws_anew_each_time():
    module = build(lambda: tf.RandomUniform([8], dtype=F32))
    assert (interpret(module)[0] != interpret(module)[0]).any()


def test_multinomial_keeps_to_tensorflows_stream_in_later_calls():
    def body(logits):
        return tf.Multinomial(logits, 9, **SEEDS)

    logits, tensorflows = np.zeros((1, 10), np.float32), [[5, 7, 5, 4, 5, 7, 3, 6, 2]]
    assert next_call(check_conversion(body, logits), in0=logits)["out0"].tolist() == tensorflows
    module = build(body, logits)
    reference, (main,) = Interpreter(module), func.entries(module)
    reference.call(main, [logits])
    assert reference.call(main, [logits])[0].tolist() == tensorflows


def test_truncated_normal_has_its_bounds_and_deviation():
    numbers = drawn(lambda: tf.TruncatedNormal([COUNT], dtype=F32, **SEEDS))
    assert 1.99 < np.abs(numbers).max() < 2
    assert (numbers.mean(), numbers.std()) == pytest.approx((0, 0.8796), abs=0.02)


@pytest.mark.parametrize(
    ("element", "low", "high"),
    [(I32, -3, 7), (I32, -(2**31), 2**31 - 1), (I64, -(2**63), 2**63 - 1)],
)
def test_integers_are_even_in_their_first_and_last_digits(element, low, high):
    bounds = dense(low, element), dense(high, element)
    numbers = drawn(lambda: tf.RandomUniformInt([COUNT], *bounds, **SEEDS))
    assert low <= numbers.min() and numbers.max() < high
    assert_even(np.histogram(numbers.astype(float), 10, (low, float(high)))[0])
    assert_even(np.bincount(numbers % 10, minlength=10))


def test_shuffle_permutes_the_rows():
    rows = np.arange(2000, dtype=np.float32).reshape(-1, 2)
    converted = check_conversion(
        lambda x: tf.RandomShuffle(x, **SEEDS), tensor(None, 2), calls=[[rows]]
    )
    shuffled = next_call(converted, in0=rows)["out0"]
    assert sorted(shuffled.tolist()) == rows.tolist()
    assert abs(np.corrcoef(shuffled[:, 0], rows[:, 0])[0, 1]) < 0.15


def growing(x, row):
    def turn(count, rows):
        return count + 1, tf.ConcatV2(rows, row(), 0)

    return loop(lambda count, _: tf.Less(count, 2), turn, np.int32(0), x)[1]


def seeded_row():
    return tf.RandomUniform([1, 4], dtype=F32, **SEEDS)


def in_a_loop(x):
    return growing(x, seeded_row)


def after_a_loop(x):
    return tf.RandomUniform(tf.Shape(growing(x, lambda: x)), dtype=F32, **SEEDS)


@pytest.mark.parametrize("body", [in_a_loop, after_a_loop])
def test_seeds_are_dropped_where_litert_would_go_back_to_them(body):
    module = build(body, tensor(None, 4))
    with observing(None):  # The numbers are then others than the reference's.
        run_passes(module, TO_TFLITE)
    converted, x = LiteRT(to_bytes(module)), np.zeros((1, 4), np.float32)
    rows = [tuple(row) for _ in range(2) for row in next_call(converted, in0=x)["out0"][1:]]
    assert len(set(rows)) == 4


def test_a_generator_carries_into_the_upper_half_of_its_counter():
    def skip(count):
        state = tf.VarHandleOp(shared_name="state", initial_value=dense([-300, 4, 9], I64))
        return tf.RngReadAndSkip(state, 1, dense(count, U64))

    check_conversion(lambda: skip(0))
    converted = check_conversion(lambda: skip(1))
    states = [next_call(converted)["out0"].tolist() for _ in range(2)]
    assert states == [[-44, 4, 9], [212, 5, 9]]


def test_double_precision_is_refused():
    with pytest.raises(Error, match="draws no numbers in double precision"):
        check_conversion(lambda: tf.RandomUniform([2], dtype=F64, **SEEDS))


def test_an_input_of_strings_does_not_restart_the_numbers():
    module = build(lambda _: tf.RandomUniform([8], dtype=F32, **SEEDS), tensor(1, element=STRING))
    with observing(None):
        run_passes(module, TO_TFLITE)
    converted = LiteRT(to_bytes(module))
    first, second = (next_call(converted, in0=np.array([b"a"]))["out0"] for _ in range(2))
    assert (first != second).any()
