import numpy as np

from tests.recorded.recording import Fed, case, floats, ints, op, raw

INF, NAN = np.inf, np.nan


def record():
    ids = ints(None, low=-1, high=3)
    for name in ("Sum", "Prod", "Max", "Min"):
        unsorted = f"UnsortedSegment{name}"
        op(unsorted, floats(None, 2), ids, 4)
        op(unsorted, floats(0, 2), np.zeros(0, np.int32), 2)
        counted = f"Segment{name}V2"
        case(counted, raw(counted), floats(3), Fed([0, 0, 2], np.int32), 4, twin=raw(unsorted))
    far = Fed([[2, -(2**40)], [0, 2]], np.int64)
    for name in ("UnsortedSegmentSum", "UnsortedSegmentMax", "UnsortedSegmentMin"):
        op(name, Fed([[2**60, 1], [-(2**50), 2**60 + 1]], np.int64), far, np.int64(3))
    op("UnsortedSegmentMax", ints(3, dtype=np.int8), [0, 0, 2], Fed(4, np.int32))
    op("UnsortedSegmentMin", Fed([INF, -INF, 1]), [0, 1, 1], 3)
    op("UnsortedSegmentMax", Fed([1, -INF], np.float16), [0, 2], 3)
    with_nan = Fed([5, NAN, 1, 2, NAN])
    case("UnsortedSegmentMax.nan_position", raw("UnsortedSegmentMax"), with_nan, [0, 0, 0, 1, 1], 2)

    for name in ("Sum", "Prod", "Max", "Min", "Mean"):
        op(f"Segment{name}", floats(4, None), [1, 1, 3, 3])
    op("SegmentSum", floats(3, 2), Fed([1, 1, 4], np.int64))
    op("SegmentMax", Fed([-INF, -INF, -3, INF]), Fed([0, 0, 2, 3], np.int32))
    op("SegmentMean", Fed([-3, -4, 7], np.int32), [0, 0, 2])
    for name in ("Sum", "Mean", "SqrtN"):
        arguments = floats(None, 2), ints(4, low=0, high=4)
        op(f"SparseSegment{name}", *arguments, [0, 2, 2, 2])
        op(f"SparseSegment{name}WithNumSegments", *arguments, Fed([1, 1, 1, 2], np.int64), 4)
