import numpy as np
import pytest

from tests.harness import check_conversion, random, tensor
from tflower.dialects import tf

BORDERS = [[0, 0], [3, 1], [0, 2], [0, 0]]


@pytest.mark.parametrize("mode", ["REFLECT", "SYMMETRIC"])
def test_a_large_image_is_reflected_by_pixels(mode):
    calls = [[random(batch, 20, 20, 3)] for batch in (2, 1, 0)]
    converted = check_conversion(
        lambda x: tf.MirrorPad(x, BORDERS, mode=mode), tensor(None, 20, 20, 3), calls=calls
    )
    assert sorted(converted.ops) == ["CONCATENATION"] * 2 + ["STRIDED_SLICE"] * 3


@pytest.mark.parametrize(("mode", "widest"), [("REFLECT", 39), ("SYMMETRIC", 40)])
def test_a_reflection_may_be_whole_and_follows_a_resized_image(mode, widest):
    borders = [[0, 0], [widest, widest], [1, 1], [0, 0]]
    converted = check_conversion(
        lambda x: tf.MirrorPad(x, borders, mode=mode), tensor(1, 40, 40, 3)
    )
    larger = random(1, 50, 45, 3)
    converted.check({"in0": larger}, {"out0": np.pad(larger, borders, mode.lower())})
    assert "MIRROR_PAD" not in converted.ops


@pytest.mark.parametrize(
    ("shape", "borders"),
    [((1, 5, 5, 3), BORDERS), ((9, 40, None, 3), BORDERS), ((2, 4000), [[0, 0], [5, 5]])],
)
def test_other_reflections_stay(shape, borders):
    converted = check_conversion(lambda x: tf.MirrorPad(x, borders, mode="REFLECT"), tensor(*shape))
    assert converted.ops == ["MIRROR_PAD"]
