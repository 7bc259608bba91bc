"""Matrix products."""

import math
from typing import Any

import numpy as np

from tflower.dialects.tfl.activation import FUSED, activation_limit, then_activation
from tflower.dialects.tfl.convolution import (
    BIAS_TYPE,
    add_bias,
    chooses_bias_type,
    has_channel_scales,
    has_plain_weights,
    hybrid_limit,
    require_plain_weights,
    weighted_element,
    weights_rejection,
)
from tflower.dialects.tfl.dialect import (
    XNNPACK_RANK,
    BuiltinOp,
    first_problem,
    omitted_if,
    stored_as,
)
from tflower.dialects.tfl.runtime import needs_release
from tflower.dialects.tfl.schemes import (
    ACCUMULATED,
    MOST_PRODUCTS,
    Scheme,
    Weights,
    gains_at_most,
    scale_of,
    width_of,
)
from tflower.ir import UNKNOWN, Array, Inferred, InvalidOp, Operation, Semantics, Value, is_static
from tflower.ir.graph import shape_of_type
from tflower.ir.sizes import differ, product, show_shape
from tflower.ir.types import F32, I8, I32
from tflower.kernels import matmul as k
from tflower.kernels.checks import REALS, of_rank, one_of_choices, only_for, require

_SHUFFLED = "SHUFFLED4x16INT8"
_ASYMMETRIC = {"asymmetric_quantize_inputs": omitted_if(False)}
_BATCH_MATMUL_RANK = 5
_MULTIPLIED = gains_at_most(127, 2**-8, math.prod)
"""As `ACCUMULATED`, for a second factor that has 16 bits too."""
_RAW_SUMS_SINCE = "2.13"
_ONLY_RAW_SUMS = "gives only i32 from i8 that is not quantized"


def _infer_fully_connected(
    x: Value, weights: Value, bias: Value, keep_num_dims: bool, **_: Any
) -> Inferred:
    """Without `keep_num_dims`, the input is first reshaped to rows as long as the weights'."""
    element = weighted_element(x, weights, bias)
    outputs, inputs = of_rank(weights, 2, "weights")
    if x.shape is None:
        return element, None if keep_num_dims else (UNKNOWN, outputs)
    rows = UNKNOWN if inputs == 0 else product(x.shape) // inputs
    if differ(rows * inputs, product(x.shape)):
        raise InvalidOp(f"cannot cut {show_shape(x.shape)} into rows of {inputs}")
    if not keep_num_dims:
        return element, (rows, outputs)
    fits = x.shape and not differ(x.shape[-1], inputs)
    return element, (*x.shape[:-1], outputs) if fits else None


def _verify_fully_connected(op: Operation) -> None:
    one_of_choices(op.attrs["weights_format"], ("DEFAULT", _SHUFFLED), "weights_format")
    x, weights = op.operands[0].shape, op.operands[1].shape
    written = op.result.written_type
    result = shape_of_type(written)
    if not (is_static(x) and is_static(weights) and is_static(result)):
        return
    (outputs, inputs), count = weights, math.prod(result)
    if count % outputs if outputs else count:
        raise InvalidOp(f"its result {written} cannot be cut into rows of {outputs}")
    if inputs and outputs and math.prod(x) // inputs != count // outputs:
        raise InvalidOp(
            f"its input {show_shape(x)} has {math.prod(x) // inputs} rows of {inputs}, "
            f"but its result {written} has {count // outputs} rows of {outputs}"
        )


def _fully_connected(
    x: Array, weights: Array, bias: Array | None, keep_num_dims: bool, weights_format: str, **_: Any
) -> Any:
    require_plain_weights(x, weights)
    require(weights_format != _SHUFFLED, "has no reference for shuffled weights")
    require(x.ndim or not keep_num_dims, "its input must not be a scalar")
    rows = x if keep_num_dims else x.reshape(-1, weights.shape[1])
    return add_bias(k.dot_rows(rows, weights), bias)


def _has_workspace(op: Operation) -> bool:
    """For shuffled weights, the kernel shuffles its input into a second result."""
    return op.attrs["weights_format"] == _SHUFFLED and len(op.results) == 2


def _fully_connected_rejection(op: Operation) -> str | None:
    x, weights, _ = op.operands
    if op.attrs["weights_format"] == _SHUFFLED and not _has_workspace(op):
        return "needs a second result for shuffled weights"
    if op.attrs["keep_num_dims"] and x.shape is not None:
        inputs = of_rank(weights, 2, "weights")[1]
        if not x.shape or differ(x.shape[-1], inputs):
            return f"cannot keep the axes of {show_shape(x.shape)} for rows of {inputs}"
    # Only the kernels for floats with integer weights, and for ui8, pass over it.
    is_checked = weights.element.is_float or not (x.element.is_float or stored_as(x) == "ui8")
    return activation_limit(op) if is_checked else None


def _fully_connected_limit(op: Operation) -> str | None:
    if op.attrs["weights_format"] == _SHUFFLED:
        return "takes shuffled weights only if they are quantized"
    return "needs weights that are not empty" if 0 in (op.operands[1].shape or ()) else None


def _wide_rows_limit(op: Operation) -> str | None:
    is_at_risk = stored_as(op.result) == "i16" and op.result.rank != 2
    return needs_release("2.20", "to keep axes in 16 bits") if is_at_risk else None


