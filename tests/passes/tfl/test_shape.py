import pytest

from tests.harness import check_conversion, random, rewritten, tensor
from tflower.dialects import tf, tfl


def test_reshapes_merge_and_cancel():
    def body(x):
        return tfl.exp(tfl.reshape(tfl.reshape(x, [-1]), [-1, 3]))

    assert rewritten("tfl-optimize", body, tensor(None, 3), dialect=tfl.DIALECT) == ["exp"]


@pytest.mark.parametrize(
    ("rows", "result", "ops"),
    [
        (12, [-1, 5], ["FULLY_CONNECTED"]),
        (4, [-1, 3, 5], ["FULLY_CONNECTED"]),
        (4, [-1, 5, 3], ["FULLY_CONNECTED", "RESHAPE"]),
        (2, [-1, 3, 10], ["FULLY_CONNECTED", "RESHAPE"]),
    ],
)
def test_fully_connected_takes_over_the_reshapes_around_it(rows, result, ops):
    def body(x):
        return tf.Reshape(tf.MatMul(tf.Reshape(x, [-1, rows]), random(rows, 5)), result)

    calls = [[random(batch, 3, 4)] for batch in (2, 1, 5)]
    assert check_conversion(body, tensor(None, 3, 4), calls=calls).ops == ops
