"""What a file tells of a model that cannot be turned into IR."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tflower.ir import ElementType, TensorType
from tflower.ir.locations import Fault

Tensors = Mapping[str, TensorType]


class Outline(NamedTuple):
    signatures: Mapping[str, tuple[Tensors, Tensors | None]]
    """The inputs, and the outputs if they are known."""
    kinds: Sequence[str] | None
    """Of each node or layer."""
    weights: Sequence[tuple[ElementType, int]] | None = None
    """The type and the number of elements of each."""
    faults: Sequence[Fault] = ()