def _fully_connected_version(op: Operation) -> int:
    x, weights, _ = op.operands
    pair = stored_as(x), stored_as(weights)
    is_hybrid = pair == ("f32", "i8")
    is_sparse = weights.op is not None and "s_param" in weights.op.attrs
    needs = {
        14: pair[1] == "i2",
        13: pair == ("i16", "i4"),
        12: is_hybrid and has_channel_scales(weights),
        11: chooses_bias_type(op),
        10: pair[1] == "i4",
        # An older XNNPACK takes sparse weights for dense ones, unless the version is exactly 8.
        9: is_hybrid and op.attrs["asymmetric_quantize_inputs"] and not is_sparse,
        8: is_sparse,
        5: op.attrs["keep_num_dims"],
        3: is_hybrid,
        2: op.attrs["weights_format"] == _SHUFFLED,
    }
    return max((version for version, is_needed in needs.items() if is_needed), default=1)


def _infer_batch_matmul(x: Value, y: Value, **attrs: Any) -> Inferred:
    element = weighted_element(x, y)
    for operand in (x, y):
        require(operand.rank is None or operand.rank >= 2, "its inputs must have rank 2 or more")
    return k.infer_batch_matmul(x, Value(element, y.shape), **attrs)


def _batch_matmul(x: Array, y: Array, **attrs: Any) -> Any:
    require_plain_weights(x, y)
    if x.dtype == np.int8:
        x, y = x.astype(np.int32), y.astype(np.int32)
    return k.batch_matmul(x, y, **attrs)


def _gives_raw_sums(op: Operation) -> bool:
    return [value.element for value in op.operands + op.results] == [I8, I8, I32]


def _batch_matmul_limit(op: Operation) -> str | None:
    if op.operands[0].element is not I8:
        return hybrid_limit(op)
    if not _gives_raw_sums(op):
        return _ONLY_RAW_SUMS
    return needs_release(_RAW_SUMS_SINCE, "to give i32")


def _products_limit(op: Operation) -> str | None:
    """Where the length of a sum is not known, the range of the result tells."""
    x, y = op.operands
    count = x.shape[-2 if op.attrs["adj_x"] else -1] if x.shape else UNKNOWN
    is_far_within = 255 * scale_of(op.result) < 2**30 * scale_of(x) * scale_of(y)
    is_safe = width_of(x) == 16 or (
        count <= MOST_PRODUCTS if isinstance(count, int) else is_far_within
    )
    return None if is_safe else f"could overflow in a sum of more than {MOST_PRODUCTS} products"


def _batch_matmul_rejection(op: Operation) -> str | None:
    x, y = op.operands
    if stored_as(op.result) != stored_as(x) and (stored_as(x), op.result.element) != ("i8", I32):
        return f"does not make {op.result.element} from {x.element}"
    if op.result.element is I8:
        return _ONLY_RAW_SUMS
    if y.element.is_float and not x.element.is_float:
        return f"does not take {x.element} with {y.element}"
    highest = XNNPACK_RANK if x.element.is_float else _BATCH_MATMUL_RANK
    fits = max(x.rank or 0, y.rank or 0) <= highest
    return None if fits else f"does not take a rank above {highest}"


def _batch_matmul_version(op: Operation) -> int:
    x, y = op.operands
    is_hybrid = x.element is F32 and stored_as(y) == "i8"
    return 4 if is_hybrid and op.attrs["asymmetric_quantize_inputs"] else 1


_FULLY_CONNECTED = Semantics(
    _infer_fully_connected,
    _fully_connected,
    verify=_verify_fully_connected,
    loose_shape=True,
    is_foldable=has_plain_weights,
)
fully_connected = BuiltinOp(
    "fully_connected",
    "x weights bias?",
    then_activation(only_for(REALS, _FULLY_CONNECTED)),
    "f32",
    also="f16 qui8 qi8:4 qi16:7",
    attributes={
        "keep_num_dims": False,
        "weights_format": "DEFAULT",
        **FUSED,
        **_ASYMMETRIC,
        **BIAS_TYPE,
    },
    options="FullyConnected",
    max_rank=XNNPACK_RANK,
    version=_fully_connected_version,
    limit=first_problem(hybrid_limit, _fully_connected_limit),
    rejects=first_problem(_fully_connected_rejection, weights_rejection(0)),
    given_results=_has_workspace,
    quantized=Scheme(
        weights=Weights(axis=0, by_channel_since="2.10"), finest=ACCUMULATED, limit=_wide_rows_limit
    ),
)
batch_matmul = BuiltinOp(
    "batch_matmul",
    "x y",
    only_for(
        REALS + "c", Semantics(_infer_batch_matmul, _batch_matmul, is_foldable=has_plain_weights)
    ),
    "f32 i8:2",
    also="f16 qi8:2 qi16:3",
    attributes={"adj_x": False, "adj_y": False, **_ASYMMETRIC},
    options="BatchMatMul",
    max_rank=_BATCH_MATMUL_RANK,
    version=_batch_matmul_version,
    limit=_batch_matmul_limit,
    rejects=_batch_matmul_rejection,
    given_results=_gives_raw_sums,
    quantized=Scheme(finest=_MULTIPLIED, centres_weights=True, limit=_products_limit),
)
