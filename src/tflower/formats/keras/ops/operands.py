"""Turning an op's arguments into tensors, of the types that Keras 3 or TensorFlow gives them."""

from typing import Any

import numpy as np

from tflower.dialects import tf
from tflower.dialects.tf.casting import cast_to
from tflower.errors import Unsupported
from tflower.formats.keras.building import axes_of, choice, constant
from tflower.formats.keras.calls import Call, held_as
from tflower.formats.keras.elements import promoted
from tflower.formats.keras.nests import flatten, is_sequence
from tflower.formats.keras.ops.folding import folded
from tflower.formats.keras.serialization import element_named
from tflower.ir import ElementType, Value
from tflower.ir.types import BOOL, F32, I32, I64, STRING

_LITERALS = {"b": BOOL, "i": I32, "u": I32, "f": F32, "U": STRING}


def tensor(x: Any, element: ElementType | None = None) -> Value:
    """Numbers and lists take the type of the tensors among them, or else `element`."""
    if isinstance(x, Value):
        return folded(x)
    if is_sequence(x) and (values := [v for v in flatten(x) if isinstance(v, Value)]):
        return folded(tf.Pack(*(tensor(part, values[0].element) for part in x)))
    array = np.asarray(x)
    if array.dtype.kind not in _LITERALS:
        raise Unsupported("one of its arguments is missing, or is not made of numbers")
    natural = _LITERALS[array.dtype.kind]
    if natural is I32 and (array.astype(np.int32) != array).any():
        natural = I64
    element = held_as(element or natural)
    if STRING in (natural, element) and natural is not element:
        raise Unsupported("it mixes strings and numbers")
    if element is STRING:
        return constant(np.char.encode(array).astype(object), STRING)
    converted = array.astype(element.dtype)
    if natural.is_integer and element.is_integer and (converted != array).any():
        raise Unsupported(f"one of its constants does not fit in {element.numpy_name}")
    return constant(converted, element)


def integers(x: Any) -> Value:
    """Sizes, axes or positions."""
    return tensor(x, I32)


def vector(x: Any) -> Value:
    """As `integers`, where one number may stand for a list of one."""
    value = integers(x)
    return tf.Reshape(value, [1]) if value.rank == 0 else value


def known(x: Any) -> Any:
    """For an argument that has to be a number, or a list of them, before the model runs."""
    if not any(isinstance(leaf, Value) for leaf in flatten(x)):
        return x
    value = integers(x)
    if (numbers := value.ints()) is None:
        raise Unsupported("one of its arguments must be a constant; see --input-shape")
    return numbers[0] if value.rank == 0 else list(numbers)


def require_checked_indices(policy: str) -> None:
    choice(policy or "DEFAULT", "DEFAULT ERROR", "bad_indices_policy")


def axes(x: Value, axis: Any) -> list[int]:
    return axes_of(x, known(axis))


def flat_unless(x: Value, axis: Any) -> tuple[Value, int]:
    """As in numpy, no axis means the only one of the flattened tensor."""
    return (tf.Reshape(x, [-1]), 0) if axis is None else (x, axes(x, axis)[0])


def truths(x: Any) -> Value:
    return cast_to(tensor(x), BOOL)


def as_dtype(call: Call, y: Value, dtype: str | None) -> Value:
    return y if dtype is None else call.cast(y, element_named(dtype))


def alike(call: Call, *operands: Any, weak: bool = True) -> list[Value]:
    """In one type. Some ops of Keras 3 take a Python number not as `weak`, but as 32 bits."""
    if call.generation == 2:
        values = [leaf for leaf in flatten(operands) if isinstance(leaf, Value)]
        element = (values[0] if values else tensor(operands[0])).element
        return [tensor(x, element) for x in operands]
    given = [x if weak and type(x) in (int, float) else tensor(x) for x in operands]
    strong = {x.element for x in given if isinstance(x, Value)}
    element = promoted(call, strong, set(map(type, given)))
    return [cast_to(tensor(x, element), element) for x in given]
