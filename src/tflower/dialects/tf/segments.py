"""Ops that combine the rows that have the same id."""

from tflower.dialects.tf.type_checks import declare_numeric
from tflower.kernels import segments as k

_SORTED = "x segments"
_COUNTED = "x segments count"
_SPARSE = "x positions segments"
_SPARSE_COUNTED = "x positions segments count"

SegmentSum = declare_numeric("SegmentSum", _SORTED, k.SEGMENT_SUM)
SegmentProd = declare_numeric("SegmentProd", _SORTED, k.SEGMENT_PROD)
SegmentMax = declare_numeric("SegmentMax", _SORTED, k.SEGMENT_MAX)
SegmentMin = declare_numeric("SegmentMin", _SORTED, k.SEGMENT_MIN)
SegmentMean = declare_numeric("SegmentMean", _SORTED, k.SEGMENT_MEAN)
SegmentSumV2 = declare_numeric("SegmentSumV2", _COUNTED, k.UNSORTED_SEGMENT_SUM)
SegmentProdV2 = declare_numeric("SegmentProdV2", _COUNTED, k.UNSORTED_SEGMENT_PROD)
SegmentMaxV2 = declare_numeric("SegmentMaxV2", _COUNTED, k.UNSORTED_SEGMENT_MAX)
SegmentMinV2 = declare_numeric("SegmentMinV2", _COUNTED, k.UNSORTED_SEGMENT_MIN)
UnsortedSegmentSum = declare_numeric("UnsortedSegmentSum", _COUNTED, k.UNSORTED_SEGMENT_SUM)
UnsortedSegmentProd = declare_numeric("UnsortedSegmentProd", _COUNTED, k.UNSORTED_SEGMENT_PROD)
UnsortedSegmentMax = declare_numeric("UnsortedSegmentMax", _COUNTED, k.UNSORTED_SEGMENT_MAX)
UnsortedSegmentMin = declare_numeric("UnsortedSegmentMin", _COUNTED, k.UNSORTED_SEGMENT_MIN)
SparseSegmentSum = declare_numeric("SparseSegmentSum", _SPARSE, k.SPARSE_SEGMENT_SUM)
SparseSegmentMean = declare_numeric("SparseSegmentMean", _SPARSE, k.SPARSE_SEGMENT_MEAN)
SparseSegmentSqrtN = declare_numeric("SparseSegmentSqrtN", _SPARSE, k.SPARSE_SEGMENT_SQRT_N)
SparseSegmentSumWithNumSegments = declare_numeric(
    "SparseSegmentSumWithNumSegments", _SPARSE_COUNTED, k.SPARSE_SEGMENT_SUM
)
SparseSegmentMeanWithNumSegments = declare_numeric(
    "SparseSegmentMeanWithNumSegments", _SPARSE_COUNTED, k.SPARSE_SEGMENT_MEAN
)
SparseSegmentSqrtNWithNumSegments = declare_numeric(
    "SparseSegmentSqrtNWithNumSegments", _SPARSE_COUNTED, k.SPARSE_SEGMENT_SQRT_N
)
