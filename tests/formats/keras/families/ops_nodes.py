"""The layers that tf.keras 1.14 to 2.3 made of TensorFlow's ops, which we construct ourselves."""

from itertools import count

import numpy as np
import tensorflow as tf
from tf_keras.src.engine.base_layer import TensorFlowOpLayer

from tests.formats.keras.cases import case, floats, ints

NUMBERS = count()
OLD = {"generations": [2], "suffixes": [".h5"]}


def node(op, tensors, kind=TensorFlowOpLayer, **arguments):
    """The arguments that are not among `tensors` become the layer's constants."""
    with tf.Graph().as_default():
        given = {
            key: [tf.compat.v1.placeholder(x.dtype, x.shape) for x in tf.nest.flatten(value)]
            for key, value in tensors.items()
        }
        given = {key: xs if isinstance(tensors[key], list) else xs[0] for key, xs in given.items()}
        made = tf.nest.flatten(getattr(tf.raw_ops, op)(**given, **arguments))[0].op
        values = dict(enumerate(map(tf.get_static_value, made.inputs)))
    constants = {place: value for place, value in values.items() if value is not None}
    layer = kind(made.node_def.SerializeToString(), f"{op}_{next(NUMBERS)}", constants)
    return layer(tf.nest.flatten(list(tensors.values())))


class WithBytes(TensorFlowOpLayer):
    """The first releases saved the node as a serialised message."""

    def get_config(self):
        return super().get_config() | {"node_def": self.node_def.SerializeToString().decode()}


WithBytes.__name__ = "TensorFlowOpLayer"


@case(floats(None, 4, 6), ints(None, 3, dtype="int64"), **OLD)
def nodes(_, x, ids):
    shape = node("Shape", {"input": x})
    batch = node("StridedSlice", {"input": shape}, begin=[0], end=[1], strides=[1])
    target = node("ConcatV2", {"values": [batch, batch]}, axis=0)
    image = node("Reshape", {"tensor": x}, shape=[-1, 4, 3, 2])
    half = node("Cast", {"x": x}, DstT=tf.float16)
    return [
        *(node("AddV2", {"x": x}, y=2.0), node("Sub", {"y": ids}, x=np.int64(7))),
        *(
            node("Fill", {"dims": target}, value=np.int64(3)),
            node("Cast", {"x": half}, DstT=tf.float32),
        ),
        node("Mean", {"input": x}, axis=[1], keep_dims=True),
        node("GatherV2", {"indices": ids}, params=np.int64([5, 6, 7, 8, 9]), axis=0),
        node("MirrorPad", {"input": x}, paddings=[[0, 0], [1, 1], [0, 2]], mode="REFLECT"),
        node("MaxPool", {"input": image}, ksize=[1, 2, 2, 1], strides=[1, 2, 1, 1], padding="SAME"),
        node("ResizeBilinear", {"images": image}, size=[3, 2], half_pixel_centers=True),
        node("LeakyRelu", {"features": x}, alpha=0.3),
        *node("Split", {"value": x}, axis=2, num_split=2),
        node("Pow", {"x": x}, WithBytes, y=2.0),
    ]


@case(floats(None, 2, 2), **OLD, refused="its op 'MatrixInverse' is not supported")
def node_that_is_not_declared(_, x):
    return node("MatrixInverse", {"input": x})
