"""The `tfl` dialect: LiteRT's builtin ops. A name that Python has too ends in `_`."""

from tflower.dialects.tfl import (
    custom,
    lookup,
    quantization,
    random,
    recurrent,
    scatter,
    search,
    signal,
    stablehlo,
    state,
)
from tflower.dialects.tfl.activation import (
    FUSIBLE,
    elu,
    gelu,
    hard_swish,
    leaky_relu,
    log_softmax,
    logistic,
    relu,
    relu6,
    relu_n1_to_1,
    softmax,
    tanh,
)
from tflower.dialects.tfl.control_flow import SUBGRAPH_FIELDS, if_, while_, yield_
from tflower.dialects.tfl.convolution import conv_2d, depthwise_conv_2d, transpose_conv, window_of
from tflower.dialects.tfl.creation import fill, one_hot, pseudo_const, range_
from tflower.dialects.tfl.dialect import DIALECT, BuiltinOp, no_value
from tflower.dialects.tfl.elementwise import (
    abs_,
    add,
    cast,
    ceil,
    cos,
    div,
    equal,
    exp,
    floor,
    floor_div,
    floor_mod,
    greater,
    greater_equal,
    less,
    less_equal,
    log,
    logical_and,
    logical_not,
    logical_or,
    maximum,
    minimum,
    mul,
    neg,
    not_equal,
    pow_,
    round_,
    rsqrt,
    select_v2,
    sign,
    sin,
    sqrt,
    square,
    squared_difference,
    sub,
)
from tflower.dialects.tfl.image import (
    batch_to_space_nd,
    depth_to_space,
    resize_bilinear,
    resize_nearest_neighbor,
    space_to_batch_nd,
    space_to_depth,
)
from tflower.dialects.tfl.joining import concatenation, pack, split, split_v, unpack
from tflower.dialects.tfl.matmul import batch_matmul, fully_connected
from tflower.dialects.tfl.normalization import local_response_normalization
from tflower.dialects.tfl.padding import mirror_pad, pad, padv2
from tflower.dialects.tfl.pooling import average_pool_2d, max_pool_2d
from tflower.dialects.tfl.reduction import (
    arg_max,
    arg_min,
    cumsum,
    mean,
    reduce_all,
    reduce_any,
    reduce_max,
    reduce_min,
    reduce_prod,
    sum_,
)
from tflower.dialects.tfl.shape import (
    broadcast_args,
    broadcast_to,
    expand_dims,
    reshape,
    reverse_v2,
    shape,
    squeeze,
    tile,
    transpose,
)
from tflower.dialects.tfl.slicing import gather, gather_nd, slice_, strided_slice
