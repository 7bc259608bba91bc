"""Quantized and sparse constants, and the ops that convert to and from them.

None of these ops has a kernel, so none is folded: the weights would grow to their float size.
"""

from typing import Any

import numpy as np

from tflower.dialects.tfl.dialect import DIALECT, BuiltinOp, type_name
from tflower.interpreter import Interpreter
from tflower.ir import Array, Dense, Inferred, InvalidOp, Operation, Semantics, TensorType, Value
from tflower.ir.graph import shape_of_type
from tflower.ir.types import F32, QuantizedType
from tflower.kernels.checks import equal_shape, require
from tflower.kernels.elementwise import infer_like_input

_QUANTIZE_VERSIONS = {"qi8": 1, "qui8": 1, "qi32": 1, "qi16": 2, "qi4": 4, "qui4": 5}


def is_per_axis(value: Value) -> bool:
    return isinstance(value.element, QuantizedType) and bool(value.element.quantization.blocks)


def _infer_quantized_constant(qtype: TensorType, **_: Any) -> Inferred:
    if not qtype.element.is_opaque:  # Spelling a quantized type is slow.
        raise InvalidOp(f"its qtype must be quantized, not {qtype}")
    return qtype.element, shape_of_type(qtype)


def _verify_has_qtype(op: Operation) -> None:
    qtype = op.attrs["qtype"]
    if type_name(qtype.element) != type_name(op.result.element):
        raise InvalidOp(f"its qtype is {qtype}, but its result {op.result.type}")


def _verify_one_result(op: Operation) -> None:
    require(len(op.results) == 1, f"has {len(op.results)} results, but should have 1")


def _infer_quantize(x: Value, qtype: TensorType) -> Inferred:
    element, shape = _infer_quantized_constant(qtype)
    return element, equal_shape([x.shape, shape])


def _quantize_version(op: Operation) -> int:
    by_type = _QUANTIZE_VERSIONS.get(type_name(op.result.element), 1)
    return max(by_type, 3 if is_per_axis(op.result) else 1)


def _quantize_rejects(op: Operation) -> str | None:
    is_given = type_name(op.result.element) in _QUANTIZE_VERSIONS
    return None if is_given else f"does not give {op.result.element}"


def _verify_fake_quant(op: Operation) -> None:
    bits = op.attrs["num_bits"]
    require(2 <= bits <= 16, f"its num_bits is {bits}, but must be from 2 to 16")
    require(not op.attrs["narrow_range"], "its narrow_range must be false")


def fake_quant_levels(op: Operation) -> tuple[Any, Any, int]:
    """The step, the level of 0, and the last level. The range is shifted so that 0 has one."""
    low, high = np.float32(op.attrs["min"]), np.float32(op.attrs["max"])
    require(low < high, "its min must be below its max")
    steps = 2 ** op.attrs["num_bits"] - 1
    scale = (high - low) / steps
    return scale, np.clip(np.floor(-low / scale + 0.5), 0, steps), steps


def _run_fake_quant(_: Interpreter, op: Operation, x: Array) -> list[Array]:
    scale, zero, steps = fake_quant_levels(op)
    start = -zero * scale
    return [np.floor(np.clip((x - start) / scale, 0, steps) + 0.5) * scale + start]


_QUANTIZED_CONSTANT = Semantics(_infer_quantized_constant, verify=_verify_has_qtype)

# `value` holds the stored integers.
pseudo_qconst = DIALECT.declare(
    "pseudo_qconst",
    "",
    _QUANTIZED_CONSTANT._replace(is_constant=True),
    qtype=TensorType,
    value=Dense,
)
# Weights that have a scale for every few elements. The scales are as good as weights themselves,
# so they are constants in `blocks`, and the type says only `!quant.any`.
pseudo_blockwise_qconst = DIALECT.declare(
    "pseudo_blockwise_qconst", "", _QUANTIZED_CONSTANT, qtype=TensorType, value=Dense, blocks=object
)
pseudo_sparse_const = DIALECT.declare(
    "pseudo_sparse_const",
    "",
    Semantics(None, verify=_verify_one_result),
    s_param=object,
    compressed_data=Dense,
)
pseudo_sparse_qconst = DIALECT.declare(
    "pseudo_sparse_qconst",
    "",
    _QUANTIZED_CONSTANT,
    qtype=TensorType,
    s_param=object,
    compressed_data=Dense,
)

quantize = BuiltinOp(
    "quantize",
    "x",
    Semantics(_infer_quantize, verify=_verify_has_qtype),
    "",
    also="f32 f16 qi8 qui8 qi16 qi32 qi4:4 qui4:5",
    attributes={"qtype": TensorType},
    version=_quantize_version,
    rejects=_quantize_rejects,
)
dequantize = BuiltinOp(
    "dequantize",
    "x",
    Semantics(lambda x: (F32, x.shape)),
    "",
    also="qui8 qi8:2 qi16:3 f16:3 qi4:6 qi2:7 qui4:8 f8E4M3FN:9 f8E5M2:9",
    version=lambda op: 5 if is_per_axis(op.operands[0]) else 1,
)
fake_quant = BuiltinOp(
    "fake_quant",
    "x",
    Semantics(infer_like_input, interpret=_run_fake_quant, verify=_verify_fake_quant),
    "",
    also="f32",
    attributes={"min": float, "max": float, "num_bits": int, "narrow_range": False},
    options="FakeQuant",
)
densify = BuiltinOp(
    "densify",
    "x",
    Semantics(lambda x: (x.element, x.shape)),
    "",
    also="f32 f16 i8 qi8",
    like_result="x",
)
