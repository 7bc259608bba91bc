"""The types that preprocessing layers take and give."""

from typing import Any

from tflower.errors import Unsupported
from tflower.formats.keras.calls import Call
from tflower.ir import Value


def as_computed(call: Call, x: Any) -> Value:
    """In the layer's own type. Keras 3 casts even integers to it, in `predict`."""
    if not isinstance(x, Value):
        raise Unsupported("it is given a dict, and only a single tensor is supported")
    if call.version < (2, 8) and not x.element.is_float:
        return x
    return call.typed(x, call.policy or call.element)


def as_floats(call: Call, x: Any) -> Value:
    if call.policy and not call.policy.is_float:
        raise Unsupported(f"it computes in {call.policy}, and only floats are supported")
    return call.floats(as_computed(call, x))


def passed_on(call: Call, x: Value) -> Value:
    """For a layer that only casts. Where Keras returns the very same tensor, it keeps its mask."""
    y = as_computed(call, x)
    is_given_a_batch_axis = call.version >= (3, 6) and x.rank == 3
    is_same = call.element_of(x) is call.element_of(y) and not is_given_a_batch_axis
    return call.with_mask(y, call.mask_of(x) if is_same else None)
