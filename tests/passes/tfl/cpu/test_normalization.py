import pytest

from tests.harness import check_conversion, random, rewritten, tensor
from tflower.dialects import tf, tfl


def test_an_instance_norm_scales_its_statistics():
    def body(x):
        centred = x - tf.Mean(x, [1, 2], keep_dims=True)
        variance = tf.Mean(tf.Square(centred), [1, 2], keep_dims=True)
        return centred * tf.Rsqrt(variance + 1e-3) * random(4)

    converted = check_conversion(body, tensor(2, 5, 5, 4))
    graph = converted.model.subgraphs[0]
    ops = zip(graph.operators, converted.ops, strict=True)
    products = [graph.tensors[op.outputs[0]].shape.prod() for op, name in ops if name == "MUL"]
    assert products == [8, 200]


@pytest.mark.parametrize(
    "other",
    [
        lambda x, y, z: x + y,
        lambda x, y, z: z - y,
        lambda x, y, z: tfl.sub(x, y, fused_activation_function="RELU"),
    ],
)
def test_a_squared_difference_stays_unless_the_difference_is_known(other):
    def body(x, y, z):
        return other(x, y, z), tfl.squared_difference(x, y)

    ops = rewritten("tfl-tune-for-cpu", body, *[tensor(4)] * 3, dialect=tfl.DIALECT)
    assert "squared_difference" in ops
