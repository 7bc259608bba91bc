import numpy as np
import pytest

from tests.harness import tensor
from tests.passes.tf_to_tfl.lowering import builtins
from tflower.dialects import tf

BORDERS = np.int64([[1, 0], [2, 1]])


@pytest.mark.parametrize(
    ("body", "builtin"),
    [
        (lambda x: tf.Pad(x, BORDERS), "PAD"),
        (lambda x: tf.PadV2(x, BORDERS, 0.0), "PAD"),
        (lambda x: tf.PadV2(x, BORDERS, -0.0), "PADV2"),
        (lambda x: tf.PadV2(x, BORDERS, 2.0), "PADV2"),
        (lambda x: tf.MirrorPad(x, BORDERS, mode="REFLECT"), "MIRROR_PAD"),
        (lambda x: tf.MirrorPad(x, BORDERS, mode="SYMMETRIC"), "MIRROR_PAD"),
    ],
)
def test_padding(body, builtin):
    assert builtins(body, tensor(None, 3)) == builtin


def test_rank_6_takes_two_steps():
    assert builtins(lambda x: tf.Pad(x, [[1, 1]] * 6), tensor(*[2] * 6)).count("PAD") == 2


@pytest.mark.parametrize(
    ("body", "builtin"),
    [(tf.Pad, "PAD"), (lambda x, rows: tf.MirrorPad(x, rows, mode="REFLECT"), "MIRROR_PAD")],
)
def test_i64_paddings_from_the_run_need_no_cast(body, builtin):
    assert builtins(body, tensor(2, 3), BORDERS) == builtin
