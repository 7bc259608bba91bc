"""The `stablehlo` dialect: the ops that XLA and other compilers take, under upstream's names."""

from tflower.dialects.stablehlo import chlo
from tflower.dialects.stablehlo.bitwise import (
    bitcast_convert,
    count_leading_zeros,
    popcnt,
    reduce_precision,
    shift_left,
    shift_right_arithmetic,
    shift_right_logical,
)
from tflower.dialects.stablehlo.control_flow import (
    case,
    composite,
    if_,
    optimization_barrier,
    return_,
    while_,
)
from tflower.dialects.stablehlo.convolution import convolution
from tflower.dialects.stablehlo.creation import constant, dynamic_iota, iota
from tflower.dialects.stablehlo.dialect import DIALECT
from tflower.dialects.stablehlo.dimensions import (
    ConvDimensions,
    DotDimensions,
    GatherDimensions,
    ScatterDimensions,
)
from tflower.dialects.stablehlo.elementwise import (
    abs_,
    add,
    and_,
    atan2,
    cbrt,
    ceil,
    clamp,
    compare,
    complex_,
    convert,
    cosine,
    divide,
    exponential,
    exponential_minus_one,
    floor,
    imag,
    is_finite,
    log,
    log_plus_one,
    logistic,
    maximum,
    minimum,
    multiply,
    negate,
    not_,
    or_,
    power,
    real,
    remainder,
    round_nearest_afz,
    round_nearest_even,
    rsqrt,
    select,
    sign,
    sine,
    sqrt,
    subtract,
    tan,
    tanh,
    xor,
)
from tflower.dialects.stablehlo.joining import concatenate
from tflower.dialects.stablehlo.matmul import dot, dot_general
from tflower.dialects.stablehlo.normalization import batch_norm_inference, batch_norm_training
from tflower.dialects.stablehlo.padding import dynamic_pad, pad
from tflower.dialects.stablehlo.reduction import reduce, reduce_window
from tflower.dialects.stablehlo.shape import (
    broadcast,
    broadcast_in_dim,
    dynamic_broadcast_in_dim,
    dynamic_reshape,
    get_dimension_size,
    reshape,
    reverse,
    transpose,
)
from tflower.dialects.stablehlo.signal import fft
from tflower.dialects.stablehlo.slicing import (
    dynamic_gather,
    dynamic_slice,
    gather,
    real_dynamic_slice,
    slice_,
)
from tflower.dialects.stablehlo.sorting import sort
from tflower.dialects.stablehlo.updating import dynamic_update_slice, scatter, select_and_scatter
