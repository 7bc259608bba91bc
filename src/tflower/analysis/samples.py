"""Arrays that are named for one signature's tensors, as calls."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from tflower.analysis.calls import Call
from tflower.errors import Error, quote, quote_all
from tflower.ir import Array, TensorType
from tflower.ir.graph import shape_of_type
from tflower.ir.sizes import compatible
from tflower.ir.types import F32, QuantizedType
from tflower.quantization.bench import real_values
from tflower.runtimes import inputs
from tflower.runtimes.entry import Entry

MOST_CALLS = 16
"""For one signature. The reference interpreter is slow."""


def calls_of(
    entry: Entry, arrays: Mapping[str, Array], is_sole: bool, tell: Callable[[str], None]
) -> list[Call]:
    """With `is_sole`, the one array has no name."""
    keys = inputs.keys_by_input(list(arrays), is_sole, entry.inputs, lambda _: None)
    spare = arrays.keys() - keys.values()
    expected = {}
    for place, name in enumerate(entry.outputs):
        if key := inputs.matching_name(name, spare) or inputs.matching_name(f"out{place}", spare):
            expected[place] = key
    if unused := sorted(spare - set(expected.values())):
        outputs = quote_all(entry.outputs)
        tell(f"warning: {quote_all(unused)} in the data is not checked; the outputs are {outputs}")
    given = [(name, tensor, arrays[keys[name]]) for name, tensor in entry.inputs.items()]
    count = _count_of_samples(given)
    if count > MOST_CALLS:
        tell(f"note: taking the first {MOST_CALLS} of {count:,} samples")
    outputs_by_place = list(entry.outputs.items())
    return [
        Call(
            entry.key,
            [
                _input(name, tensor, _sample(array, tensor, n, count))
                for name, tensor, array in given
            ],
            {
                place: _output(*outputs_by_place[place], arrays[key], n, count)
                for place, key in expected.items()
            },
        )
        for n in range(min(count, MOST_CALLS))
    ]


def _count_of_samples(given: Sequence[tuple[str, TensorType, Array]]) -> int:
    """Arrays that are too long for their inputs, or that have one more axis, hold several."""
    for _, tensor, array in given:
        if tensor.shape is None or compatible(array.shape, shape_of_type(tensor)):
            continue
        if array.ndim == len(tensor.shape) + 1:
            return max(len(array), 1)
        if array.ndim and array.ndim == len(tensor.shape) and tensor.shape[0]:
            return max(len(array) // tensor.shape[0], 1)
    return 1


def _sample(array: Array, tensor: TensorType, number: int, count: int) -> Array:
    if tensor.shape is not None and array.ndim == len(tensor.shape) + 1 and len(array) == count:
        return array[number, ...]
    if count == 1 or not array.ndim or len(array) % count:
        return array
    return np.split(array, count)[number]


def _input(name: str, tensor: TensorType, array: Array) -> Array:
    element = tensor.element
    if isinstance(element, QuantizedType):
        if array.dtype.kind == "f":
            return inputs.fitted(name, tensor._replace(element=F32), array, F32.dtype)
        return real_values(inputs.fitted(name, tensor, array, element.dtype), element)
    return inputs.fitted(name, tensor, inputs.with_text_as_bytes(array), element.dtype)


def _output(name: str, tensor: TensorType, array: Array, number: int, count: int) -> Array:
    """In the output's own type, if it is of that kind. Its shape is for the comparison to judge."""
    array, element = _sample(array, tensor, number, count), tensor.element
    if element.is_float and inputs.kind_of(array.dtype) == "f":
        with np.errstate(over="ignore"):
            return array.astype(element.dtype)
    if element.is_opaque and not isinstance(element, QuantizedType):
        return array
    try:
        return _input(name, tensor._replace(shape=None), array)
    except Error:
        found = "strings" if array.dtype.kind in "SUO" else array.dtype.name
        wanted = inputs.describe(tensor)
        raise Error(f"output {quote(name)} is {wanted}, which its {found} do not fit") from None
