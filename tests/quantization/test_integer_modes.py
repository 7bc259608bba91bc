import pytest

from tests.harness import random, tensor
from tests.harness.quantizing import quantized
from tflower.dialects import tf


def two_layers(x):
    return tf.MatMul(tf.Relu(tf.MatMul(x, random(16, 24)) + random(24)), random(24, 8))


@pytest.mark.parametrize(
    ("mode", "io_type", "ends"),
    [
        ("int8", "float32", (["QUANTIZE"], ["DEQUANTIZE"])),
        ("int8", "int8", ([], [])),
        ("int8", "uint8", (["QUANTIZE"], ["QUANTIZE"])),
        ("int16x8", "float32", (["QUANTIZE"], ["DEQUANTIZE"])),
        ("int16x8", "int16", ([], [])),
    ],
)
def test_inputs_and_outputs_get_the_type_asked_for(mode, io_type, ends):
    model = quantized(two_layers, tensor(4, 16), mode=mode, io_type=io_type)
    assert model.ops == [*ends[0], "FULLY_CONNECTED", "FULLY_CONNECTED", *ends[1]]
    interpreter = model.interpreters[0]
    for details in interpreter.get_input_details() + interpreter.get_output_details():
        assert details["dtype"].__name__ == io_type
    assert model.error < (0.03 if mode == "int8" else 0.01)
