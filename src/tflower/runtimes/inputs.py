"""Fitting a user's arrays to a model's inputs, without changing what they mean."""

from collections.abc import Collection
from typing import Any

import numpy as np

from tflower.errors import Error, quote
from tflower.ir import Array, ElementType, TensorType
from tflower.ir.graph import shape_of_type
from tflower.ir.sizes import compatible
from tflower.ir.types import STRING

_ROUNDED = {("float64", "float32"), ("complex128", "complex64")}
"""numpy makes the first of each pair by default, so rounding it is what the user means."""


def matching_name(name: str, given: Collection[str]) -> str | None:
    """TensorFlow calls a node's first output both `x` and `x:0`."""
    spellings = (name, f"{name}:0", name.removesuffix(":0"))
    return next((spelling for spelling in spellings if spelling in given), None)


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
