import numpy as np

from tests.recorded.recording import case, floats, ints, op, raw, weights


def record():
    for name in ("ResizeBilinear", "ResizeNearestNeighbor"):
        for sampling in ({}, {"align_corners": True}, {"half_pixel_centers": True}):
            op(name, floats(1, None, 3, 1), [5, 7], **sampling)
        op(name, ints(1, 3, 1, 1, low=0, high=256, dtype=np.uint8), [1000, 1])
    op("DepthToSpace", floats(1, 2, 3, 8), block_size=2)
    op("SpaceToDepth", floats(1, 4, 2, 2), block_size=2)
    op("SpaceToBatchND", floats(2, 3, 5, 1), [2, 3], [[1, 0], [0, 1]])
    op("BatchToSpaceND", floats(12, 2, 2, 1), [2, 3], [[1, 0], [0, 1]])
    op("LRN", floats(1, 2, 2, 6), depth_radius=2, bias=2.0, alpha=0.1, beta=0.75)
    vectors = weights(3), weights(1, 3)[0], weights(2, 3)[1], weights(3, low=1)
    for name in ("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"):
        for training, layout in ((False, "NHWC"), (True, "NCHW")):
            normalize = raw(name, is_training=training, data_format=layout, epsilon=0.01)
            case(name, lambda x, f=normalize: f(x, *vectors)[0], floats(2, 3, 2, 3))
    borders = [[1, 0], [0, 1]]
    op("SpaceToBatch", floats(None, 3, 5, 1), borders, block_size=2)
    op("BatchToSpace", floats(8, 2, 2, 1), borders, block_size=2)
    op("SpaceToBatchND", floats(None, 3, 2, 3, 2), [2, 3, 2], [*borders, [0, 1]])
    op("BatchToSpaceND", floats(12, 2, None, 1, 2), [2, 3, 2], [*borders, [0, 1]])
    op("SpaceToBatchND", ints(2, 3, dtype=np.int16), [2], borders[:1])
    for factor, layout, shape in (
        (1.0, "NHWC", (1, None, 2, 3)),
        (0.25, "NCDHW", (2, 3, 1, None, 2)),
    ):
        normalize = raw("FusedBatchNormV3", exponential_avg_factor=factor, data_format=layout)
        case("statistics", lambda x, f=normalize: f(x, *vectors)[:3], floats(*shape))
