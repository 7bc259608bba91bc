"""Cutting boxes out of images."""

from tflower.dialects.tf.dialect import declare
from tflower.kernels import cropping as k

CropAndResize = declare(
    "CropAndResize",
    "image boxes box_ind crop_size",
    k.CROP_AND_RESIZE,
    method="bilinear",
    extrapolation_value=0.0,
)
