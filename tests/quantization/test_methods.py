from tests.harness import tensor
from tests.harness.quantizing import quantized
from tflower.dialects import tf


def test_the_mean_of_a_whole_image_gets_a_scale_of_its_own():
    def pooled(x):
        return tf.AvgPool(x, ksize=(1, 16, 16, 1), strides=(1, 1, 1, 1), padding="VALID")

    model = quantized(pooled, tensor(1, 16, 16, 8), io_type="int8")
    assert model.ops == ["MEAN"]
    assert model.error < 0.025
