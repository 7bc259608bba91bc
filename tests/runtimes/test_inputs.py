import ml_dtypes
import numpy as np
import pytest

import tflower
from tflower.ir import TensorType
from tflower.ir.types import BY_NAME
from tflower.runtimes.inputs import fitted


def fit(array, element):
    element = BY_NAME[element]
    return fitted("x", TensorType(element, None), np.asarray(array), element.dtype)


@pytest.mark.parametrize(
    "given, element, expected",
    [
        ([0.1, np.nan, -np.inf], "f32", np.float32([0.1, np.nan, -np.inf])),
        (0.1j, "complex<f32>", np.complex64(0.1j)),
        (np.float32([0.1]), "f64", np.float64([np.float32(0.1)])),
        ([0.5, np.nan], "f16", np.float16([0.5, np.nan])),
        (np.float32([3, -0.5]), "bf16", np.array([3, -0.5], ml_dtypes.bfloat16)),
        ([0, 255], "ui8", np.uint8([0, 255])),
        (np.array([1, 256], ">i4"), "i32", np.int32([1, 256])),
        (np.zeros((0, 2), int), "i8", np.zeros((0, 2), np.int8)),
        ("é", "!tf_type.string", np.array("é".encode(), object)),
    ],
)
def test_an_array_is_cast_if_it_keeps_its_meaning(given, element, expected):
    np.testing.assert_array_equal(fit(given, element), expected, strict=True)


@pytest.mark.parametrize(
    "given, element, message",
    [
        ([1e39], "f32", r"must be float32, which cannot hold 1e\+39"),
        ([0.1], "f16", "must be float16, which cannot hold 0.1"),
        (np.float32([257]), "bf16", "must be bfloat16, which cannot hold 257"),
        ([0, -1], "ui8", "must be uint8, which cannot hold -1"),
        (2**31, "i32", "cannot hold 2147483648"),
        (np.uint64([2**63]), "i64", "cannot hold 9223372036854775808"),
        ([-1], "ui64", "cannot hold -1"),
        ([1.0], "i32", r"must be int32 of any shape, but is float64 \[1\]"),
        ([1], "i1", "must be bool"),
        ([True], "i32", "but is bool"),
        ([1j], "f32", "but is complex128"),
        (["1"], "f32", "but is string"),
        ([1], "!tf_type.string", "must be string"),
        (np.zeros(1, "V4"), "f32", "but is void32"),
    ],
)
def test_any_other_array_is_refused(given, element, message):
    with pytest.raises(tflower.Error, match=f"input 'x' .*{message}"):
        fit(given, element)
