"""Fake quantization as LiteRT's QUANTIZE and DEQUANTIZE, whose type holds the trained range."""

import numpy as np

from tflower.dialects import tf, tfl
from tflower.dialects.tf.quantization import FAKE_QUANTS, Levels, levels_of
from tflower.ir import Location, Module, Operation, TensorType, Value
from tflower.ir.graph import insert_before
from tflower.ir.types import F32, I8, I16, Quantization, QuantizedType, bits_of, quantized_type
from tflower.rewrite import register_pass, warn

# Notes on an op. They stand among its fused locations, which every rewrite hands on.
HAS_TRAINED_WEIGHTS = "trained weights"
ROUNDS_IN_FLOAT = "rounding in float"

NO_STEP = 2.0**-100
"""For a channel that holds only 0."""
_MOST_LEVELS = 2**16


@register_pass("tfl-mark-trained-ranges")
def mark_trained_ranges(module: Module) -> None:
    """Turn the fake quantization of activations into `tfl.quantize` and `tfl.dequantize`."""
    weights: dict[Value, bool] = {}  # All that will fold, and whether training rounded it.
    for op in module.body.walk():
        is_fake = op.definition in FAKE_QUANTS
        is_trained = any(weights.get(x) for x in op.operands)
        if not op.operands:
            weights |= {y: False for y in op.results if y.constant is not None}
        elif not op.regions and all(x in weights for x in op.operands):
            weights |= dict.fromkeys(op.results, is_fake or is_trained)
        elif is_fake:
            _mark(op)
        elif is_trained:
            add_note(op, HAS_TRAINED_WEIGHTS)


def hint_at_integers(module: Module) -> None:
    """Of a lowered module. What rounded weights has been folded by now."""
    names = {definition.short_name for definition in FAKE_QUANTS}
    for op in module.body.walk():
        if op.operands and op.location.op_type.removeprefix("tf.") in names:
            warn(op, "it is computed in float; --quantize int8 gives integer ops with its range")
            return


def add_note(op: Operation, note: str) -> None:
    op.location = op.location._replace(fused=(*op.location.fused, Location(op.location.name, note)))


def pair(x: Value, element: QuantizedType) -> Value:
    return tfl.dequantize(tfl.quantize(x, qtype=TensorType(element, x.type.shape)))


def _mark(op: Operation) -> None:
    x = op.operands[0]
    levels = levels_of(op) if x.element is F32 else None
    if levels is None:
        add_note(op, ROUNDS_IN_FLOAT)
        return
    if levels.last - levels.first >= _MOST_LEVELS:
        warn(op, "it has more than 16 bits, and gets 16")
        levels = _coarsened(levels)
    y = pair(x, _type_of(levels)) if levels.steps.any() else tf.ZerosLike(x)
    insert_before(op, [y])
    op.result.replace_uses(y)
    op.erase()


def _coarsened(levels: Levels) -> Levels:
    factor = -(-(levels.last - levels.first + 1) // _MOST_LEVELS)
    first, last = levels.first // factor, levels.last // factor
    return levels._replace(steps=levels.steps * factor, first=first, last=last)


def _type_of(levels: Levels) -> QuantizedType:
    """The last level is the greatest integer. The storage range tells where the first one is."""
    storage = I8 if levels.last - levels.first < 1 << bits_of(I8) else I16
    highest = int(np.iinfo(storage.dtype).max)
    shift = highest - levels.last
    scales = tuple(np.maximum(levels.steps, NO_STEP).astype(np.float32).tolist())
    zero_points = tuple(int(zero) + shift for zero in levels.zeros)
    blocks = () if levels.axis is None else ((levels.axis, 1),)
    used = None if levels.first + shift < -highest else (levels.first + shift, highest)
    return quantized_type(Quantization(storage, F32, scales, zero_points, blocks, (), used))
