"""Bringing the ranges of training to the one form that integer kernels take.

That is a QUANTIZE and its DEQUANTIZE with one scale, in 8 bits or symmetric in 16. Where the type
holds more than the range, a clamp comes first.
"""

import math
from typing import NamedTuple

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl.quantization import fake_quant, fake_quant_levels
from tflower.dialects.tfl.schemes import Range
from tflower.errors import quote_all
from tflower.ir import Array, Dense, Module, Operation, Value, dense
from tflower.ir.dense import derive
from tflower.ir.graph import insert_before
from tflower.ir.types import F32, I8, I16, QuantizedType
from tflower.passes.quantize.bounds import Bounds
from tflower.passes.quantize.layers import ON_GRID, Grid, Layer, layer_of, scales_for
from tflower.passes.quantize.nodes import MOST_WIDENING, Graph, has_note
from tflower.passes.quantize.parameters import (
    covering,
    held_by,
    parameters_of,
    storage_limits,
    with_parameters,
)
from tflower.passes.tf_to_tfl.trained_ranges import HAS_TRAINED_WEIGHTS, NO_STEP, add_note, pair
from tflower.passes.tfl import optimize
from tflower.rewrite import warn

_BY_CHANNEL = "LiteRT has no integer activations with a scale for each channel, so"
_SHARED = "each keeps its range, but they share one step in {} bits"
_ONE_SIDED = "16-bit activations are symmetric, so its range is kept, but in steps {:.2g}x as wide"
_OFF_GRID = (
    "int8 weights run from -127 to 127, with one step for each output, which cannot hold the "
    "trained ones; they move by {:.2%}"
)


class _Trained(NamedTuple):
    """`x` is rounded to a step times a whole number from `lowest` to `highest`.

    The arrays broadcast against it.
    """

    x: Value
    steps: Array
    lowest: Array
    highest: Array


def settle_trained_ranges(module: Module, bits: int) -> None:
    """Activations get `bits`, or 16 if they need that. Weights become floats on their grid."""
    found = {op: trained for op in module.body.walk() if (trained := _trained_by(op))}
    if found:
        bounds = Bounds(Graph(module))
        reaches = [bounds.interval(trained.x) for trained in found.values()]
        notes: dict[str, list[Operation]] = {}
        for (op, trained), reach in zip(found.items(), reaches, strict=True):
            if note := _settle(op, trained, reach, bits):
                notes.setdefault(note, []).append(op)
        for note, ops in notes.items():
            _warn_once(ops, note)
        optimize(module)
    _warn_of_moved_weights(module)


def _trained_by(op: Operation) -> _Trained | None:
    if op.definition is fake_quant and op.attrs["min"] < op.attrs["max"]:
        step, zero, last = fake_quant_levels(op)
        return _Trained(op.operands[0], *map(np.asarray, (step, -zero, last - zero)))
    first = op.definition is tfl.dequantize and op.operands[0].defined_by(tfl.quantize)
    if not (first and first.operands[0].element is F32):
        return None
    x, element = first.operands[0], first.result.element
    if not isinstance(element, QuantizedType):
        return None
    given = element.quantization
    shape: list[int] = []
    if given.blocks:
        (axis, size), *others = given.blocks
        if others or size != 1 or x.rank is None:
            return None
        shape = [-1] + [1] * (x.rank - 1 - axis)
    steps, zeros = (np.array(part).reshape(shape) for part in (given.scales, given.zero_points))
    if not (steps.min() > 0 and np.isfinite(steps.max())):
        return None
    lowest, highest = given.storage_range or storage_limits(given.storage)
    return _Trained(x, steps, lowest - zeros, highest - zeros)


def _settle(op: Operation, trained: _Trained, reach: Range, bits: int) -> str | None:
    """Gives what was lost, if anything."""
    first = op if op.definition is fake_quant else op.operands[0].op
    assert first
    x, note = first.operands[0], None  # It may have been replaced since.
    if x.constant is not None:
        y = tfl.DIALECT.make_constant(_rounded(x.constant, trained))
        for user in op.result.users:
            add_note(user, HAS_TRAINED_WEIGHTS)
    else:
        element, note = _type_for(trained, bits)
        y = pair(_clamped(x, trained, reach, element), element)
    insert_before(op, [y])
    op.result.replace_uses(y)
    op.erase()
    return note


def _rounded(weights: Dense, trained: _Trained) -> Dense:
    def compute(values: Array, steps: Array, lowest: Array, highest: Array) -> Array:
        levels = values / steps
        return np.asarray(np.clip(np.trunc(levels + np.sign(levels) / 2), lowest, highest) * steps)

    sources = [weights, *(dense(part, F32) for part in trained[1:])]
    return derive("round to levels", compute, sources, F32, weights.shape)


def _type_for(trained: _Trained, bits: int) -> tuple[QuantizedType, str | None]:
    _, steps, lowest, highest = trained
    whole = Range(float((lowest * steps).min()), float((highest * steps).max()))
    finest = float(steps[steps > NO_STEP].min(initial=steps.max()))
    first, last = int(lowest.min()), int(highest.max())
    if finest == steps.max():
        for storage in (I8, I16)[bits > 8 :]:
            least, greatest = storage_limits(storage)
            zero_point = min(greatest - last, greatest) if storage is I8 else 0
            if least <= min(first, 0) + zero_point and last + zero_point <= greatest:
                return with_parameters(storage, finest, zero_point), None
        element = covering(whole, 16)
        return element, _ONE_SIDED.format(parameters_of(element)[0] / finest)
    if parameters_of(covering(whole, 8))[0] > MOST_WIDENING * finest:
        bits = 16
    return covering(whole, bits), f"{_BY_CHANNEL} {_SHARED.format(bits)}"


def _clamped(x: Value, trained: _Trained, reach: Range, element: QuantizedType) -> Value:
    """Only at an end that `x` can `reach`, and that is not the type's own."""
    reach = reach.clipped(held_by(element))
    slack = parameters_of(element)[0] / 2
    low, high = (
        np.asarray(levels * trained.steps, np.float32)
        for levels in (trained.lowest, trained.highest)
    )
    if low.max() > reach.low + slack:
        x = tfl.maximum(x, _compact(low))
    if high.min() < reach.high - slack:
        x = tfl.minimum(x, _compact(high))
    return x


def _compact(ends: Array) -> Dense:
    return dense(ends.max() if ends.min() == ends.max() else ends, F32)


def _warn_of_moved_weights(module: Module) -> None:
    layers = (layer_of(op) for op in module.body.walk() if has_note(op, HAS_TRAINED_WEIGHTS))
    moved = {layer.op: share for layer in layers if layer and (share := _movement(layer))}
    if moved:
        ops = sorted(moved, key=moved.__getitem__, reverse=True)
        _warn_once(ops, _OFF_GRID.format(moved[ops[0]]))


def _movement(layer: Layer) -> float:
    if not math.isfinite(layer.weights.bound()):
        return 0
    matrix = layer.matrix()
    grid = Grid(scales_for(matrix, layer.has_channel_scales))
    errors = matrix - grid.nearest(matrix) * grid.scales
    if (abs(errors) <= ON_GRID * grid.scales).all():
        return 0
    return float(np.linalg.norm(errors) / np.linalg.norm(matrix))


def _warn_once(ops: list[Operation], message: str) -> None:
    _, *others = dict.fromkeys(op.location.name for op in ops)
    warn(ops[0], message + (f"; likewise {quote_all(others)}" if others else ""))
