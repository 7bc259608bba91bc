import numpy as np

from tests.recorded.recording import Drawn, Fed, case, floats, op, raw

# Twins, a flipped twin, overlaps of exactly 1/2 and 1/3, two points, a line, and a box apart.
BOXES = [
    [0, 0, 2, 2],
    [0, 0, 2, 2],
    [2, 2, 0, 0],
    [0, 0, 2, 1],
    [1, 0, 3, 2],
    [1, 1, 1, 1],
    [1, 1, 1, 1],
    [0, 1, 2, 1],
    [5, 5, 6, 6],
    [7, 7, 8, 8],
]
SCORES = [0.5, 0.75, 0.75, 0.5, 0.5, 0.5, 0.5, -2, 0.25, 0.5]
TRICKY = Fed(BOXES), Fed(SCORES)


def distinct(*shape, low):
    """Scores without ties, whose order TensorFlow leaves open in the combined op."""
    count = np.prod(shape)
    return Fed(np.random.default_rng(shape).permutation(count).reshape(shape) / 8 + low)


def record():
    some = floats(None, 4, low=0, high=2), floats(None)
    op("NonMaxSuppression", *TRICKY, 2**31 - 1, iou_threshold=0.25)
    op("NonMaxSuppressionV2", *some, 5, 0.0)
    op("NonMaxSuppressionV3", *TRICKY, 20, 0.5, 0.25)
    op("NonMaxSuppressionV3", *TRICKY, Fed(4, np.int32), Fed(0.5), Fed(0.25))
    op("NonMaxSuppressionV4", *TRICKY, 20, 1.0, 0.0)
    op("NonMaxSuppressionV5", *TRICKY, 20, 0.5, 0.0, 0.0)
    op("NonMaxSuppressionV5", *some, 20, 0.5, -9.0, 0.5)
    op("NonMaxSuppressionWithOverlaps", floats(6, 6), floats(6), 4, 1.0, -3.0)
    padded = {"pad_to_max_output_size": True}
    op("NonMaxSuppressionV4", *TRICKY, 12, 0.5, -np.inf, **padded)
    op("NonMaxSuppressionV4", *some, 5, 0.125, 0.0, **padded)
    op("NonMaxSuppressionV4", Fed(np.zeros((0, 4))), Fed([]), 2, 0.5, 0.0, **padded)
    unbounded = [[0, 0, np.inf, np.inf], [0, 0, 1, 1], [2, 2, 3, 3]]
    op("NonMaxSuppressionV4", Fed(unbounded), Fed([4, 1, 3]), 5, 0.5, 0.0, **padded)
    halves = Fed(BOXES, np.float16), Fed(SCORES, np.float16)
    op("NonMaxSuppressionV4", *halves, 9, 1 / 3, 0.24999, **padded)
    op("NonMaxSuppressionV5", *TRICKY, 9, 0.5, 0.0, 0.0, **padded)
    op("NonMaxSuppressionV5", *TRICKY, 12, 0.5, -np.inf, Fed(0.5), **padded)

    combined = "CombinedNonMaxSuppression"
    shared, own = Fed(np.reshape(BOXES, (1, 10, 1, 4)) / 4), floats(2, 5, 3, 4, low=0, high=2)
    op(combined, shared, distinct(1, 10, 2, low=0), 6, 14, 0.5, 0.25)
    op(combined, shared, distinct(1, 10, 2, low=-2.01), 20, 30, 0.25, -9.0, clip_boxes=False)
    op(combined, own, distinct(2, 5, 3, low=0), 2, 9, Fed(0.125), Fed(1.0), pad_per_class=True)
    offsets = np.arange(2, dtype=np.float32) / 64
    case(
        f"{combined}.dynamic",
        lambda boxes, scores: raw(combined)(boxes, scores + offsets, 3, 5, 0.25, 0.0),
        floats(None, None, 1, 4, low=0, high=1),
        Drawn((None, None, 2), np.float32, -200, 200),
    )
