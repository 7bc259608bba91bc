"""Projective transforms of images."""

from tflower.dialects.tf.dialect import declare
from tflower.ir import Inferred, Semantics, Value
from tflower.ir.types import F32
from tflower.kernels import warping as k
from tflower.kernels.checks import equal_size, of_rank, one_of_choices, require
from tflower.kernels.resizing import infer_resize
from tflower.kernels.toolkit import on_arrays


def _infer(
    x: Value, transforms: Value, size: Value, *fill: Value, interpolation: str, fill_mode: str
) -> Inferred:
    one_of_choices(interpolation, ("NEAREST", "BILINEAR"), "interpolation")
    one_of_choices(fill_mode, k.FILL_MODES, "fill_mode")
    require(transforms.element is F32, f"needs transforms of f32, not {transforms.element}")
    rows, columns = of_rank(transforms, 2, "transforms")
    equal_size(columns, 8, "the lengths of its transforms and of a projective one")
    if rows != 1:
        equal_size(rows, of_rank(x, 4, "image")[0], "the numbers of transforms and of images")
    for value in fill:
        of_rank(value, 0, "fill value")
    return infer_resize(x, size)


_PROJECT = Semantics(_infer, on_arrays(k.project))

ImageProjectiveTransformV2 = declare(
    "ImageProjectiveTransformV2",
    "x transforms size",
    _PROJECT,
    interpolation=str,
    fill_mode="CONSTANT",
)
ImageProjectiveTransformV3 = declare(
    "ImageProjectiveTransformV3",
    "x transforms size fill",
    _PROJECT,
    interpolation=str,
    fill_mode="CONSTANT",
)
