import numpy as np

from tests.harness import check_conversion
from tflower.dialects import tf


def test_the_place_of_a_scalar_has_no_coordinates():
    calls = [[np.array(flag)] for flag in (True, False)]
    converted = check_conversion(lambda x: tf.Shape(tf.Where(x)), *calls[0], calls=calls)
    assert "WHERE" in converted.ops
