import numpy as np
import tensorflow as tf
from tensorflow.python.framework.test_util import set_producer_version

from tests.recorded.recording import Fed, case, floats, ints, op, raw

_LAST_VERSION_WITH_GLOBAL_NORMALIZATION = 8


def record_batch_norm(scales):
    def old(*operands):
        set_producer_version(operands[0].graph, _LAST_VERSION_WITH_GLOBAL_NORMALIZATION)
        how = {"variance_epsilon": 0.01, "scale_after_normalization": scales}
        return raw("BatchNormWithGlobalNormalization", **how)(*operands)

    def twin(*operands):
        return tf.compat.v1.nn.batch_norm_with_global_normalization(*operands, 0.01, scales)

    vectors = floats(2), floats(2, low=0), floats(2), floats(2)
    case("batch_norm", old, floats(None, 2, 2, 2), *vectors, twin=twin)


def record_dequantize(dtype, stored, low, high, **how):
    def dequantize(x, *bounds):
        return raw("Dequantize", **how)(tf.bitcast(x, stored), *bounds)

    x = ints(3, 8, low=np.iinfo(dtype).min, high=np.iinfo(dtype).max + 1, dtype=dtype)
    case("Dequantize", dequantize, x, Fed(low), Fed(high))


def record():
    record_batch_norm(True)
    record_batch_norm(False)
    op("SparseMatMul", floats(None, 3), floats(2, 3), transpose_b=True, a_is_sparse=True)
    for mode in ("MIN_COMBINED", "MIN_FIRST", "SCALED"):
        record_dequantize(np.uint8, tf.quint8, -1.3, 2.9, mode=mode)
        record_dequantize(np.int8, tf.qint8, -3.1, 0.7, mode=mode, narrow_range=True)
    record_dequantize(np.int16, tf.qint16, [-1, 0.5, -4], [2, 1, 1], mode="SCALED", axis=0)
    record_dequantize(np.uint8, tf.quint8, 1.5, 1.5, mode="MIN_FIRST")
    weights = tf.make_tensor_proto(np.uint8([0, 7, 255]), tf.quint8)
    dequantize = raw("Dequantize", mode="MIN_FIRST")
    constant = raw("Const", value=weights, dtype=tf.quint8)
    case("weights", lambda x: x * dequantize(constant(), -1.3, 2.9), floats(3))
