"""Ops that deal rows out to several tensors, and put them together again."""

import numpy as np

from tflower.ir import UNKNOWN, Array, Effect, Inferred, Semantics, Shape, Size, Value
from tflower.kernels.checks import as_shape, equal_shape, index_entries, require, same_element
from tflower.kernels.constant_shapes import known_elements
from tflower.kernels.creation import zero_of
from tflower.kernels.segments import count_from_ids

_MOST_PARTITIONS = 1 << 12


def _row_shape(x: Value, ids: Value) -> Shape | None:
    index_entries(ids)
    if x.shape is None or ids.shape is None:
        return None
    equal_shape([x.shape[: len(ids.shape)], ids.shape])
    return x.shape[len(ids.shape) :]


def _infer_partition(x: Value, partitions: Value, num_partitions: int) -> list[Inferred]:
    allowed = f"from 1 to {_MOST_PARTITIONS}"
    require(1 <= num_partitions <= _MOST_PARTITIONS, f"its num_partitions must be {allowed}")
    row, known = _row_shape(x, partitions), known_elements(partitions)
    counts: list[Size] = [UNKNOWN] * num_partitions
    if known is not None:
        _require_partitions(known, num_partitions)
        counts = np.bincount(known.ravel(), minlength=num_partitions).tolist()
    return [(x.element, None if row is None else as_shape((count, *row))) for count in counts]


def _require_partitions(partitions: Array, count: int) -> None:
    require(((partitions >= 0) & (partitions < count)).all(), "names a partition that it lacks")


def _partition(x: Array, partitions: Array, num_partitions: int) -> list[Array]:
    _require_partitions(partitions, num_partitions)
    return [x[partitions == number] for number in range(num_partitions)]


def _infer_stitch(*operands: Value) -> Inferred:
    count, odd = divmod(len(operands), 2)
    require(count and not odd, "takes one or more lists of indices, and as many of rows")
    places, parts = operands[:count], operands[count:]
    row = equal_shape(list(map(_row_shape, parts, places)))
    for known in map(known_elements, places):
        require(known is None or (known >= 0).all(), "has a negative index")
    return same_element(*parts), None if row is None else as_shape((count_from_ids(*places), *row))


def _stitch(*operands: Array) -> Array:
    """Of equal indices, the last one counts. A row that none names is 0."""
    places, parts = operands[: len(operands) // 2], operands[len(operands) // 2 :]
    require(all((at >= 0).all() for at in places), "has a negative index")
    count = max(at.max(initial=-1) for at in places) + 1
    dtype = parts[0].dtype
    result = np.full((count, *parts[0].shape[places[0].ndim :]), zero_of(dtype), dtype)
    for at, part in zip(places, parts, strict=True):
        require(part.shape == at.shape + result.shape[1:], "needs a row for each index")
        result[at] = part
    return result


DYNAMIC_PARTITION = Semantics(_infer_partition, _partition, effects=Effect.MAY_FAIL)
DYNAMIC_STITCH = Semantics(_infer_stitch, _stitch, effects=Effect.MAY_FAIL)
