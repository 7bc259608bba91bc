import numpy as np
import tensorflow as tf

from tests.recorded.families.windows import on_xla, there_and_back
from tests.recorded.recording import floats, op, raw, weights


def record():
    volume, strides = floats(2, None, 3, 4, 2), [1, 2, 1, 3, 1]
    taps, pair = weights(2, 2, 3, 2, 3), ("Conv3D", "Conv3DBackpropInputV2")
    for padding in ("SAME", "VALID"):
        window = {"strides": strides, "padding": padding}
        op("Conv3D", volume, floats(2, 2, 3, 2, 3), **window)
        sizes = np.int64([1, 4, 3, 5, 2])
        small = tf.raw_ops.Conv3D(input=weights(1, 4, 3, 5, 2), filter=taps, **window)
        op("Conv3DBackpropInputV2", sizes, taps, floats(*small.shape), **window)
        for name in ("MaxPool3D", "AvgPool3D"):
            op(name, volume, ksize=[1, 3, 2, 2, 1], **window)
    same = {"strides": strides, "padding": "SAME"}
    there_and_back("dilated_volume", *pair, volume, taps, dilations=[1, 1, 2, 1, 1], **same)
    there_and_back(
        "groups_in_volume", *pair, floats(1, None, 3, 4, 4), weights(3, 2, 2, 2, 6), **same
    )
    first = {"strides": [1, 1, 2, 1, 1], "padding": "SAME", "data_format": "NCDHW"}
    there_and_back("volume_first", *pair, floats(1, 2, 3, 4, 3), taps, **first)
    for name in ("MaxPool3D", "AvgPool3D"):
        on_xla(name, raw(name, ksize=[1, 1, 2, 1, 1], **first), floats(1, 2, 3, 2, 2))
    op("Conv", volume, floats(2, 2, 3, 2, 1), **same)
