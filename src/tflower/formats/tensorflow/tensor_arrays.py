"""TF1's `TensorArray` ops, and the first versions of two list ops, as today's list ops.

An array's flow, which orders the ops on it, stands for the list as it is at that point.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.identity import through_identities
from tflower.formats.tensorflow.protos import Message
from tflower.formats.tensorflow.tensors import element_type, partial_shape
from tflower.ir import Array, InvalidOp, Value

_NO_LEADING_SIZES = np.zeros(0, np.int64)


def _shape_in(node: Message | None, attribute: str = "element_shape") -> Array:
    shape = partial_shape(node.attr[attribute].shape) if node and attribute in node.attr else None
    return np.array(-1 if shape is None else [-1 if n is None else n for n in shape], np.int32)


class _Node(NamedTuple):
    node: Message
    array: Message | None
    """The node that made the array, unless a function's caller did."""

    def reading(self, attribute: str = "dtype") -> dict[str, object]:
        return {"element_dtype": element_type(self.node.attr[attribute].type)}


def _new(at: _Node, size: Value) -> list[Value]:
    return [tf.TensorListReserve(_shape_in(at.node), size)] * 2


def _read(at: _Node, _: Value, index: Value, flow: Value) -> list[Value]:
    return [tf.TensorListGetItem(flow, index, _shape_in(at.array), **at.reading())]


def _write(at: _Node, _: Value, index: Value, item: Value, flow: Value) -> list[Value]:
    may_grow = at.array is None or at.array.attr["dynamic_size"].b
    return [tf.TensorListSetItem(flow, index, item, resize_if_index_out_of_bounds=may_grow)]


def _gather(at: _Node, _: Value, indices: Value, flow: Value) -> list[Value]:
    return [tf.TensorListGather(flow, indices, _shape_in(at.node), **at.reading())]


def _scatter(at: _Node, _: Value, indices: Value, rows: Value, flow: Value) -> list[Value]:
    return [tf.TensorListScatterIntoExistingList(flow, rows, indices)]


def _concat(at: _Node, _: Value, flow: Value) -> list[Value]:
    rest = _shape_in(at.node, "element_shape_except0")
    shape = np.insert(rest, 0, -1) if rest.ndim else rest
    return tf.TensorListConcatV2.build([flow, shape, _NO_LEADING_SIZES], at.reading()).results


def _split(at: _Node, _: Value, tensor: Value, lengths: Value, flow: Value) -> list[Value]:
    return [tf.TensorListSplit(tensor, _shape_in(at.array), lengths)]


def _size(at: _Node, _: Value, flow: Value) -> list[Value]:
    return [tf.TensorListLength(flow)]


def _close(at: _Node, handle: Value) -> list[Value]:
    return [handle]


def _scatter_list(at: _Node, rows: Value, indices: Value, shape: Value) -> list[Value]:
    return [tf.TensorListScatterV2(rows, indices, shape, -1)]


def _concat_list(at: _Node, items: Value) -> list[Value]:
    shape, attrs = _shape_in(at.node), at.reading("element_dtype")
    return tf.TensorListConcatV2.build([items, shape, _NO_LEADING_SIZES], attrs).results


ARRAY_OPS: dict[str, Callable[..., list[Value]]] = {
    "TensorArrayV3": _new,
    "TensorArrayReadV3": _read,
    "TensorArrayWriteV3": _write,
    "TensorArrayGatherV3": _gather,
    "TensorArrayScatterV3": _scatter,
    "TensorArrayConcatV3": _concat,
    "TensorArraySplitV3": _split,
    "TensorArraySizeV3": _size,
    "TensorArrayCloseV3": _close,
    "TensorListScatter": _scatter_list,
    "TensorListConcat": _concat_list,
}
ARRAY_RESULTS = {
    "TensorArrayConcatV3": ["value", "lengths"],
    "TensorListConcat": ["tensor", "lengths"],
}
"""The names by which a function tells results apart."""


def as_list_ops(node: Message, operands: list[Value], nodes: Mapping[str, Message]) -> list[Value]:
    """The node's results, from ops that are in no region yet."""
    build = ARRAY_OPS[node.op]
    if len(operands) != build.__code__.co_argcount - 1:
        raise InvalidOp(f"has the wrong number of inputs, {len(operands)}")
    maker = through_identities(operands[0]).defined_by(tf.TensorListReserve)
    return build(_Node(node, maker and nodes.get(maker.location.name)), *operands)
