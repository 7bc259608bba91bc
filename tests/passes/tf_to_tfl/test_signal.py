import pytest

from tests.harness import build, check_conversion, tensor
from tflower import Error
from tflower.dialects import tf
from tflower.ir import InvalidOp
from tflower.pipelines import TO_TFLITE
from tflower.rewrite import observing, run_passes


def test_a_power_of_two_takes_the_builtin():
    converted = check_conversion(lambda x: tf.ComplexAbs(tf.RFFT(x, [8])), tensor(None, 9))
    assert converted.ops.count("RFFT2D") == 1 and len(converted.ops) == 4


@pytest.mark.parametrize("length", [4096, 16000, 4001])
def test_a_long_transform_needs_no_large_matrix(length):
    converted = check_conversion(
        lambda x: tf.IRFFT(tf.RFFT(x, [length]), [length]), tensor(2, length)
    )
    assert len(converted.content) < 1 << 20


def test_a_length_cannot_ask_for_tables_of_any_size():
    module = build(lambda x: tf.RFFT(x, [10**9]), tensor(None))
    with observing(None), pytest.raises(Error, match="1000000000 points needs tables"):
        run_passes(module, TO_TFLITE)


def test_an_input_that_is_too_short_is_invalid():
    with pytest.raises(InvalidOp, match="needs 8 elements along an axis that has 5"):
        build(lambda x: tf.RFFT(x, [8]), tensor(5))
