"""The `tf` dialect: TensorFlow's ops, under TensorFlow's names and with its defaults."""

from tflower.dialects.tf.activation import (
    Elu,
    LeakyRelu,
    LogSoftmax,
    Relu,
    Relu6,
    Selu,
    Sigmoid,
    Softmax,
    Softplus,
    Softsign,
    Tanh,
)
from tflower.dialects.tf.bitwise import (
    Bitcast,
    BitwiseAnd,
    BitwiseOr,
    BitwiseXor,
    Invert,
    LeftShift,
    PopulationCount,
    RightShift,
)
from tflower.dialects.tf.colors import (
    AdjustContrastv2,
    AdjustHue,
    AdjustSaturation,
    HSVToRGB,
    RGBToHSV,
)
from tflower.dialects.tf.complex import Angle, Complex, ComplexAbs, Conj, Imag, Real
from tflower.dialects.tf.control_flow import (
    Case,
    CaseRegion,
    If,
    IfRegion,
    PartitionedCall,
    StatefulPartitionedCall,
    While,
    WhileRegion,
    Yield,
)
from tflower.dialects.tf.convolution import (
    Conv,
    Conv2D,
    Conv2DBackpropFilter,
    Conv2DBackpropInput,
    Conv3D,
    Conv3DBackpropInputV2,
    DepthwiseConv2dNative,
    DepthwiseConv2dNativeBackpropInput,
)
from tflower.dialects.tf.creation import (
    Const,
    Empty,
    Fill,
    LinSpace,
    OneHot,
    OnesLike,
    Range,
    ZerosLike,
)
from tflower.dialects.tf.cropping import CropAndResize
from tflower.dialects.tf.custom import TFLite_Detection_PostProcess
from tflower.dialects.tf.detection import (
    CombinedNonMaxSuppression,
    NonMaxSuppression,
    NonMaxSuppressionV2,
    NonMaxSuppressionV3,
    NonMaxSuppressionV4,
    NonMaxSuppressionV5,
    NonMaxSuppressionWithOverlaps,
)
from tflower.dialects.tf.dialect import DIALECT, undeclared
from tflower.dialects.tf.elementwise import (
    Abs,
    Add,
    AddN,
    AddV2,
    ApproximateEqual,
    Atan2,
    BiasAdd,
    Cast,
    Ceil,
    ClipByValue,
    Cos,
    Cross,
    Div,
    DivNoNan,
    Equal,
    Erf,
    Erfc,
    Exp,
    Expm1,
    Floor,
    FloorDiv,
    FloorMod,
    Greater,
    GreaterEqual,
    Inv,
    IsFinite,
    IsInf,
    IsNan,
    Less,
    LessEqual,
    Log,
    Log1p,
    LogicalAnd,
    LogicalNot,
    LogicalOr,
    Maximum,
    Minimum,
    Mod,
    Mul,
    MulNoNan,
    Neg,
    NotEqual,
    Pow,
    RealDiv,
    Reciprocal,
    Rint,
    Round,
    Rsqrt,
    Select,
    SelectV2,
    Sign,
    Sin,
    Sqrt,
    Square,
    SquaredDifference,
    Sub,
    TruncateDiv,
    TruncateMod,
    Xdivy,
    Xlog1py,
    Xlogy,
)
from tflower.dialects.tf.gradients import (
    EluGrad,
    InvGrad,
    LeakyReluGrad,
    ReciprocalGrad,
    Relu6Grad,
    ReluGrad,
    RsqrtGrad,
    SeluGrad,
    SigmoidGrad,
    SoftplusGrad,
    SoftsignGrad,
    SqrtGrad,
    TanhGrad,
)
from tflower.dialects.tf.identity import (
    Assert,
    CheckNumerics,
    DeepCopy,
    EnsureShape,
    Identity,
    IdentityN,
    PlaceholderWithDefault,
    PreventGradient,
    Snapshot,
    StopGradient,
)
from tflower.dialects.tf.image import (
    BatchToSpace,
    BatchToSpaceND,
    DepthToSpace,
    SpaceToBatch,
    SpaceToBatchND,
    SpaceToDepth,
)
from tflower.dialects.tf.joining import Concat, ConcatOffset, ConcatV2, Pack, Split, SplitV, Unpack
from tflower.dialects.tf.lists import (
    EmptyTensorList,
    TensorListConcatV2,
    TensorListElementShape,
    TensorListFromTensor,
    TensorListGather,
    TensorListGetItem,
    TensorListLength,
    TensorListPopBack,
    TensorListPushBack,
    TensorListReserve,
    TensorListResize,
    TensorListScatterIntoExistingList,
    TensorListScatterV2,
    TensorListSetItem,
    TensorListSplit,
    TensorListStack,
)
from tflower.dialects.tf.losses import (
    SoftmaxCrossEntropyWithLogits,
    SparseSoftmaxCrossEntropyWithLogits,
)
from tflower.dialects.tf.matmul import BatchMatMul, BatchMatMulV2, BatchMatMulV3, Einsum, MatMul
from tflower.dialects.tf.normalization import (
    LRN,
    FusedBatchNorm,
    FusedBatchNormGradV3,
    FusedBatchNormV2,
    FusedBatchNormV3,
)
from tflower.dialects.tf.padding import MirrorPad, Pad, PadV2
from tflower.dialects.tf.patches import Dilation2D, ExtractImagePatches, ExtractVolumePatches
from tflower.dialects.tf.pooling import (
    AvgPool,
    AvgPool3D,
    MaxPool,
    MaxPool3D,
    MaxPoolV2,
    MaxPoolWithArgmax,
)
from tflower.dialects.tf.quantization import (
    FakeQuantWithMinMaxArgs,
    FakeQuantWithMinMaxVars,
    FakeQuantWithMinMaxVarsPerChannel,
)
from tflower.dialects.tf.random import RandomUniform
from tflower.dialects.tf.reduction import (
    REDUCTIONS,
    All,
    Any,
    ArgMax,
    ArgMin,
    Cumprod,
    Cumsum,
    CumulativeLogsumexp,
    EuclideanNorm,
    L2Loss,
    Max,
    Mean,
    Min,
    Prod,
    Sum,
)
from tflower.dialects.tf.resizing import (
    ResizeArea,
    ResizeBicubic,
    ResizeBilinear,
    ResizeNearestNeighbor,
    ScaleAndTranslate,
)
from tflower.dialects.tf.scatter import (
    ScatterNd,
    SparseToDense,
    TensorScatterAdd,
    TensorScatterMax,
    TensorScatterMin,
    TensorScatterSub,
    TensorScatterUpdate,
    XlaDynamicUpdateSlice,
)
from tflower.dialects.tf.search import Where
from tflower.dialects.tf.shape import (
    BroadcastArgs,
    BroadcastGradientArgs,
    BroadcastTo,
    ConjugateTranspose,
    DataFormatVecPermute,
    ExpandDims,
    InvertPermutation,
    Rank,
    Reshape,
    Reverse,
    ReverseSequence,
    ReverseV2,
    Roll,
    Shape,
    ShapeN,
    Size,
    Squeeze,
    Tile,
    Transpose,
)
from tflower.dialects.tf.slicing import (
    Gather,
    GatherNd,
    GatherV2,
    MatrixBandPart,
    Slice,
    StridedSlice,
    XlaDynamicSlice,
)
from tflower.dialects.tf.sorting import TopKV2
from tflower.dialects.tf.special import Digamma, Erfinv, Lgamma, Ndtri
from tflower.dialects.tf.state import (
    AssignAddVariableOp,
    AssignSubVariableOp,
    AssignVariableOp,
    ReadVariableOp,
    ResourceGather,
    ResourceGatherNd,
    VarHandleOp,
    VariableShape,
    VarIsInitializedOp,
)
from tflower.dialects.tf.trigonometry import Acos, Acosh, Asin, Asinh, Atan, Atanh, Cosh, Sinh, Tan
from tflower.dialects.tf.warping import ImageProjectiveTransformV2, ImageProjectiveTransformV3
