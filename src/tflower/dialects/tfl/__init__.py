"""The `tfl` dialect: LiteRT's builtin ops. A name that Python has too ends in `_`."""

from tflower.dialects.tfl import stablehlo
from tflower.dialects.tfl.activation import (
    FUSIBLE,
    elu,
    gelu,
    hard_swish,
    leaky_relu,
    log_softmax,
    logistic,
    prelu,
    relu,
    relu6,
    relu_0_to_1,
    relu_n1_to_1,
    softmax,
    tanh,
)
from tflower.dialects.tfl.control_flow import SUBGRAPH_FIELDS, if_, while_, yield_
from tflower.dialects.tfl.convolution import (
    conv_2d,
    conv_3d,
    conv_3d_transpose,
    depthwise_conv_2d,
    transpose_conv,
    window_of,
)
from tflower.dialects.tfl.creation import fill, one_hot, pseudo_const, range_, zeros_like
from tflower.dialects.tfl.custom import call, custom, custom_tf, delegate
from tflower.dialects.tfl.detection import non_max_suppression_v4, non_max_suppression_v5
from tflower.dialects.tfl.diagonal import matrix_diag, matrix_set_diag
from tflower.dialects.tfl.dialect import DIALECT, BuiltinOp, no_value
from tflower.dialects.tfl.elementwise import (
    abs_,
    add,
    add_n,
    atan2,
    bitcast,
    bitwise_xor,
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
    right_shift,
    round_,
    rsqrt,
    select,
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
from tflower.dialects.tfl.lookup import (
    concat_embeddings,
    embedding_lookup,
    embedding_lookup_sparse,
    hashtable_lookup,
    lsh_projection,
    skip_gram,
)
from tflower.dialects.tfl.matmul import batch_matmul, fully_connected
from tflower.dialects.tfl.normalization import l2_normalization, local_response_normalization
from tflower.dialects.tfl.padding import mirror_pad, pad, padv2
from tflower.dialects.tfl.pooling import average_pool_2d, l2_pool_2d, max_pool_2d
from tflower.dialects.tfl.quantization import (
    densify,
    dequantize,
    fake_quant,
    pseudo_blockwise_qconst,
    pseudo_qconst,
    pseudo_sparse_const,
    pseudo_sparse_qconst,
    quantize,
)
from tflower.dialects.tfl.random import multinomial, random_standard_normal, random_uniform
from tflower.dialects.tfl.recurrent import (
    basic_lstm,
    bidirectional_sequence_lstm,
    bidirectional_sequence_rnn,
    lstm,
    rnn,
    svdf,
    unidirectional_sequence_lstm,
    unidirectional_sequence_rnn,
)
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
from tflower.dialects.tfl.scatter import dynamic_update_slice, scatter_nd, sparse_to_dense
from tflower.dialects.tfl.search import (
    bucketize,
    unique,
    where,
)
from tflower.dialects.tfl.segments import (
    segment_sum,
    unsorted_segment_max,
    unsorted_segment_min,
    unsorted_segment_prod,
    unsorted_segment_sum,
)
from tflower.dialects.tfl.shape import (
    broadcast_args,
    broadcast_to,
    expand_dims,
    rank,
    reshape,
    reverse_sequence,
    reverse_v2,
    shape,
    squeeze,
    tile,
    transpose,
)
from tflower.dialects.tfl.signal import complex_abs, dilate, imag, real, reduce_window, rfft2d
from tflower.dialects.tfl.slicing import gather, gather_nd, slice_, strided_slice
from tflower.dialects.tfl.sorting import topk_v2
from tflower.dialects.tfl.state import (
    assign_variable,
    call_once,
    hashtable,
    hashtable_find,
    hashtable_import,
    hashtable_size,
    read_variable,
    var_handle,
    variable,
)
