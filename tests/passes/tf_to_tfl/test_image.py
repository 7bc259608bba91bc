import numpy as np
import pytest

from tests.harness import check_conversion, random, tensor
from tests.passes.tf_to_tfl.lowering import builtins
from tflower.dialects import tf

IMAGE = tensor(None, 4, 2, 4)


@pytest.mark.parametrize("sampling", [{}, {"align_corners": True}, {"half_pixel_centers": True}])
def test_resizing(sampling):
    def body(x):
        return [op(x, [7, 3], **sampling) for op in (tf.ResizeBilinear, tf.ResizeNearestNeighbor)]

    assert builtins(body, IMAGE) == "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR"


def test_integers_interpolate_as_floats():
    image = random(1, 2, 2, 1, dtype=np.uint8, high=256)
    assert builtins(lambda x: tf.ResizeBilinear(x, [3, 5]), image) == "CAST RESIZE_BILINEAR"


@pytest.mark.parametrize(
    ("op", "builtin"), [(tf.DepthToSpace, "DEPTH_TO_SPACE"), (tf.SpaceToDepth, "SPACE_TO_DEPTH")]
)
def test_blocks(op, builtin):
    assert builtins(lambda x: op(x, block_size=2), IMAGE) == builtin
    ops = builtins(lambda x: op(x, block_size=2, data_format="NCHW"), tensor(2, 8, 4, 6))
    assert ops == f"TRANSPOSE {builtin} TRANSPOSE"


def test_blocks_along_other_axes_than_an_images_are_transposed():
    ops = builtins(lambda x: tf.SpaceToBatchND(x, [2], [[0, 0]]), tensor(2, 4, 2, 4))
    assert ops == "RESHAPE TRANSPOSE RESHAPE"


def test_square_patches_side_by_side_are_one_op():
    tiles = {"ksizes": (1, 2, 2, 1), "strides": (1, 2, 2, 1), "rates": (1,) * 4, "padding": "VALID"}
    assert builtins(lambda x: tf.ExtractImagePatches(x, **tiles), IMAGE) == "SPACE_TO_DEPTH"


@pytest.mark.parametrize("op", [tf.DepthToSpace, tf.SpaceToDepth], ids=str)
def test_blocks_of_an_empty_image_of_dynamic_size(op):
    def body(x):
        return tf.Shape(op(x, block_size=2))

    check_conversion(body, tensor(1, None, 0, None), calls=[[random(1, 4, 0, 8)]])
