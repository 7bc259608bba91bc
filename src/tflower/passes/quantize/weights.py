"""Which constants of a graph are weights, and what the kernels that read them can take."""

import enum
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tflower.dialects import tfl
from tflower.dialects.tfl import lookup
from tflower.dialects.tfl.convolution import is_grouped
from tflower.ir import Dense, OpDef, Operation
from tflower.passes.quantize.layers import WEIGHTS, layer_of
from tflower.passes.quantize.nodes import Node, Role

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

    `hybrid_since` is the release whose kernel takes it with a scale for each channel.
    """

    node: Node
    op: Operation
    place: int
    constant: Dense
    kind: Kind = Kind.OTHER
    axis: int = 0
    hybrid_since: str | None = None


def readings_of(node: Node) -> Iterator[Reading]:
    for op, place in node.uses:
        constant = op.operands[place].constant
        if constant is not None and place not in getattr(op.definition, "stateful_operands", ()):
            reading = Reading(node, op, place, constant)
            is_computed_with = node.role is Role.OP and constant.size and len(constant.shape) > 1
            yield (
                _DESCRIBERS.get(op.definition, _of_layer)(reading) if is_computed_with else reading
            )


def _of_layer(reading: Reading) -> Reading:
    op = reading.op
    if getattr(op.definition, "stateful_operands", ()):
        return reading._replace(kind=Kind.GATE)
    if reading.place != WEIGHTS or not (layer := layer_of(op)):
        return reading
    since = _HYBRID_SINCE.get(op.definition) if layer.declared.hybrid else None
    if op.definition is tfl.conv_2d and is_grouped(op):
        since = None  # Its hybrid kernel is the slow reference one, and crashes on equal scales.
    return reading._replace(kind=Kind.LAYER, axis=layer.declared.axis, hybrid_since=since)


def _of_product(reading: Reading) -> Reading:
    is_right, attrs = reading.place == 1, reading.op.attrs
    is_last = not attrs["adj_y"] if is_right else attrs["adj_x"]
    axis = len(reading.constant.shape) - (1 if is_last else 2)
    since = UNVERSIONED_SINCE if is_right else None
    return reading._replace(kind=Kind.LAYER, axis=axis, hybrid_since=since)


def _of_filter(axis: int) -> Callable[[Reading], Reading]:
    return lambda r: r._replace(kind=Kind.LAYER, axis=axis) if r.place == WEIGHTS else r


def _of_table(reading: Reading) -> Reading:
    attrs = reading.op.attrs
    axis = attrs.get("axis", 0) % len(reading.constant.shape)
    return reading if attrs.get("batch_dims") else reading._replace(kind=Kind.TABLE, axis=axis)


_HYBRID_SINCE: dict[OpDef, str] = {
    tfl.fully_connected: "2.17",
    tfl.conv_2d: "2.4",
    tfl.depthwise_conv_2d: "2.3",
}
_DESCRIBERS: dict[OpDef, Callable[[Reading], Reading]] = {
    tfl.batch_matmul: _of_product,
    tfl.conv_3d: _of_filter(4),
    tfl.conv_3d_transpose: _of_filter(3),
    tfl.gather: _of_table,
    lookup.embedding_lookup: _of_table,
}
