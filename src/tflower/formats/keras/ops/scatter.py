"""Ops that write elements to given positions, or combine them by segment."""

from collections.abc import Callable
from typing import Any

from tflower.dialects import tf
from tflower.errors import Unsupported
from tflower.formats.keras.building import choice
from tflower.formats.keras.calls import Call
from tflower.formats.keras.ops.declaring import op, ops
from tflower.formats.keras.ops.operands import alike, integers, require_checked_indices, tensor
from tflower.ir import OpDef, Value

_UPDATES = {
    "update": tf.TensorScatterUpdate,
    "add": tf.TensorScatterAdd,
    "sub": tf.TensorScatterSub,
    "max": tf.TensorScatterMax,
    "min": tf.TensorScatterMin,
}


@op("Scatter scatter_nd")
def _scatter(
    _: Call, indices: Any, updates: Any, shape: Any, bad_indices_policy: str = ""
) -> Value:
    require_checked_indices(bad_indices_policy)
    positions = integers(indices)
    return tf.ScatterNd(positions, tensor(updates), tensor(shape, positions.element))


@op("ScatterUpdate")
def _update(call: Call, x: Any, indices: Any, updates: Any, reduction: str | None = None) -> Value:
    name = choice(reduction or "update", " ".join(_UPDATES), "reduction")
    return _updating(_UPDATES[name])(call, x, indices, updates)


def _updating(definition: OpDef) -> Callable[..., Value]:
    def build(
        call: Call, x: Value, indices: Any, updates: Any, bad_indices_policy: str = ""
    ) -> Value:
        require_checked_indices(bad_indices_policy)
        x, updates = alike(call, x, updates)
        return definition(x, integers(indices), updates)

    return build


ops(_updating, {f"tensor_scatter_nd_{name}": definition for name, definition in _UPDATES.items()})


@op("SliceUpdate")
def _slice_update(call: Call, x: Any, start_indices: Any, updates: Any) -> Value:
    return tf.XlaDynamicUpdateSlice(*alike(call, x, updates), integers(start_indices))


def _by_segment(definition: OpDef) -> Any:
    def build(_: Call, x: Any, segment_ids: Any, num_segments: Any = None) -> Value:
        if num_segments is None:
            raise Unsupported("it needs num_segments")
        return definition(tensor(x), integers(segment_ids), integers(num_segments))

    return build


ops(
    _by_segment,
    {
        "SegmentMax math.unsorted_segment_max": tf.UnsortedSegmentMax,
        "SegmentSum math.unsorted_segment_sum": tf.UnsortedSegmentSum,
    },
)
