"""Ops that resize images. All but the one that only picks pixels give f32."""

from typing import Any

from tflower.dialects.tf.dialect import declare
from tflower.ir import Inferred, Semantics, Value
from tflower.ir.types import F32
from tflower.kernels import resizing as k
from tflower.kernels.checks import equal_size, of_rank, one_of_choices, require
from tflower.kernels.toolkit import on_arrays

_SAMPLING: dict[str, Any] = {"align_corners": False, "half_pixel_centers": False}


def _infer_floats(x: Value, size: Value, **sampling: bool) -> Inferred:
    return F32, k.infer_resize(x, size, **sampling)[1]


def _infer_scaled(
    x: Value, size: Value, scale: Value, shift: Value, kernel_type: str, **_: bool
) -> Inferred:
    one_of_choices(kernel_type.lower(), k.FILTERS, "kernel_type")
    for pair, role in ((scale, "scale"), (shift, "translation")):
        require(pair.element is F32, f"needs a {role} of f32, not {pair.element}")
        equal_size(of_rank(pair, 1, role)[0], 2, f"the length of its {role} and the number of axes")
    require(scale.constant is None or (scale.constant.array() > 0).all(), "needs a scale above 0")
    return _infer_floats(x, size)


ResizeNearestNeighbor = declare(
    "ResizeNearestNeighbor", "x size", Semantics(k.infer_resize, on_arrays(k.nearest)), **_SAMPLING
)
ResizeBilinear = declare(
    "ResizeBilinear", "x size", Semantics(_infer_floats, on_arrays(k.bilinear)), **_SAMPLING
)
ResizeBicubic = declare(
    "ResizeBicubic", "x size", Semantics(_infer_floats, on_arrays(k.bicubic)), **_SAMPLING
)
ResizeArea = declare(
    "ResizeArea", "x size", Semantics(_infer_floats, on_arrays(k.area)), align_corners=False
)
ScaleAndTranslate = declare(
    "ScaleAndTranslate",
    "x size scale translation",
    Semantics(_infer_scaled, on_arrays(k.scale_and_translate)),
    kernel_type="lanczos3",
    antialias=True,
)
