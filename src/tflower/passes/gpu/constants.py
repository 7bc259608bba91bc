"""Constants and quantized tensors in the forms that the delegate reads."""

import math
from collections.abc import Hashable

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl.convolution import is_grouped
from tflower.dialects.tfl.dialect import type_name
from tflower.dialects.tfl.quantization import is_per_axis
from tflower.ir import Array, Dense, ElementType, Operation, TensorType, Val, Value, dense, one_of
from tflower.ir.dense import derive
from tflower.ir.types import BOOL, F32, I8, I32, I64, Quantization, QuantizedType, quantized_type
from tflower.passes.generic.cse import attribute_key
from tflower.passes.gpu import limits
from tflower.passes.gpu.booleans import as_booleans, ones
from tflower.passes.gpu.slicing import cut
from tflower.passes.gpu.table import KERNELS, misplaced_constant
from tflower.passes.gpu.tensors import (
    RANK,
    Sizes,
    constant_of,
    count,
    is_computed,
    padded,
    resized,
    sizes,
)
from tflower.passes.quantize.unpacking import floats_of
from tflower.passes.tfl.rebuilding import reshape_to, with_operand
from tflower.rewrite import Replacement, RuleSet

unpacking = RuleSet(tfl.DIALECT)
"""For packed weights as a quantizer left them, before other rules take them apart."""
plain = RuleSet(tfl.DIALECT)
rules = RuleSet(tfl.DIALECT)

_BUILTINS = [op for op in tfl.DIALECT.ops.values() if isinstance(op, tfl.BuiltinOp)]
_NEVER_IN_FLOAT = (tfl.quantize, tfl.dequantize, tfl.reshape, tfl.cast, tfl.bitcast)
"""A cast reads the stored integers, whatever their scale."""


def stored(values: Dense, element: ElementType) -> Value:
    if not isinstance(element, QuantizedType):
        return tfl.DIALECT.make_constant(values)
    return tfl.pseudo_qconst(qtype=TensorType(element, values.shape), value=values)


def quantized(x: Value, like: Value) -> Value:
    return tfl.quantize(x, qtype=TensorType(like.element, sizes(x)))


@plain(tfl.reshape, opaque=True)
def reshape_stored_values(op: Operation, x: Value) -> Replacement:
    """Folding leaves quantized constants and f16 weights alone."""
    values = constant_of(x)
    if values is None or is_per_axis(x):
        return None
    reshaped = stored(values.reshape(sizes(op.result)), x.element)
    return reshaped if reshaped.element is x.element else tfl.dequantize(reshaped)


@unpacking(tfl.dequantize(tfl.gather(Val.table, Val.positions).named("lookup")), opaque=True)
def look_up_floats(lookup: Operation, table: Value, positions: Value) -> Replacement:
    return None if is_computed(table) else lookup.rebuild(tfl.dequantize(table), positions)


@unpacking(tfl.embedding_lookup, opaque=True)
def gather_embeddings(op: Operation, lookup: Value, table: Value) -> Replacement:
    """LiteRT's kernel ignores the zero point of a table."""
    form = table.element.quantization if isinstance(table.element, QuantizedType) else None
    is_symmetric = form and type_name(table.element) == "qi8" and not any(form.zero_points)
    if op.result.element is not F32 or not (is_symmetric or table.element is F32):
        return None
    return reshape_to(tfl.gather(_floats_of(table), lookup), sizes(op.result))


@unpacking(tfl.dequantize, opaque=True)
def expand_grouped_weights(op: Operation, x: Value) -> Replacement:
    """A convolution with groups takes only a constant."""
    is_needed = any(each.definition is tfl.conv_2d and is_grouped(each) for each in op.result.users)
    if x.op is None or x.constant is None or not (is_needed and is_computed(op.result)):
        return None
    return tfl.DIALECT.make_constant(floats_of(x.op, is_hybrid=False))


@unpacking(one_of(*limits.CONVOLUTIONS, tfl.fully_connected)(), opaque=True)
def store_hybrid_weights_as_signed(op: Operation, weights: Value) -> Replacement:
    """The first converters wrote them as ui8."""
    values, element = weights.constant, weights.element
    if values is None or not isinstance(element, QuantizedType) or not limits.hybrid_weights(op):
        return None
    form = element.quantization
    if any(form.zero_points):
        return None
    signed = derive("signed", lambda x: x.view(np.int8), [values], I8, values.shape)
    return with_operand(op, 1, stored(signed, quantized_type(Quantization(I8, *form[1:6]))))


@plain(one_of(*KERNELS)(), opaque=True)
def narrow_constant_sizes(op: Operation) -> Replacement:
    for place, x in enumerate(op.operands):
        if x.element is I64 and x.constant is not None and op.result.element is not I64:
            # Only the bounds of a slice can be so large, and they mean the same.
            values = np.clip(x.constant.array(), -(2**31), 2**31 - 1)
            return with_operand(op, place, dense(values, I32))
    return None


