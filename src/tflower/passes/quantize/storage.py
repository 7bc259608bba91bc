"""Making a copy of a float module whose weights take less room. Its activations stay in float."""

import enum
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl.runtime import needs_release, reaches_before
from tflower.errors import Error, quote
from tflower.ir import Array, Dense, Module, Operation, Region, Value, dense
from tflower.ir.dense import derive
from tflower.ir.graph import insert_before, replace_operand
from tflower.ir.types import F32, I4, I8
from tflower.passes.quantize import grids
from tflower.passes.quantize.copies import Copy
from tflower.passes.quantize.halves import halved, harm_of_halving
from tflower.passes.quantize.knowledge import Knowledge
from tflower.passes.quantize.layers import (
    Grid,
    as_matrix,
    from_matrix,
    has_constant_bias,
    layer_of,
    scales_for,
)
from tflower.passes.quantize.nodes import Graph, Node, Role
from tflower.passes.quantize.packing import Packed, looked_up
from tflower.passes.quantize.weights import UNVERSIONED_SINCE, Kind, Reading, readings_of


class Storage(enum.Enum):
    FLOAT16 = "float16"
    DYNAMIC = "dynamic"
    INT8 = "weight-only-int8"
    INT4 = "weight-only-int4"


_SINCE = {Storage.FLOAT16: "1.15", Storage.INT4: "2.18"}
_INT8_SINCE, _CHANNELS_SINCE, _ASYMMETRIC_SINCE = "1.14", "2.7", "2.5"
_WORTH_MENTIONING = 1024
_FEWEST = {Storage.FLOAT16: 64, Storage.DYNAMIC: 1024, Storage.INT8: 128, Storage.INT4: 128}
"""Elements. With fewer, a DEQUANTIZE takes the room that is saved, or a hybrid kernel the time."""
_SHORTEST_ROW = {I8: 5, I4: 16}
"""A channel's scale and zero point take 12 bytes, so with shorter rows little is left to gain."""
_FEWEST_BLOCKED_OUTPUTS = 4
"""With fewer, LiteRT's own FULLY_CONNECTED overlooks the blocks."""
_LONG_ROW, _EVEN_ROWS = 128, 8


class Stored(NamedTuple):
    """`forms` says in a word how each node's weights are stored, and `reasons` why others that
    have weights keep them in float."""

    module: Module
    forms: dict[Node, str]
    reasons: dict[Node, str]


class _Stays(Exception):
    """Says why a constant is left in float."""


def to_storage(
    graph: Graph, wanted: Mapping[Node, Storage], knowledge: Knowledge, kept: Mapping[Node, str]
) -> Stored:
    """`kept` says why some nodes must keep their weights as they are."""
    for storage in dict.fromkeys(wanted.values()):
        if problem := needs_release(_SINCE.get(storage, _INT8_SINCE), "for its weights"):
            raise Error(f"--quantize {storage.value} {problem}")
    readings = {node: list(readings_of(node)) for node in graph.nodes}
    shared: dict[Dense, list[Reading]] = defaultdict(list)
    for of_node in readings.values():
        for reading in of_node:
            shared[reading.constant].append(reading)
    packer = _Packer(wanted, knowledge, kept)
    problems = {}
    for constant, readers in shared.items():
        try:
            packer.pack(constant, readers)
        except _Stays as why:
            problems[constant] = str(why)
    builder = _Builder(graph, packer.packed)
    stored = Stored(builder.copy.module, {}, {})
    for node, of_node in readings.items():
        is_dynamic = wanted.get(node) is Storage.DYNAMIC
        if packed := [reading for reading in of_node if reading.constant in packer.packed]:
            form = builder.give(packed, is_dynamic, packer.shifts.get(node))
        if not of_node:
            continue
        largest = max(of_node, key=lambda r: (r.kind is not Kind.OTHER, r.constant.size)).constant
        if largest in packer.packed:
            stored.forms[node] = form
        elif problems.get(largest):
            stored.reasons[node] = kept.get(node, problems[largest])
    builder.copy.tidy()
    return stored


