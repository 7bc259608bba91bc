import numpy as np

from tests.recorded.recording import Fed, floats, ints, op, weights


def record():
    image, unit = floats(2, 6, 5, 2), [1, 1, 1, 1]
    rng = np.random.default_rng(0)
    odd = Fed(rng.choice([np.nan, np.inf, -np.inf, 0, 1, 1], (2, 4, 5, 2)))
    for padding in ("SAME", "VALID"):
        window = {"strides": [1, 2, 3, 1], "padding": padding}
        op("ExtractImagePatches", odd, ksizes=[1, 2, 3, 1], rates=[1, 2, 1, 1], **window)
        tiles = {"ksizes": [1, 3, 3, 1], "strides": [1, 3, 3, 1], "padding": padding}
        op("ExtractImagePatches", ints(1, None, 5, 2), rates=unit, **tiles)
        sparse = {"ksizes": [1, 1, 2, 2, 1], "strides": [1, 4, 1, 2, 1], "padding": padding}
        op("ExtractVolumePatches", floats(1, None, 2, 3, 2), **sparse)
        op("Dilation2D", image, weights(2, 3, 2), rates=[1, 2, 1, 1], **window)
        op("MaxPoolWithArgmax", odd, ksize=[1, 3, 3, 1], **window)
    with_nan = Fed(rng.choice([np.nan, -2, 0, 1], (1, 4, 5, 2)))
    same = {"strides": [1, 2, 1, 1], "padding": "SAME"}
    op("Dilation2D", with_nan, np.ones((2, 3, 2), np.float32), rates=unit, **same)
    op("Dilation2D", ints(None, 1, 3, 1), ints(2, 2, 1), rates=[1, 2, 1, 1], **same)
    op(
        "Dilation2D",
        Fed([[[[-np.inf]]]], np.float16),
        np.ones((1, 2, 1), np.float16),
        rates=unit,
        **same,
    )
    ties = ints(2, 4, None, 2, low=0, high=3)
    op("MaxPoolWithArgmax", ties, ksize=[1, 3, 2, 1], include_batch_in_index=True, **same)
    op("MaxPoolWithArgmax", floats(2, 3, 2, 1), ksize=[1, 2, 2, 1], Targmax=np.int32, **same)
