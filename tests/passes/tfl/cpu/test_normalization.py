from tests.harness import check_conversion, random, tensor
from tflower.dialects import tf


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


def test_a_squared_difference_stays_unless_the_difference_is_known():
    def body(x, y):
        return tf.SquaredDifference(x, y), x + y

    assert "SQUARED_DIFFERENCE" in check_conversion(body, tensor(4), tensor(4)).ops
