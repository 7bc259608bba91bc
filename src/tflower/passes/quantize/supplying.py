"""Giving ops their packed weights: directly, through a DEQUANTIZE, or a few rows at a time."""

from collections.abc import Mapping, Sequence

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl import lookup
from tflower.dialects.tfl.dialect import TENSOR_NOTES
from tflower.dialects.tfl.runtime import reaches_before
from tflower.ir import Array, Dense, Module, Operation, Region, Value, dense
from tflower.ir.graph import insert_before, replace_operand
from tflower.ir.locations import NOWHERE
from tflower.ir.types import F32, I32, I64, bits_of
from tflower.passes.quantize.copies import Copy
from tflower.passes.quantize.packing import Packed
from tflower.passes.quantize.weights import UNVERSIONED_SINCE, Kind, Reading
from tflower.passes.tfl.rebuilding import reshape_to, sizes_of

_ASYMMETRIC, _ASYMMETRIC_SINCE = "asymmetric_quantize_inputs", "2.5"


class Supplier:
    """The ops that it adds have no names, so that the model's tensors keep theirs."""

    def __init__(self, module: Module, packed: Mapping[Dense, Packed]) -> None:
        self.packed = packed
        self.copy = Copy(module)
        self.stored: dict[tuple[Dense, Region | None], Value] = {}
        self.expanded: dict[Value, Value] = {}

    def give(self, readings: Sequence[Reading], is_dynamic: bool, bias: Array | None) -> str:
        """Give one op its packed constants, and tell their form."""
        main = max(readings, key=Reading.importance)
        twin, packed = self.copy.ops[main.op], self.packed[main.constant]
        form = "float16" if packed.scales is None else f"int{bits_of(packed.elements.element)}"
        if _is_looked_up(main, packed):
            _replace(twin, self._looked_up(main, packed))
            return form
        if bias is not None:
            _set_bias(twin, bias)
        if packed.factors is not None:
            scaled = tfl.mul(twin.operands[0], packed.factors)
            insert_before(twin, [scaled], NOWHERE)
            replace_operand(twin, 0, scaled)
        is_hybrid = is_dynamic and self._is_hybrid(readings)
        for reading in readings:
            stored = self._stored(reading)
            is_direct = is_hybrid or packed.has_blocks
            replace_operand(
                twin, reading.place, stored if is_direct else self._floats(stored, twin)
            )
        if packed.has_blocks:
            _split_activation(twin)
        if is_hybrid and _ASYMMETRIC in twin.attrs:
            twin.attrs[_ASYMMETRIC] = not reaches_before(_ASYMMETRIC_SINCE)
        return "dynamic" if is_hybrid else form

    def _is_hybrid(self, readings: Sequence[Reading]) -> bool:
        first, packed = readings[0], [self.packed[reading.constant] for reading in readings]
        if first.kind is Kind.GATE:
            named = zip(first.op.definition.operand_names, first.op.operands, strict=True)
            gates = [x for name, x in named if name.endswith("weights") and x.element is F32]
            return len(gates) == len(readings) and not any(each.has_channels for each in packed)
        fits = packed[0].axis == first.axis or not packed[0].has_channels
        return len(readings) == 1 and first.hybrid_since is not None and fits

    def _stored(self, reading: Reading) -> Value:
        twin, packed = self.copy.ops[reading.op], self.packed[reading.constant]
        key = reading.constant, twin.parent
        if key not in self.stored:
            self.stored[key] = self._in_place_of(reading, packed)
        return self.stored[key]

    def _in_place_of(self, reading: Reading, packed: Packed) -> Value:
        old, new = reading.op.operands[reading.place].op, packed.constant()
        insert_before(self.copy.ops[reading.op], [new], old.location if old else None)
        return new

    def _floats(self, stored: Value, user: Operation) -> Value:
        """In the user's own subgraph, where both kinds of kernels compute them only once."""
        if stored not in self.expanded:
            self.expanded[stored] = tfl.dequantize(stored)
            insert_before(user, [self.expanded[stored]], NOWHERE)
        return self.expanded[stored]

    def _looked_up(self, reading: Reading, table: Packed) -> Value:
        """Only the rows that are asked for are turned into floats."""
        positions = self.copy.ops[reading.op].operands[1 - reading.place]
        shape = table.elements.shape
        if table.has_blocks:
            rows = lookup.embedding_lookup(
                _as_i32_vector(positions, shape[0]), self._stored(reading)
            )
            return (
                rows if positions.rank == 1 else reshape_to(rows, [*sizes_of(positions), shape[1]])
            )

        def gathered(source: Value | Array) -> Value:
            return tfl.gather(source, positions, axis=reading.axis)

        if table.scales is None or not table.has_channels:
            return tfl.dequantize(gathered(self._stored(reading)))
        # GATHER takes one scale only. Apart, the scales also need no zero points.
        levels = self._in_place_of(reading, table._replace(scales=dense(np.ones((1, 1)))))
        along = [-1 if n == reading.axis else 1 for n in range(len(shape))]
        scales = table.scales.array().reshape(along)
        return tfl.mul(tfl.dequantize(gathered(levels)), gathered(scales))


def _is_looked_up(reading: Reading, packed: Packed) -> bool:
    if reading.kind is not Kind.TABLE:
        return False
    if packed.scales is None:
        return not reaches_before(UNVERSIONED_SINCE)
    return packed.axis == reading.axis or not packed.has_channels


def _as_i32_vector(positions: Value, rows: int) -> Value:
    if positions.element is I64:  # One that is out of range must not wrap into it.
        low, high = np.array(-1, np.int64), np.array(rows, np.int64)
        positions = tfl.minimum(tfl.maximum(positions, low), high)
    if positions.element is not I32:
        positions = tfl.cast(positions, element=I32)
    return positions if positions.rank == 1 else tfl.reshape(positions, np.array([-1], np.int32))


def _set_bias(op: Operation, bias: Array) -> None:
    old, new = op.operands[-1].op, tfl.DIALECT.make_constant(dense(bias))
    insert_before(op, [new], old.location if old else None)
    replace_operand(op, len(op.operands) - 1, new)


def _replace(op: Operation, result: Value) -> None:
    assert result.op
    insert_before(op, [result], NOWHERE)
    result.op.location = op.location
    result.op.extra = {name: note for name, note in op.extra.items() if name == TENSOR_NOTES}
    result.refine(op.result.shape)
    op.result.replace_uses(result)
    op.erase()


def _split_activation(op: Operation) -> None:
    """LiteRT's own kernel for blocks forgets it."""
    if activation := tfl.FUSIBLE.get(op.attrs["fused_activation_function"]):
        _replace(op, activation(op.rebuild(*op.operands, fused_activation_function="NONE")))