@rules(tfl.dequantize, opaque=True)
def scale_channels_apart(x: Value) -> Replacement:
    """The version of DEQUANTIZE that has a scale for each channel is too new."""
    if not (isinstance(x.element, QuantizedType) and x.constant is not None and is_per_axis(x)):
        return None
    form, shape = x.element.quantization, sizes(x)
    (axis, block), *others = form.blocks
    if others or block > 1 or any(form.zero_points) or type_name(x.element) != "qi8":
        return None
    unscaled = quantized_type(form._replace(scales=(1.0,), zero_points=(0,), blocks=(), grid=()))
    image = (1, math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :]))
    levels = tfl.dequantize(stored(x.constant.reshape(image), unscaled))
    return reshape_to(levels * np.array(form.scales, np.float32).reshape(1, 1, -1, 1), shape)


def _floats_of(x: Value) -> Value:
    if not isinstance(x.element, QuantizedType):
        return x
    form = x.element.quantization
    if x.constant is not None and len(sizes(x)) <= 1:  # A bias, for which there is no DEQUANTIZE.
        values = (x.constant.array() - np.array(form.zero_points)) * np.array(form.scales)
        return tfl.DIALECT.make_constant(dense(values.reshape(sizes(x)), F32))
    return tfl.dequantize(x)


def is_upload(op: Operation) -> bool:
    is_join = op.definition is tfl.concatenation and op.result.rank == RANK
    return is_join and not any(map(is_computed, op.operands))


def _part(x: Value, start: int, stop: int, shape: Sizes) -> Value:
    """A stretch of a constant's elements, which is read only when the file is written."""
    whole = constant_of(x)
    assert whole is not None

    def stretch(values: Array) -> Array:
        return values.reshape(-1)[start:stop].reshape(shape)

    part = stored(
        derive(("stretch", start, shape), stretch, [whole], whole.element, shape), x.element
    )
    return part if part.element is x.element else tfl.dequantize(part)


def uploaded(x: Value) -> Value:
    """A constant as a computed tensor: the concatenation of its halves. LiteRT's newer WebGPU
    accelerator would give zeros for the concatenation of a single tensor.
    """
    if x.element is BOOL:
        return as_booleans(uploaded(ones(x)))
    shape, total = padded(sizes(x)), count(x)
    image = (math.prod(shape[:-3]), *shape[-3:])
    if total == 1:
        twice = tfl.concatenation(*[_part(x, 0, 1, image)] * 2, axis=3)
        return reshape_to(cut(twice, 3, 0, 1), sizes(x))
    axis, length = next((axis, size) for axis, size in enumerate(image) if size > 1)
    first = length // 2
    middle = total // length * first
    halves = (
        _part(x, 0, middle, resized(image, axis, first)),
        _part(x, middle, total, resized(image, axis, length - first)),
    )
    return reshape_to(tfl.concatenation(*halves, axis=axis), sizes(x))


def share_uploads(function: Operation) -> None:
    """Each reader got its own, as each turn of a loop does for the table that it looks up."""
    first: dict[Hashable, Operation] = {}
    for op in filter(is_upload, list(function.regions[0])):
        parts = tuple((constant_of(x), x.element) for x in op.operands)
        earlier = first.setdefault((parts, op.result.type, attribute_key(op)), op)
        if earlier is not op:
            op.result.replace_uses(earlier.result)
            op.erase()


def _needs_upload(op: Operation) -> int | None:
    if (place := misplaced_constant(op)) is not None:
        return place
    if op.definition is tfl.batch_matmul:
        return 1 if op.operands[1].rank != 2 and not is_computed(op.operands[1]) else None
    if not op.definition.semantics.elementwise or op.definition is tfl.select_v2:
        return None
    is_alone = not any(map(is_computed, op.operands))
    batched = (
        place
        for place, x in enumerate(op.operands)
        if is_alone or (not is_computed(x) and x.rank == RANK and sizes(x)[0] > 1)
    )
    return next(batched, None)


@rules(one_of(*(op for op in KERNELS if op is not tfl.dequantize))(), opaque=True)
def upload_constant(op: Operation) -> Replacement:
    place = _needs_upload(op)
    if place is None or op.operands[place].element not in (F32, BOOL):
        return None
    return with_operand(op, place, uploaded(op.operands[place]))


@rules(one_of(*(op for op in _BUILTINS if op not in _NEVER_IN_FLOAT))(), opaque=True)
def compute_in_float(op: Operation) -> Replacement:
    """The delegate does that with every quantized op, so this costs it nothing."""
    values = op.operands + op.results
    elements = {type_name(x.element) for x in values if isinstance(x.element, QuantizedType)}
    if not elements or not elements <= {"qi8", "qui8", "qi32"} or op.regions:
        return None
    if op.definition.stateful_operands or op.definition.is_stateful or limits.hybrid_weights(op):
        return None
    results = [Value(F32 if x.element.is_opaque else x.element, x.shape) for x in op.results]
    attrs = op.attrs | ({"quantized_bias_type": F32} if "quantized_bias_type" in op.attrs else {})
    op.definition.build([_floats_of(x) for x in op.operands], attrs, results=results)
    pairs = zip(results, op.results, strict=True)
    return [quantized(new, old) if old.element.is_opaque else new for new, old in pairs]
