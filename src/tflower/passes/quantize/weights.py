"""Which constants of a graph are weights, and what the kernels that read them can take."""

import enum
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tflower.dialects import tfl
from tflower.dialects.tfl import lookup
from tflower.dialects.tfl.convolution import is_grouped
from tflower.dialects.tfl.runtime import reaches_before
from tflower.ir import Dense, OpDef, Operation
from tflower.passes.quantize.layers import WEIGHTS, layer_of
from tflower.passes.quantize.nodes import Graph, Node, Role

UNVERSIONED_SINCE = "2.21"
"""The oldest release that is known to run the forms for which no op version was raised."""


class Kind(enum.Enum):
    LAYER = enum.auto()
    """Multiplied with the data."""
    GATE = enum.auto()
    """A matrix of a recurrent op. Its hybrid kernel takes all of them in int8, or none."""
    TABLE = enum.auto()
    """Some of its rows are looked up."""
    OTHER = enum.auto()


class Reading(NamedTuple):
    """An op's use of a float constant. `axis` is that of the output channels, or of the rows.

    `hybrid_since` is the release whose kernel takes it with a scale for each channel. It is None
    if the chosen runtime has no hybrid kernel for it that can be trusted.
    """

    node: Node
    op: Operation
    place: int
    constant: Dense
    kind: Kind = Kind.OTHER
    axis: int = 0
    hybrid_since: str | None = None

    def importance(self) -> tuple[bool, int]:
        return self.kind is not Kind.OTHER, self.constant.size


def readings_of(node: Node) -> Iterator[Reading]:
    for op, place in node.uses:
        constant = op.operands[place].constant
        if constant is not None and place not in getattr(op.definition, "stateful_operands", ()):
            reading = Reading(node, op, place, constant)
            is_computed_with = node.role is Role.OP and constant.size and len(constant.shape) > 1
            yield (
                _DESCRIBERS.get(op.definition, _of_layer)(reading) if is_computed_with else reading
            )


def before_any_layer(graph: Graph, readings: Mapping[Node, Sequence[Reading]]) -> set[Node]:
    """The nodes whose data has met no weights yet, and may still be in any units."""
    reached: set[Node] = set()
    passing: set[Node] = set()
    for node in graph.nodes:
        if passing.issuperset(graph.sources(node)):
            reached.add(node)
            if all(reading.kind is Kind.OTHER for reading in readings[node]):
                passing.add(node)
    return reached


def _of_layer(reading: Reading) -> Reading:
    op = reading.op
    if getattr(op.definition, "stateful_operands", ()):
        return reading._replace(kind=Kind.GATE)
    if reading.place != WEIGHTS or not (layer := layer_of(op)):
        return reading
    # The hybrid kernel for groups is the slow reference one, and crashes on equal scales.
    is_hybrid = layer.declared.hybrid and not (op.definition is tfl.conv_2d and is_grouped(op))
    since = _hybrid_since(op) if is_hybrid else None
    return reading._replace(kind=Kind.LAYER, axis=layer.declared.axis, hybrid_since=since)


def _of_product(reading: Reading) -> Reading:
    is_right, attrs = reading.place == 1, reading.op.attrs
    is_last = not attrs["adj_y"] if is_right else attrs["adj_x"]
    axis = len(reading.constant.shape) - (1 if is_last else 2)
    # LiteRT's own hybrid kernel mixes up the scales of matrices that are stacked along two axes.
    shape = reading.op.result.shape
    is_hybrid = is_right and shape is not None and sum(size != 1 for size in shape[:-2]) < 2
    since = _hybrid_since(reading.op) if is_hybrid else None
    return reading._replace(kind=Kind.LAYER, axis=axis, hybrid_since=since)


def _hybrid_since(op: Operation) -> str | None:
    releases = _HYBRID_RELEASES.get(op.definition)
    return releases[1] if releases and not reaches_before(releases[0]) else None


def _of_filter(axis: int) -> Callable[[Reading], Reading]:
    return lambda r: r._replace(kind=Kind.LAYER, axis=axis) if r.place == WEIGHTS else r


def _of_table(reading: Reading) -> Reading:
    attrs = reading.op.attrs
    axis = attrs.get("axis", 0) % len(reading.constant.shape)
    return reading if attrs.get("batch_dims") else reading._replace(kind=Kind.TABLE, axis=axis)


_HYBRID_RELEASES: dict[OpDef, tuple[str, str]] = {
    tfl.fully_connected: ("1.14", "2.17"),
    tfl.conv_2d: ("2.4", "2.4"),
    tfl.batch_matmul: ("2.5", UNVERSIONED_SINCE),
}
"""The first to take such weights at all, and the first to take a scale for each channel.

XNNPACK has no hybrid DEPTHWISE_CONV_2D, and even LiteRT's own is slower than its float one.
"""
_DESCRIBERS: dict[OpDef, Callable[[Reading], Reading]] = {
    tfl.batch_matmul: _of_product,
    tfl.conv_3d: _of_filter(4),
    tfl.conv_3d_transpose: _of_filter(3),
    tfl.gather: _of_table,
    lookup.embedding_lookup: _of_table,
}
