from tests.recorded.recording import Fed, floats, ints, op


def record():
    # The first has halves to round, and the second a column at infinity.
    transforms = Fed([[2, 0.5, -7.5, 0.25, -3, 5.5, 0, 0], [1, 0, 0, 0, 1, 0, -0.5, 0]])
    for mode in ("CONSTANT", "NEAREST", "REFLECT", "WRAP"):
        for how in ("NEAREST", "BILINEAR"):
            operands = floats(2, 3, 4, 1), transforms, [4, 9], 9.0
            op("ImageProjectiveTransformV3", *operands, interpolation=how, fill_mode=mode)
    shear = [[1, 0.5, -1, 0, 1, 0.25, 0, 0]]
    op(
        "ImageProjectiveTransformV2",
        ints(None, 3, None, 2),
        shear,
        [3, 4],
        interpolation="BILINEAR",
    )
