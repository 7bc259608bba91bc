"""Why tflite-micro would not run an op, or would not give its values."""

import math

from tflower.dialects import tfl
from tflower.dialects.tfl import quantization
from tflower.dialects.tfl.dialect import stored_as, type_name
from tflower.errors import quote
from tflower.ir import OpDef, Operation, Value, is_static
from tflower.ir.types import ABSENT, I32
from tflower.passes.micro.kernels import KERNELS, Kernel
from tflower.passes.micro.limits import USE_INT8
from tflower.passes.tfl.rebuilding import fixed_sizes
from tflower.rewrite import Target

NAME = "LiteRT for Microcontrollers"
UNREADABLE: dict[OpDef, str] = {
    quantization.pseudo_sparse_const: "sparse weights",
    quantization.pseudo_sparse_qconst: "sparse weights",
    quantization.pseudo_blockwise_qconst: "weights with scales by blocks",
}
_ACTIVATIONS = ("NONE", *tfl.FUSIBLE)
_WAYS_OUT = {
    "i64": "use int32 in the model, as in tf.argmax(x, output_type=tf.int32)",
    "f64": "use float32 in the model",
    "f16": "use float32 in the model, and --quantize int8 to make it small",
    "qui8": USE_INT8,
}
_FROM_SOURCE = "convert the model that this file was made from, which gives a loop"
_INSTEAD: dict[OpDef, str] = {
    **dict.fromkeys(
        (tfl.lstm, tfl.basic_lstm, tfl.rnn, tfl.unidirectional_sequence_rnn), _FROM_SOURCE
    ),
    **dict.fromkeys(
        (tfl.bidirectional_sequence_lstm, tfl.bidirectional_sequence_rnn), _FROM_SOURCE
    ),
    **dict.fromkeys(
        (tfl.non_max_suppression_v4, tfl.non_max_suppression_v5),
        "end the model at its boxes and scores",
    ),
    tfl.rfft2d: "start the model at the spectrogram, which micro's signal library can make",
}


def has_fixed_shapes(op: Operation) -> bool:
    return all(map(_is_fixed, op.operands + op.results))


def is_huge(op: Operation) -> bool:
    """Whether a tensor is too large for the offsets in micro's arena, which are i32."""
    tensors = [x for x in op.operands + op.results if is_static(x.shape)]
    return any(math.prod(fixed_sizes(x)) * x.element.dtype.itemsize >= 2**31 for x in tensors)


def objection(op: Operation) -> str | None:
    definition = op.definition
    if definition in UNREADABLE:
        return f"micro does not read {UNREADABLE[definition]}"
    if not isinstance(definition, tfl.BuiltinOp):
        return None
    if definition not in _INSTEAD and (problem := _unplannable(op)):
        return f"micro {problem}, which this {definition.code} needs"
    if definition is tfl.custom:
        code = op.attrs["custom_code"]
        is_flex = code.startswith("Flex")
        return f"micro has none of TensorFlow's kernels, such as {quote(code)}" if is_flex else None
    if definition not in KERNELS:
        return _with_advice(f"micro has no {definition.code}", _INSTEAD.get(definition))
    problem = _misfit(op, definition, KERNELS[definition])
    return problem and f"micro's {definition.code} {problem}"


def _with_advice(problem: str, advice: str | None) -> str:
    return f"{problem}; {advice}" if advice else problem


def _is_fixed(value: Value) -> bool:
    return is_static(value.shape) or type_name(value.element) == "resource"


def _unplannable(op: Operation) -> str | None:
    inner = [value for region in op.regions for value in (*region.arguments, *region.yielded)]
    for value in (*op.operands, *op.results, *inner):
        if type_name(value.element) in ("string", "variant"):
            return f"has no {type_name(value.element)} tensors"
        if not _is_fixed(value):
            return "has no sizes that depend on the data"
    if is_huge(op):
        return "has no tensors of 2 GiB"
    is_empty = any(0 in (result.shape or ()) for result in op.results)
    return "has no results without elements" if is_empty else None


def _misfit(op: Operation, definition: tfl.BuiltinOp, kernel: Kernel) -> str | None:
    if not op.operands:
        return None
    data = op.operands[definition.data_index]
    if not takes(definition, data):
        name = type_name(data.element)
        return _with_advice(f"does not take {name}", _WAYS_OUT.get(name))
    if any((value.rank or 0) > kernel.rank for value in op.operands + op.results):
        return f"does not take a rank above {kernel.rank}"
    operands = definition.named_operands(op.operands)
    for name in kernel.constant.split():
        if operands[name].constant is None:
            return f"needs a constant {name}"
    for name in kernel.i32.split():
        if (element := operands[name].element) not in (I32, ABSENT):
            return _with_advice(f"does not take {element} {name}", _WAYS_OUT.get(element.name))
    activation = op.attrs.get("fused_activation_function", "NONE")
    if activation not in _ACTIVATIONS and not definition.stateful_operands:
        return f"would ignore the activation {activation}"
    if problem := kernel.limit and kernel.limit(op):
        is_about_result = problem.startswith("does not give")
        return _with_advice(problem, _WAYS_OUT.get(stored_as(op.result)) if is_about_result else "")
    return None


def takes(definition: OpDef, data: Value) -> bool:
    """Whether there is a kernel for data of this element type."""
    types = KERNELS[definition].types.split() if definition in KERNELS else ()
    return type_name(data.element) in types or stored_as(data) in types


def _follows_another(op: Operation) -> bool:
    """The op that first gave such a tensor is the one to name."""
    return any(
        x.op and (not _is_fixed(x) or type_name(x.element) in _WAYS_OUT) and x.op.operands
        for x in op.operands
    )


MICRO = Target(NAME, objection, _follows_another)
