"""Making a copy of a float module whose weights take less room. Its activations stay in float."""

import enum
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from tflower.dialects import tfl
from tflower.dialects.tfl.runtime import needs_release, reaches_before
from tflower.errors import Error, quote
from tflower.ir import Array, Dense, Module, Operation, dense
from tflower.ir.dense import derive
from tflower.ir.types import I4, I8
from tflower.passes.quantize import grids
from tflower.passes.quantize.halves import halved, harm_of_halving, loses_columns, noise_of_halving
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
from tflower.passes.quantize.packing import Packed
from tflower.passes.quantize.supplying import Supplier
from tflower.passes.quantize.weights import (
    UNVERSIONED_SINCE,
    Kind,
    Reading,
    before_any_layer,
    readings_of,
)
from tflower.passes.tfl.empty_batches import found_by_counting


class Storage(enum.Enum):
    FLOAT16 = "float16"
    DYNAMIC = "dynamic"
    INT8 = "weight-only-int8"
    INT4 = "weight-only-int4"


_SINCE = {Storage.FLOAT16: "1.15", Storage.INT4: "2.18"}
_INT8_SINCE, _CHANNELS_SINCE = "1.14", "2.7"
_WORTH_MENTIONING = 1024
_FEWEST = {Storage.FLOAT16: 64, Storage.DYNAMIC: 1024, Storage.INT8: 128, Storage.INT4: 128}
"""Elements. With fewer, a DEQUANTIZE takes the room that is saved, or a hybrid kernel the time."""
_SHORTEST_ROW = {I8: 5, I4: 16}
"""A channel's scale and zero point take 12 bytes, so with shorter rows little is left to gain."""
_FEWEST_OUTPUTS = 4
"""With fewer, LiteRT's own FULLY_CONNECTED takes no blocks."""
_LONG_ROW, _EVEN_ROWS = 128, 8
"""A table has one scale if its rows are shorter than this, and their peaks within this factor."""

_searched: WeakKeyDictionary[Graph, dict[Dense, Dense]] = WeakKeyDictionary()
"""A graph is stored in several ways, and the search for its int4 scales takes most of the time."""


class Stored(NamedTuple):
    """`forms` says in a word how each node's weights are stored, and `reasons` why others that
    have weights keep them in float. `noise` is the power of a node's rounding errors, as a share
    of that of its weights."""

    module: Module
    forms: dict[Node, str]
    reasons: dict[Node, str]
    noise: dict[Node, float]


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
    packer = _Packer(graph, readings, wanted, knowledge, kept)
    problems = {}
    for constant, readers in shared.items():
        try:
            packer.pack(constant, readers)
        except _Stays as why:
            problems[constant] = str(why)
    supplier = Supplier(graph.module, packer.packed)
    stored = Stored(supplier.copy.module, {}, {}, {})
    for node, of_node in readings.items():
        packed = [reading for reading in of_node if reading.constant in packer.packed]
        is_dynamic = wanted.get(node) is Storage.DYNAMIC
        form = supplier.give(packed, is_dynamic, packer.biases.get(node)) if packed else ""
        main = max(of_node, key=Reading.importance).constant if of_node else None
        if main in packer.packed:
            stored.forms[node] = form
            stored.noise[node] = packer.noise[main]
        elif main in problems:
            stored.reasons[node] = kept.get(node, problems[main])
    supplier.copy.tidy()
    return stored