class _Packer:
    """Gives a constant one form for all that read it, so that it is stored once."""

    def __init__(
        self, wanted: Mapping[Node, Storage], knowledge: Knowledge, kept: Mapping[Node, str]
    ) -> None:
        self.wanted = wanted
        self.knowledge = knowledge
        self.kept = kept
        self.packed: dict[Dense, Packed] = {}
        self.shifts: dict[Node, Array] = {}

    def pack(self, constant: Dense, readers: Sequence[Reading]) -> None:
        asked = {self.wanted.get(reader.node) for reader in readers}
        storage = next((each for each in Storage if each in asked), None)
        if storage is None or max(map(_size_that_counts, readers)) < _FEWEST[storage]:
            return
        first = next((reader for reader in readers if reader.kind is not Kind.OTHER), readers[0])
        if storage is not Storage.FLOAT16 and first.kind is Kind.OTHER:
            if constant.size < _WORTH_MENTIONING:
                return
            raise _Stays("its constant is neither a layer's weights nor a table of rows")
        for node, *_ in readers:
            if node in self.kept or node not in self.wanted:
                raise _Stays(f"it shares its weights with {quote(node.name)}, which keeps them")
            if node.role is not Role.OP:
                raise _Stays("its constant is a variable's or a loop's value, or a result")
        if storage is Storage.FLOAT16:
            self.packed[constant] = _as_halves(first, readers)
        elif any(reader.kind is Kind.OTHER for reader in readers):
            raise _Stays("its weights are also used as a plain constant")
        else:
            self.packed[constant] = self._as_levels(first, readers, storage)

    def _as_levels(self, first: Reading, readers: Sequence[Reading], storage: Storage) -> Packed:
        constant, axis = first.constant, first.axis
        matrix = as_matrix(constant.array(), axis)
        if not math.isfinite(float(matrix.max()) - float(matrix.min())):
            raise _Stays("its weights are not all finite")
        is_narrow = storage is Storage.INT4 and _takes_four_bits(readers, matrix.shape[1])
        has_blocks = False
        if not is_narrow:
            grid = Grid(scales_for(matrix, _takes_channels(readers, storage, matrix)))
        elif trained := grids.trained_grid(matrix):
            grid = trained
        elif all(map(_takes_blocks, readers)) and (blocks := grids.block_grid(matrix)):
            grid, has_blocks = blocks, True
        else:
            grid = grids.row_grid(matrix)
        if len(grid.scales) > 1 and matrix.shape[1] < _SHORTEST_ROW[I8]:
            raise _Stays("a scale for each channel would take the room that is saved")
        levels = self._levels(readers, grid, axis)
        return Packed(levels, grid.scales.astype(np.float16) if has_blocks else grid.scales, axis)

    def _levels(self, readers: Sequence[Reading], grid: Grid, axis: int) -> Dense:
        """Rounding that suits the inputs of one reader would not suit another's."""
        node, op, _, constant, *_ = readers[0]
        element, shape = I4 if grid.highest == grids.HIGHEST else I8, constant.shape
        has_data = type(self.knowledge).rounded is not Knowledge.rounded
        layer = layer_of(op) if has_data and len(readers) == 1 else None
        if layer and layer.declared.axis == axis and has_constant_bias(op):
            levels, shift = self.knowledge.rounded(layer, grid)
            if shift is not None and shift.any():
                self.shifts[node] = (layer.bias() + shift).astype(np.float32)
            return dense(layer.shaped(levels), element)

        def rounded(weights: Array, _: Array) -> Array:
            return from_matrix(grids.nearest(as_matrix(weights, axis), grid), shape, axis)

        return derive(("round", axis), rounded, [constant, dense(grid.scales)], element, shape)


def _size_that_counts(reading: Reading) -> int:
    if reading.kind is not Kind.GATE:
        return reading.constant.size
    return sum(r.constant.size for r in readings_of(reading.node) if r.kind is Kind.GATE)


def _as_halves(first: Reading, readers: Sequence[Reading]) -> Packed:
    values = first.constant.array()
    if all(reader.kind is not Kind.OTHER for reader in readers):
        matrix = as_matrix(values, first.axis)
    else:
        matrix = values.reshape(-1, 1)
    if harm := harm_of_halving(matrix):
        raise _Stays(harm)
    return Packed(halved(first.constant), axis=first.axis)


def _takes_channels(readers: Sequence[Reading], storage: Storage, matrix: Array) -> bool:
    """Whether int8 weights get a scale for each channel."""
    if all(reader.kind is Kind.TABLE for reader in readers):
        if matrix.shape[1] >= _LONG_ROW:
            return True
        peaks = np.maximum(matrix.max(1), -matrix.min(1))
        return bool((peaks[peaks > 0] < peaks.max() / _EVEN_ROWS).any())
    is_dynamic = storage is Storage.DYNAMIC
    if is_dynamic and all(reader.kind is Kind.GATE for reader in readers):
        return False
    releases = ((is_dynamic and reader.hybrid_since) or _CHANNELS_SINCE for reader in readers)
    return not any(map(reaches_before, releases))


def _takes_four_bits(readers: Sequence[Reading], columns: int) -> bool:
    """A row that is looked up must start on a whole byte."""
    tables = [reader for reader in readers if reader.kind is Kind.TABLE]
    return columns >= _SHORTEST_ROW[I4] and not any(t.axis or columns % 2 for t in tables)


