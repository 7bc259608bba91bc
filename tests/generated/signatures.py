"""What TensorFlow needs to be told of each op, beyond the attributes that give it its meaning."""

# "results: types", where a type attribute is that of the operand at this place.
_OPS = {
    "activations: T=0": "Elu LeakyRelu Relu Relu6 Selu Softplus Softsign",
    "band: T=0 Tindex=1": "MatrixBandPart",
    "crops: T=0": "CropAndResize",
    "diagonal: T=0": "MatrixDiagPartV3",
    "handle: shape_type=0": "TensorListReserve",
    "index: T=0": "Where",
    "item:": "TensorListGetItem",
    "logsoftmax: T=0": "LogSoftmax",
    "loss backprop: T=0 Tlabels=1": "SparseSoftmaxCrossEntropyWithLogits",
    "out: T=0 Tidx=1": "Cumprod Cumsum CumulativeLogsumexp",
    "output:": "Const StatelessCase StatelessWhile",
    "output: T=0": "AvgPool AvgPool3D BatchMatMulV2 BiasAdd Bitcast Bucketize ClipByValue Conv2D "
    "Conv3D DepthToSpace DepthwiseConv2dNative Dilation2D Einsum Identity LRN LowerBound "
    "MatrixDiagV3 MatrixSetDiagV3 MaxPool MaxPool3D Pack Rank Shape Size SpaceToDepth Squeeze "
    "StopGradient Unpack UpperBound",
    "output: T=0 Index=1": "Slice StridedSlice TensorStridedSliceUpdate",
    "output: T=0 Tblock_shape=1 Tcrops=2": "BatchToSpaceND",
    "output: T=0 Tblock_shape=1 Tpaddings=2": "SpaceToBatchND",
    "output: T=0 Tdim=1": "ExpandDims",
    "output: T=0 Tidx=-1": "ArgMax ArgMin BroadcastTo ConcatV2 EuclideanNorm Max Mean Min Prod "
    "ReverseV2 Sum",
    "output: T=0 Tindices=1": "SegmentMax SegmentMean SegmentSum TensorScatterAdd "
    "TensorScatterMax TensorScatterMin TensorScatterSub TensorScatterUpdate",
    "output: T=0 Tindices=1 Tnumsegments=2": "UnsortedSegmentMax UnsortedSegmentMin "
    "UnsortedSegmentProd UnsortedSegmentSum",
    "output: T=0 Tlen=1": "ReverseSequence SplitV",
    "output: T=0 Tmultiples=1": "Tile",
    "output: T=0 Tpaddings=1": "MirrorPad Pad PadV2",
    "output: T=0 Tshape=1": "Reshape",
    "output: T=0 Tshift=1 Taxis=2": "Roll",
    "output: T=1": "Conv2DBackpropInput DepthwiseConv2dNativeBackpropInput Select SelectV2 Split",
    "output: TI=0 T=2": "OneHot",
    "output: Tcond=0": "StatelessIf",
    "output: Tidx=0": "Range",
    "output: Tidx=1": "All Any",
    "output: Tindices=0 T=1": "ScatterNd",
    "output: Tparams=0 Tindices=1": "GatherNd",
    "output: Tparams=0 Tindices=1 Taxis=2": "GatherV2",
    "output: Tshape=0 T=1": "Conv3DBackpropInputV2",
    "output: index_type=0 T=1": "Fill",
    "output_handle: element_dtype=0 shape_type=1": "TensorListFromTensor",
    "output_handle: element_dtype=2": "TensorListSetItem",
    "outputs:": "FakeQuantWithMinMaxArgs",
    "patches: T=0": "ExtractImagePatches",
    "product: T=0": "MatMul",
    "r0: T=0": "BroadcastArgs",
    "resized_images: T=0": "ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor",
    "softmax: T=0": "Softmax",
    "sum: T=0": "AddN",
    "tensor:": "TensorListStack",
    "values indices: T=0 Tk=1": "TopKV2",
    "y batch_mean batch_variance: T=0 U=1": "FusedBatchNormV3",
    "y:": "LogicalNot",
    "y: SrcT=0": "Cast",
    "y: T=0": "Abs Acos Asin Asinh Atan Ceil Cos Cosh Erf Erfc Exp Expm1 Floor Invert IsFinite "
    "Log Log1p Neg OnesLike PopulationCount Reciprocal Rint Round Rsqrt Sigmoid Sign Sin Sinh "
    "Sqrt Square Tan Tanh ZerosLike",
    "y: T=0 Tperm=1": "Transpose",
    "z:": "LogicalAnd LogicalOr",
    "z: T=0": "Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Div DivNoNan Equal FloorDiv "
    "FloorMod Greater GreaterEqual LeftShift Less LessEqual Maximum Minimum Mul MulNoNan NotEqual "
    "Pow RealDiv RightShift SquaredDifference Sub TruncateDiv TruncateMod Xdivy",
}
_SIGNATURES = {op: key.split(":") for key, ops in _OPS.items() for op in ops.split()}
_COUNTED = {"AddN": 0, "Einsum": 0, "Pack": 0, "ConcatV2": 1}
"""The ops that take a list, and how many operands follow it."""


def type_attributes(op, dtypes):
    pairs = (pair.split("=") for pair in _SIGNATURES[op][1].split())
    count = {"N": len(dtypes) - _COUNTED[op]} if op in _COUNTED else {}
    return {name: dtypes[int(place)] for name, place in pairs} | count


def port_in_function(op, place):
    names = _SIGNATURES[op][0].split()
    return f"{names[place]}:0" if len(names) > 1 else f"{names[0]}:{place}"
