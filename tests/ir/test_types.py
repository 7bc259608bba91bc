import numpy as np
import pytest

from tflower.ir import TensorType, types
from tflower.ir.types import Quantization, quantized_type, resource_type


@pytest.mark.parametrize(
    ("tensor", "text"),
    [
        (TensorType(types.F32, (1, None, 3)), "tensor<1x?x3xf32>"),
        (TensorType(types.BOOL, ()), "tensor<i1>"),
        (TensorType(types.BF16, None), "tensor<*xbf16>"),
        (TensorType(types.ABSENT, ()), "none"),
        (
            TensorType(resource_type(TensorType(types.I32, (2,))), ()),
            "tensor<!tf_type.resource<tensor<2xi32>>>",
        ),
    ],
)
def test_spelling(tensor, text):
    assert repr(tensor) == text


@pytest.mark.parametrize(
    ("quantization", "text"),
    [
        (Quantization(types.U8, types.F32, (0.5,), (3,)), "u8:f32, 5.0e-01:3"),
        (
            Quantization(types.I8, types.F32, (0.5, 2.0), (0, 0), ((3, 1),), (), (-127, 127)),
            "i8<-127:127>:f32:3, {5.0e-01,2.0e+00}",
        ),
        (
            Quantization(types.I4, types.F32, (1.0, 2.0), (0, 0), ((0, 1), (1, 32)), (2, 1)),
            "i4:f32:{0:1, 1:32}, {{1.0e+00},{2.0e+00}}",
        ),
    ],
)
def test_quantized_types_are_interned_and_spelled(quantization, text):
    element = quantized_type(quantization)
    assert element is quantized_type(Quantization(*quantization))
    assert element.name == f"!quant.uniform<{text}>"
    assert element.dtype == quantization.storage.dtype


def test_bfloat16_maps_to_numpy_and_back():
    assert types.element_of(np.zeros(1, types.BF16.dtype).dtype) is types.BF16
