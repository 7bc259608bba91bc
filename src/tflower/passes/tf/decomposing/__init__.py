"""Expressing `tf` ops in simpler ones, for both back ends.

An op family has `rules`, which always apply, and `fallbacks`, which apply to an op that a back
end's own rules have declined.
"""

from tflower.dialects import tf
from tflower.rewrite import LazyFamily, RuleSet

_FAMILIES = (
    LazyFamily(__name__, "activation", "Selu Softsign"),
    LazyFamily(__name__, "audio", "AudioSpectrogram Mfcc"),
    LazyFamily(__name__, "bincount", "Bincount DenseBincount"),
    LazyFamily(__name__, "colors", "AdjustContrastv2 AdjustHue AdjustSaturation HSVToRGB RGBToHSV"),
    LazyFamily(__name__, "complex", "Angle Conj Einsum SquaredDifference"),
    LazyFamily(
        __name__,
        "convolution",
        "Conv Conv2DBackpropInput Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput",
    ),
    LazyFamily(__name__, "creation", "Empty LinSpace OnesLike ZerosLike"),
    LazyFamily(
        __name__,
        "detection",
        "NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV5",
    ),
    LazyFamily(__name__, "diagonal", "Diag DiagPart MatrixDiagPartV3 MatrixDiagV3 MatrixSetDiagV3"),
    LazyFamily(
        __name__,
        "elementwise",
        "Abs AddN ApproximateEqual Cast Cross DivNoNan FloorDiv Inv IsInf IsNan Mod MulNoNan "
        "Reciprocal Rint Round Sign TruncateDiv Xdivy Xlog1py Xlogy",
    ),
    LazyFamily(
        __name__,
        "gradients",
        "BiasAddGrad EluGrad InvGrad LeakyReluGrad ReciprocalGrad Relu6Grad ReluGrad RsqrtGrad "
        "SeluGrad SigmoidGrad SoftplusGrad SoftsignGrad SqrtGrad TanhGrad",
    ),
    LazyFamily(
        __name__,
        "image",
        "BatchToSpace BatchToSpaceND DepthToSpace SpaceToBatch SpaceToBatchND SpaceToDepth",
    ),
    LazyFamily(__name__, "joining", "ConcatOffset"),
    LazyFamily(__name__, "legacy", "BatchNormWithGlobalNormalization Dequantize SparseMatMul"),
    LazyFamily(
        __name__, "losses", "SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits"
    ),
    LazyFamily(__name__, "matmul", "BatchMatMul BatchMatMulV3 Einsum"),
    LazyFamily(__name__, "partition", "DynamicPartition DynamicStitch ParallelDynamicStitch"),
    LazyFamily(__name__, "patches", "Dilation2D ExtractImagePatches ExtractVolumePatches"),
    LazyFamily(__name__, "pooling", "MaxPool MaxPoolV2 MaxPoolWithArgmax"),
    LazyFamily(
        __name__,
        "quantization",
        "FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel "
        "QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4",
    ),
    LazyFamily(__name__, "reduction", "Cumprod CumulativeLogsumexp EuclideanNorm L2Loss"),
    LazyFamily(
        __name__,
        "resizing",
        "ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor ScaleAndTranslate",
    ),
    LazyFamily(
        __name__,
        "scatter",
        "ScatterNd SparseToDense TensorScatterAdd TensorScatterMax TensorScatterMin "
        "TensorScatterSub TensorScatterUpdate",
    ),
    LazyFamily(
        __name__,
        "search",
        "Bucketize ListDiff LowerBound UniqueV2 UniqueWithCounts UniqueWithCountsV2 UpperBound",
    ),
    LazyFamily(
        __name__,
        "segments",
        "SegmentMax SegmentMaxV2 SegmentMean SegmentMin SegmentMinV2 SegmentProd SegmentProdV2 "
        "SegmentSum SegmentSumV2 SparseSegmentMean SparseSegmentMeanWithNumSegments "
        "SparseSegmentSqrtN SparseSegmentSqrtNWithNumSegments SparseSegmentSum "
        "SparseSegmentSumWithNumSegments UnsortedSegmentMax UnsortedSegmentMin "
        "UnsortedSegmentProd UnsortedSegmentSum",
    ),
    LazyFamily(
        __name__,
        "shape",
        "BroadcastGradientArgs DataFormatVecPermute InvertPermutation Reverse ReverseSequence "
        "Roll Size",
    ),
    LazyFamily(__name__, "slicing", "MatrixBandPart XlaDynamicSlice"),
    LazyFamily(__name__, "sorting", "InTopK InTopKV2 NthElement TopK"),
    LazyFamily(__name__, "sparse", "SparseFillEmptyRows SparseReshape SparseTensorDenseMatMul"),
    LazyFamily(__name__, "special", "Digamma Erfinv Lgamma Ndtri"),
    LazyFamily(
        __name__,
        "stateless",
        "StatelessRandomGetAlg StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg "
        "StatelessRandomNormal StatelessRandomNormalV2 StatelessRandomUniform "
        "StatelessRandomUniformFullInt StatelessRandomUniformFullIntV2 StatelessRandomUniformInt "
        "StatelessRandomUniformIntV2 StatelessRandomUniformV2 StatelessTruncatedNormal "
        "StatelessTruncatedNormalV2",
    ),
    LazyFamily(__name__, "trigonometry", "Acos Acosh Asin Asinh Atan Atanh Cosh Sinh"),
    LazyFamily(
        __name__, "updating", "InplaceAdd InplaceSub InplaceUpdate TensorStridedSliceUpdate"
    ),
    LazyFamily(__name__, "warping", "ImageProjectiveTransformV2 ImageProjectiveTransformV3"),
)

DECOMPOSE = RuleSet.gathered(tf.DIALECT, _FAMILIES, "rules")
FALLBACKS = RuleSet.gathered(tf.DIALECT, _FAMILIES, "fallbacks")
