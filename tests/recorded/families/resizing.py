import numpy as np
import tensorflow as tf

from tests.recorded.recording import Fed, case, floats, ints, op

FILTERS = "lanczos1 lanczos3 lanczos5 gaussian box triangle keyscubic mitchellcubic".split()


def record():
    image = floats(1, None, 3, 1)
    for sampling in ({}, {"align_corners": True}, {"half_pixel_centers": True}):
        op("ResizeBicubic", floats(1, 5, 3, 1), [3, 7], **sampling)
    op("ResizeArea", image, [3, 7])
    op("ResizeArea", ints(1, 7, 3, 2, low=0, high=256, dtype=np.uint8), [2, 1], align_corners=True)
    op("ResizeArea", Fed(np.reshape([1, 2, np.nan, 3, 4, 5], (1, 6, 1, 1))), [3, 1])
    op("ResizeNearestNeighbor", ints(1, None, 3, 1, high=2**30), [5, 5], align_corners=True)
    where = [4, 6], [0.5, 1.5], [0.25, -1.0]
    for name in FILTERS:
        op("ScaleAndTranslate", floats(1, 9, 4, 1), *where, kernel_type=name)
    op("ScaleAndTranslate", image, *where, antialias=False)
    case("antialias", lambda x: tf.image.resize(x, [2, 5], "bicubic", antialias=True), image)
    case(
        "antialias",
        lambda x: tf.image.resize(x, tf.shape(x)[1:3] * 2 // 3 + 1, antialias=True),
        image,
    )
    case(
        "antialias", lambda x: tf.image.resize(x, [3, 3], antialias=True), floats(1, None, None, 1)
    )
