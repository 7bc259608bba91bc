import itertools

import numpy as np

from tests.recorded.recording import Fed, floats, ints, op

# Boxes that end on the image's edge, where the last bit of a position decides, and flipped ones.
EDGES = [[a / 10, 1 - a / 10, b, b] for a, b in itertools.product(range(-1, 13), (0, 1))]


def record():
    boxes, owners = Fed(EDGES), ints(len(EDGES), low=0, high=2)
    some = floats(None, 4, low=0, high=1), ints(None, low=0, high=2)
    for method in ("bilinear", "nearest"):
        options = {"method": method, "extrapolation_value": -7.5}
        op("CropAndResize", floats(2, 9, 14, 1), boxes, owners, [7, 4], **options)
        op("CropAndResize", floats(None, None, 5, 2), *some, [3, 1], **options)
    image = ints(2, 4, 4, 3, low=0, high=256, dtype=np.uint8)
    op("CropAndResize", image, boxes, owners, [1, 2])
    op("CropAndResize", image, boxes, owners, Fed([1, 3], np.int32))
