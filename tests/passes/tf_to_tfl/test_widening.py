import numpy as np

from tests.harness import tensor
from tests.passes.tf_to_tfl.lowering import builtins
from tflower.dialects import tf
from tflower.ir.types import BOOL, I32


def test_masks_stack():
    masks = [tensor(None, 4, element=BOOL)] * 2
    assert builtins(tf.Pack, *masks) == "CAST CAST PACK CAST"


def test_masks_split():
    def body(mask):
        return tf.Split.build([1, mask], {"num_split": 2}).results

    assert builtins(body, tensor(3, 4, element=BOOL)) == "CAST SPLIT CAST CAST"


def test_bytes_compare():
    assert builtins(lambda x: tf.Greater(x, 127), np.uint8([0, 127, 200])) == "CAST GREATER"


def test_bytes_resize_as_floats():
    image = np.uint8([9, 200, 255]).reshape(1, 3, 1, 1)
    ops = builtins(lambda x: tf.ResizeNearestNeighbor(x, [1000, 1]), image)
    assert ops == "CAST RESIZE_NEAREST_NEIGHBOR CAST"


def test_a_type_that_the_kernel_takes_stays():
    assert builtins(lambda mask: tf.Tile(mask, [2]), tensor(3, element=BOOL)) == "TILE"


def test_i32_does_not_fit_a_float():
    image = tensor(1, 2, 2, 1, element=I32)
    assert "CAST" not in builtins(lambda x: tf.ResizeNearestNeighbor(x, [3, 3]), image)
