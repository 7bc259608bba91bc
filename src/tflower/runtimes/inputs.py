"""Fitting a user's arrays to a model's inputs, without changing what they mean."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from tflower.errors import Error, quote, quote_all
from tflower.ir import Array, ElementType, TensorType
from tflower.ir.graph import shape_of_type
from tflower.ir.sizes import compatible
from tflower.ir.types import STRING

_POSITIONAL_PREFIXES = ("arr_", "in")
_ROUNDED = {("float64", "float32"), ("complex128", "complex64")}
"""numpy makes the first of each pair by default, so rounding it is what the user means."""


def matching_name(name: str, given: Collection[str]) -> str | None:
    """TensorFlow calls a node's first output both `x` and `x:0`."""
    spellings = (name, f"{name}:0", name.removesuffix(":0"))
    return next((spelling for spelling in spellings if spelling in given), None)


def keys_by_input(
    given: Sequence[str],
    is_sole: bool,
    wanted: Mapping[str, TensorType],
    tell: Callable[[str], None],
) -> Mapping[str, str]:
    """Which of the `given` arrays is for each input. With `is_sole`, the one array has no name."""
    if is_sole:
        if len(wanted) != 1:
            raise Error(f"it holds one array, but the model's inputs are {listed(wanted)}")
        return dict(zip(wanted, given, strict=True))
    present = set(given)
    spare = present - wanted.keys()  # A key that is one input's own name is no alias of another.
    found = ((name, name if name in present else matching_name(name, spare)) for name in wanted)
    named = {name: key for name, key in found if key}
    if len(named) == len(wanted):
        return named
    for prefix in () if named else _POSITIONAL_PREFIXES:
        keys = {name: f"{prefix}{position}" for position, name in enumerate(wanted)}
        if set(keys.values()) == set(filter(re.compile(f"{prefix}[0-9]+").fullmatch, present)):
            if len(keys) > 1:  # The order that the data's author had in mind may be another.
                tell(f"note: taking {', '.join(f'{k} as {quote(n)}' for n, k in keys.items())}")
            return keys
    raise Error(
        f"it has no array for input {quote_all(name for name in wanted if name not in named)}; "
        f"its arrays are {quote_all(given)}, and the model's inputs are {listed(wanted)}"
    )


def listed(tensors: Mapping[str, TensorType]) -> str:
    return ", ".join(f"{quote(n)} ({describe(t)})" for n, t in tensors.items()) or "none"


def describe(tensor: TensorType) -> str:
    sizes = [-1 if size is None else size for size in tensor.shape or ()]
    shape = "of any shape" if tensor.shape is None else sizes
    return f"{_type_name(tensor.element)} {shape}"


def mismatch(name: str, tensor: TensorType, array: Any) -> Error:
    given = "string" if array.dtype.kind in "SUO" else array.dtype.name
    found = f"{given} {list(array.shape)}"
    return Error(f"input {quote(name)} must be {describe(tensor)}, but is {found}")


def check_shape(name: str, tensor: TensorType, array: Any) -> None:
    if not compatible(array.shape, shape_of_type(tensor)):
        raise mismatch(name, tensor, array)


def may_round(given: np.dtype[Any], wanted: np.dtype[Any]) -> bool:
    return (given.name, wanted.name) in _ROUNDED


def kind_of(dtype: np.dtype[Any]) -> str:
    """numpy's letter, but one for all integers, and one for all floats."""
    return "f" if "float" in dtype.name else dtype.kind.replace("u", "i")


def with_text_as_bytes(array: Array) -> Array:
    """From Python, strings may come as objects."""
    is_text = array.dtype.hasobject and all(isinstance(x, str | bytes) for x in array.flat)
    if not is_text:
        return array
    encoded = [x.encode() if isinstance(x, str) else x for x in array.flat]
    return np.array(encoded, bytes).reshape(array.shape)


def fitted(name: str, tensor: TensorType, array: Array, dtype: np.dtype[Any]) -> Array:
    """`array` as `dtype`, in which the runtime takes the elements of `tensor`."""
    check_shape(name, tensor, array)
    if tensor.element is STRING and array.dtype.kind in "SU":
        try:
            return np.asarray(np.char.encode(array) if array.dtype.kind == "U" else array, object)
        except UnicodeError:
            raise Error(f"input {quote(name)} holds text that UTF-8 cannot encode") from None
    if array.dtype == np.dtype(f"V{dtype.itemsize}") and dtype.type.__module__ == "ml_dtypes":
        array = array.view(dtype)  # numpy saves a type that it lacks, such as bfloat16, as bytes.
    if kind_of(array.dtype) != kind_of(dtype) or dtype.hasobject:
        raise mismatch(name, tensor, array)
    with np.errstate(all="ignore"):
        cast = array.astype(dtype, order="C", copy=False)
    if array.dtype != dtype and (changed := array[_changed(array, cast)]).size:
        raise Error(f"input {quote(name)} must be {dtype.name}, which cannot hold {changed[0]!s}")
    return cast


def _changed(array: Array, cast: Array) -> Array:
    if may_round(array.dtype, cast.dtype):
        return np.asarray(np.isfinite(array) & ~np.isfinite(cast))
    if kind_of(array.dtype) == "i":
        return np.asarray(array != cast)
    return np.asarray((array != cast.astype(array.dtype)) & ~np.isnan(array))


def _type_name(element: ElementType) -> str:
    if element is STRING:
        return "string"
    return element.name if element.dtype.hasobject else element.dtype.name
