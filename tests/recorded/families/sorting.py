import numpy as np
import tensorflow as tf

from tests.recorded.recording import Fed, case, floats, ints, op


def retired_top_k(x):
    """TensorFlow takes this op only from a graph that is as old."""
    old = tf.compat.v1.GraphDef(versions={"producer": 6})
    old.node.add(name="x", op="Placeholder").attr["dtype"].type = x.dtype.as_datatype_enum
    node = old.node.add(name="top", op="TopK", input=["x"])
    node.attr["T"].type, node.attr["k"].i = x.dtype.as_datatype_enum, 2
    return tf.import_graph_def(old, {"x": x}, ["top:0", "top:1"])


def record():
    op("TopKV2", floats(None, 6), 3)
    op("TopKV2", Fed([1, -0.0, -np.inf, 0, 1, np.inf, -0.0]), 7)
    op("TopKV2", ints(2, None, low=0, high=3), np.int64(3), index_type=np.int64)
    op("TopKV2", ints(5, low=0, dtype=np.uint16), Fed(2, np.int16), index_type=np.int16)
    case("TopK", retired_top_k, floats(2, 5), twin=lambda x: tf.math.top_k(x, 2))
    op("NthElement", floats(2, None), 1)
    op("NthElement", ints(2, 5), Fed(1, np.int32), reverse=True)
    rows = Fed([[1, 1, 1], [np.nan, 2, 1], [1, 2, 3], [1, 2, 3], [3, -np.inf, 2], [1, 2, 3]])
    op("InTopKV2", rows, Fed([2, 1, 2**32 + 2, -1, 0, 1], np.int64), Fed(2, np.int64))
    op("InTopK", floats(None, 5), ints(None, low=0, high=5), k=2)
