"""Ops that select some of a tensor's elements."""

from typing import Any

from tflower.formats.keras.building import index
from tflower.formats.keras.calls import Call
from tflower.formats.keras.nests import as_list
from tflower.formats.keras.ops.declaring import op
from tflower.formats.keras.ops.operands import tensor
from tflower.ir import Value


@op("GetItem __operators__.getitem", slice_spec="key")
def _get_item(_: Call, x: Any, key: Any) -> Value:
    """Keras 2 saves a slice as a dict."""
    keys = [slice(k["start"], k["stop"], k["step"]) if type(k) is dict else k for k in as_list(key)]
    return index(tensor(x), keys)
