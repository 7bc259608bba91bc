from tests.recorded.recording import case, floats, ints, op, raw, refused_by_both


def record():
    strides = [1, 2, 3, 1]
    op("MaxPoolV2", floats(1, 5, 5, 2), [1, 2, 3, 1], strides, padding="SAME")
    op("DataFormatVecPermute", ints(4))
    op("DataFormatVecPermute", ints(4, 2), src_format="NCHW", dst_format="HWNC")
    op("DataFormatVecPermute", ints(2), src_format="NHWC", dst_format="NCWH")
    image, slopes = floats(2, 5, 5, 2), floats(2, 3, 2, 3)
    how = {
        "strides": strides,
        "padding": "SAME",
        "refused": refused_by_both("Conv2DBackpropFilter"),
    }
    op("Conv2DBackpropFilter", image, [2, 3, 2, 3], slopes, **how)
    vectors = floats(2), floats(2), floats(2, low=1), floats(2)
    for training in (False, True):
        gradient = raw("FusedBatchNormGradV3", is_training=training, epsilon=0.01)
        name, operands = "FusedBatchNormGradV3", (image, image, *vectors)
        case(name, lambda *xs, f=gradient: f(*xs)[:3], *operands, refused=refused_by_both(name))
