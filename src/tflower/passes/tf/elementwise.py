"""Simplifying elementwise ops. Every rule here keeps each result bit for bit, but for -0."""

import math

import numpy as np

from tflower.dialects import tf
from tflower.ir import Const, Dense, ElementType, Operation, Val, Value, dense, is_static, one_of
from tflower.ir.types import STRING, bits_of
from tflower.passes.constants import keeps_shape
from tflower.rewrite import Replacement, RuleSet

canonical = RuleSet(tf.DIALECT)
rules = RuleSet(tf.DIALECT)
spelling = RuleSet(tf.DIALECT)
"""Canonical too, but kept apart: `tfl-prepare-tf` writes batch norm with `tf.Add`."""

_IDENTITIES = {tf.AddV2: 0, tf.Sub: 0, tf.Mul: 1, tf.Div: 1, tf.RealDiv: 1}


def is_splat_of(constant: Dense, number: float) -> bool:
    value = constant.splat()
    if value is None or isinstance(value, bytes) or np.iscomplexobj(value):
        return False
    return bool(value == number) and math.copysign(1, value) == math.copysign(1, number)


@spelling(tf.Add)
def use_add_v2(x: Value, y: Value) -> Replacement:
    return None if x.element is STRING else x + y


@canonical(one_of(*_IDENTITIES)(Val.x, Const.k))
def drop_identity_operand(op: Operation, x: Value, k: Dense) -> Replacement:
    """The types alone must show that no broadcast is lost, nor an error of one."""
    is_real = x.element.is_float or x.element.is_integer
    if not (is_real and is_splat_of(k, _IDENTITIES[op.definition])):
        return None
    written = x.written_type
    is_fixed = written.shape is not None and None not in written.shape
    fits = not k.shape or (is_fixed and keeps_shape(x, k))
    return x if fits and written == op.result.written_type else None


@rules(tf.Div)
def use_real_div(x: Value, y: Value) -> Replacement:
    return x / y if x.element.is_float else None


@rules(one_of(tf.AddV2, tf.Sub)(Val.x, Const.k))
def drop_zero_term(x: Value, k: Dense) -> Replacement:
    return x if is_splat_of(k, 0) and keeps_shape(x, k) else None


@rules(one_of(tf.Mul, tf.Div, tf.RealDiv, tf.Pow)(Val.x, Const.k))
def drop_unit_factor(x: Value, k: Dense) -> Replacement:
    return x if is_splat_of(k, 1) and keeps_shape(x, k) else None


@rules(tf.Pow(Val.x, Const.k))
def use_square(x: Value, k: Dense) -> Replacement:
    return tf.Square(x) if is_splat_of(k, 2) and keeps_shape(x, k) else None


@rules(one_of(tf.LogicalAnd, tf.LogicalOr)(Val.x, Const.k))
def decide_with_constant(op: Operation, x: Value, k: Dense) -> Replacement:
    truth = k.splat()
    if truth is None:
        return None
    is_neutral = truth == (op.definition is tf.LogicalAnd)
    if keeps_shape(x, k):
        return x if is_neutral else tf.Fill(tf.Shape(x), dense(truth))
    if not is_static(op.result.shape):
        return None
    return tf.BroadcastTo(x if is_neutral else k, op.result.shape)


@canonical(tf.SelectV2(Const.k, Val.x, Val.y))
def select_with_constant(op: Operation, k: Dense, x: Value, y: Value) -> Replacement:
    condition = k.splat()
    if condition is None:
        return None
    chosen = x if condition else y
    return chosen if chosen.has_shape_of(op.result) else None


@canonical(tf.Cast)
def drop_cast_to_same_type(x: Value, DstT: ElementType) -> Replacement:
    return x if x.element is DstT else None


@rules(tf.Cast(tf.Cast(Val.source).named("first")))
def drop_round_trip(source: Value, first: Operation, DstT: ElementType) -> Replacement:
    between = first.result.element
    if source.element is not DstT or not (DstT.is_number and between.is_number):
        return None
    if DstT.is_integer and between.is_integer:
        return source if bits_of(between) >= bits_of(DstT) else None
    # numpy takes it for safe to hold i64 in f64, and i8 in a float of 8 bits.
    is_exact = np.can_cast(DstT.dtype, between.dtype) and bits_of(DstT) < 64
    return source if is_exact and bits_of(between) > 8 else None


@rules(tf.Bitcast)
def merge_bitcasts(op: Operation, x: Value, type: ElementType) -> Replacement:
    if x.element is type:
        return x
    first = x.defined_by(tf.Bitcast)
    source = first.operands[0] if first else x
    if not first or not source.element.is_number or not type.is_number:
        return None
    # Through a third width, the axes for the parts would be cut differently.
    widths = {element.dtype.itemsize for element in (source.element, x.element, type)}
    return op.rebuild(source) if len(widths) < 3 else None


@rules(tf.SelectV2, tf.LogicalAnd, tf.AddV2, tf.Sub, tf.Mul, tf.RealDiv, tf.Maximum, tf.Minimum)
def broadcast_implicitly(op: Operation) -> Replacement:
    """An operand need not be expanded to a shape that the other operands give the result."""
    if op.result.shape is None or len(op.result.shape) > _SAFE_BROADCAST_RANK:
        return None
    for index, operand in enumerate(op.operands):
        compact = _before_broadcast(operand)
        if compact is not None:
            rebuilt = op.rebuild(*op.operands[:index], compact, *op.operands[index + 1 :])
            if rebuilt.shape == op.result.shape:
                return rebuilt
    return None


_SAFE_BROADCAST_RANK = 4


def _before_broadcast(value: Value) -> Value | Dense | None:
    if value.constant is not None:
        splat = value.constant.splat() if value.constant.size > 1 else None
        return None if splat is None else dense(splat, value.element)
    if expansion := value.defined_by(tf.BroadcastTo):
        return expansion.operands[0]
    fill = value.defined_by(tf.Fill)
    return fill.operands[1] if fill else None