class _Packer:
    """Gives a constant one form for all that read it, so that it is stored once."""

    def __init__(
        self,
        graph: Graph,
        readings: Mapping[Node, Sequence[Reading]],
        wanted: Mapping[Node, Storage],
        knowledge: Knowledge,
        kept: Mapping[Node, str],
    ) -> None:
        self.readings = readings
        self.wanted = wanted
        self.knowledge = knowledge
        self.kept = kept
        self.early = before_any_layer(graph, readings)
        self.may_be_empty = found_by_counting(graph.module.body.walk())
        self.searched = _searched.setdefault(graph, {})
        self.packed: dict[Dense, Packed] = {}
        self.noise: dict[Dense, float] = {}
        self.biases: dict[Node, Array] = {}

    def pack(self, constant: Dense, readers: Sequence[Reading]) -> None:
        asked = {self.wanted.get(reader.node) for reader in readers}
        storage = next((each for each in Storage if each in asked), None)
        first = max(readers, key=Reading.importance)
        if storage is None:
            return
        if max(map(self._size_that_counts, readers)) < _FEWEST[storage]:
            if first.kind is Kind.OTHER:
                return
            raise _Stays("its weights are too few to gain by it")
        is_half = storage is Storage.FLOAT16
        if first.kind is Kind.OTHER and constant.size < _WORTH_MENTIONING:
            # Rounding would show in the mean of a feature, or in the frequency of a wave.
            prepares = any(r.node in self.early and not layer_of(r.op) for r in readers)
            if prepares or not is_half:
                return
        if first.kind is Kind.OTHER and not is_half:
            raise _Stays("its constant is neither a layer's weights nor a table of rows")
        for node, *_ in readers:
            if node.role is not Role.OP:
                raise _Stays("its constant is also a variable's or a loop's value, or a result")
            if node in self.kept or node not in self.wanted:
                raise _Stays(f"it shares its weights with {quote(node.name)}, which keeps them")
        if is_half:
            self.packed[constant] = self._as_halves(first, readers)
        elif any(reader.kind is Kind.OTHER for reader in readers):
            raise _Stays("its weights are also used as a plain constant")
        else:
            self.packed[constant] = self._as_levels(readers, storage)

    def _size_that_counts(self, reading: Reading) -> int:
        if reading.kind is not Kind.GATE:
            return reading.constant.size
        return sum(r.constant.size for r in self.readings[reading.node] if r.kind is Kind.GATE)

    def _takes_factors(self, readers: Sequence[Reading]) -> bool:
        def takes(node: Node, op: Operation, constant: Dense) -> bool:
            is_dense = op.definition is tfl.fully_connected and node in self.early
            return is_dense and (op.operands[0].shape or ())[-1:] == constant.shape[1:]

        return all(r.kind is Kind.LAYER and takes(r.node, r.op, r.constant) for r in readers)

    def _as_halves(self, first: Reading, readers: Sequence[Reading]) -> Packed:
        constant, factors = first.constant, None
        if self._takes_factors(readers) and loses_columns(matrix := constant.array()):
            factors = grids.column_factors(matrix)
        if factors is not None:
            constant = constant.scaled(1 / factors)
        if harm := harm_of_halving(constant, readers):
            raise _Stays(harm)
        self.noise[first.constant] = noise_of_halving(constant)
        return Packed(halved(constant), None, first.axis, factors)

    def _as_levels(self, readers: Sequence[Reading], storage: Storage) -> Packed:
        constant, axis = readers[0].constant, readers[0].axis
        matrix = as_matrix(constant.array(), axis)
        if not math.isfinite(float(matrix.max()) - float(matrix.min())):
            raise _Stays("its weights are not all finite")
        factors = grids.column_factors(matrix) if self._takes_factors(readers) else None
        if factors is not None:
            matrix = matrix / factors
        if storage is Storage.INT4 and _takes_four_bits(readers, matrix.shape[1]):
            if constant not in self.searched:
                self.searched[constant] = dense(self._narrow_scales(readers, matrix))
            scales = self.searched[constant].array()
            grid = Grid(scales.astype(np.float32), grids.LOWEST, grids.HIGHEST)
        else:
            scales = scales_for(matrix, _takes_channels(readers, storage, matrix))
            grid = Grid(scales)
        if len(scales) > 1 and matrix.shape[1] < _SHORTEST_ROW[I8]:
            raise _Stays("a scale for each channel would take the room that is saved")
        self.noise[constant] = grids.noise_of(matrix, grid)
        if factors is not None:
            steps = np.broadcast_to(grid.steps(len(factors)) * factors, matrix.shape)
            grid = grid._replace(scales=steps)
        return Packed(self._levels(readers, grid), dense(scales), axis, factors)

    def _narrow_scales(self, readers: Sequence[Reading], matrix: Array) -> Array:
        """As they are stored."""
        grid = grids.trained_grid(matrix)
        if (
            not grid
            and all(map(self._takes_blocks, readers))
            and (grid := grids.block_grid(matrix))
        ):
            return grid.scales.astype(np.float16)
        return (grid or grids.row_grid(matrix)).scales

    def _takes_blocks(self, reading: Reading) -> bool:
        shape, op = reading.constant.shape, reading.op
        if len(shape) != 2 or shape[1] % grids.BLOCK or reaches_before(UNVERSIONED_SINCE):
            return False
        if reading.kind is Kind.TABLE:
            return op.result.shape is not None
        # LiteRT's own kernel refuses an input without rows.
        x = op.operands[0]
        has_rows = x not in self.may_be_empty and 0 not in (x.shape or ())
        return op.definition is tfl.fully_connected and has_rows and shape[0] >= _FEWEST_OUTPUTS

    def _levels(self, readers: Sequence[Reading], grid: Grid) -> Dense:
        """Rounding that suits the inputs of one reader would not suit another's."""
        node, op, _, constant, _, axis, _ = readers[0]
        element, shape = I4 if grid.highest == grids.HIGHEST else I8, constant.shape
        layer = layer_of(op) if self.knowledge.has_samples and len(readers) == 1 else None
        if layer and layer.declared.axis == axis and has_constant_bias(op):
            levels, shift = self.knowledge.rounded(layer, grid)
            if shift is not None and shift.any():
                self.biases[node] = (layer.bias() + shift).astype(np.float32)
            return dense(layer.shaped(levels), element)

        limits = grid.lowest, grid.highest  # The grid itself would keep its scales in memory.

        def rounded(weights: Array, scales: Array) -> Array:
            levels = grids.nearest(as_matrix(weights, axis), Grid(scales, *limits))
            return from_matrix(levels, shape, axis)

        return derive(("round", axis), rounded, [constant, dense(grid.scales)], element, shape)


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