def _takes_blocks(reading: Reading) -> bool:
    shape, op = reading.constant.shape, reading.op
    if len(shape) != 2 or shape[1] % grids.BLOCK or reaches_before(UNVERSIONED_SINCE):
        return False
    if reading.kind is Kind.TABLE:
        return op.result.shape is not None
    activation = op.attrs.get("fused_activation_function")
    is_dense = op.definition is tfl.fully_connected and activation in ("NONE", *tfl.FUSIBLE)
    return is_dense and shape[0] >= _FEWEST_BLOCKED_OUTPUTS


class _Builder:
    def __init__(self, graph: Graph, packed: Mapping[Dense, Packed]) -> None:
        self.packed = packed
        self.copy = Copy(graph.module)
        self.expanded: dict[tuple[Dense, Region | None], Value] = {}
        self.direct: dict[tuple[Dense, bool, Region | None], Value] = {}

    def give(self, readings: Sequence[Reading], is_dynamic: bool, bias: Array | None) -> str:
        """Give one op its packed constants, and tell their form."""
        first = max(readings, key=lambda reading: reading.constant.size)
        twin, packed = self.copy.ops[first.op], self.packed[first.constant]
        form = "float16" if packed.scales is None else f"int{packed.elements.element.name[1:]}"
        if bias is not None:
            replace_operand(twin, len(twin.operands) - 1, tfl.DIALECT.make_constant(dense(bias)))
        if _is_looked_up(first, packed):
            _replace(twin, looked_up(twin, packed._replace(axis=first.axis)))
        elif packed.has_blocks:
            self._give_directly(twin, readings)
            _split_activation(twin)
        elif is_dynamic and self._is_hybrid(readings):
            self._give_directly(twin, readings)
            if "asymmetric_quantize_inputs" in twin.attrs:
                twin.attrs["asymmetric_quantize_inputs"] = not reaches_before(_ASYMMETRIC_SINCE)
            return Storage.DYNAMIC.value
        else:
            for reading in readings:
                replace_operand(twin, reading.place, self._expanded(reading.constant, twin))
        return form

    def _is_hybrid(self, readings: Sequence[Reading]) -> bool:
        first = readings[0]
        if first.kind is Kind.GATE:
            named = zip(first.op.definition.operand_names, first.op.operands, strict=True)
            gates = [x for name, x in named if name.endswith("weights") and x.element is F32]
            has_channels = any(self.packed[r.constant].has_channels for r in readings)
            return len(gates) == len(readings) and not has_channels
        packed = self.packed[first.constant]
        if len(readings) > 1 or first.hybrid_since is None:
            return False
        if first.op.definition is tfl.depthwise_conv_2d and reaches_before(first.hybrid_since):
            return False
        return packed.axis == first.axis or not packed.has_channels

    def _give_directly(self, twin: Operation, readings: Sequence[Reading]) -> None:
        for reading in readings:
            packed = self.packed[reading.constant]
            needs_channels = twin.definition is tfl.depthwise_conv_2d
            key = reading.constant, needs_channels, twin.parent
            if needs_channels:
                packed = packed._replace(axis=reading.axis).for_each_channel()
            if key not in self.direct:
                self.direct[key] = self._in_place_of(reading.constant, twin, packed)
            replace_operand(twin, reading.place, self.direct[key])

    def _expanded(self, constant: Dense, user: Operation) -> Value:
        """In the user's own subgraph, where both kinds of kernels compute it only once."""
        key = constant, user.parent
        if key not in self.expanded:
            stored = self._in_place_of(constant, user, self.packed[constant])
            self.expanded[key] = tfl.dequantize(stored)
            insert_before(user, [self.expanded[key]])
        return self.expanded[key]

    @staticmethod
    def _in_place_of(constant: Dense, user: Operation, packed: Packed) -> Value:
        old = next(x.op for x in user.operands if x.op and x.constant == constant)
        new = packed.constant()
        insert_before(user, [new], old.location)
        return new


def _is_looked_up(reading: Reading, packed: Packed) -> bool:
    if reading.kind is not Kind.TABLE:
        return False
    if packed.scales is None:
        return not reaches_before(UNVERSIONED_SINCE)
    return packed.axis == reading.axis or not packed.has_channels


def _replace(op: Operation, result: Value) -> None:
    insert_before(op, [result])
    result.refine(op.result.shape)
    op.result.replace_uses(result)
    op.erase()


def _split_activation(op: Operation) -> None:
    """LiteRT's own kernel for blocks forgets it."""
    if activation := tfl.FUSIBLE.get(op.attrs["fused_activation_function"]):
        _replace(op, activation(op.rebuild(*op.operands, fused_activation_function="NONE")))
