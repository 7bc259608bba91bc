"""The `stablehlo` dialect itself, and what the declarations of its ops have in common."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from tflower.ir import Dialect, Inferred, InvalidOp, Shape, Value
from tflower.ir.attributes import Derived
from tflower.ir.sizes import show_shape
from tflower.ir.types import I64, foreign_type
from tflower.kernels.checks import as_shape, index_entries, of_rank, require

DIALECT = Dialect("stablehlo")
DIALECT.has_array_attributes = DIALECT.omits_defaults = DIALECT.has_exact_types = True
DIALECT.enums = {"comparison_direction": "comparison_direction", "compare_type": "comparison_type"}
# Hints, on which no result depends.
DIALECT.neutral_attributes = frozenset(
    "precision_config known_expanding_dimensions known_nonexpanding_dimensions".split()
)
DIALECT.add_alias("mhlo")
declare = DIALECT.declare


def _result_sizes(results: Sequence[Value]) -> tuple[int, ...]:
    shape = results[0].type.shape if results else None
    return (-1,) if shape is None else tuple(-1 if size is None else size for size in shape)


RESULT_SHAPE = Derived(tuple, _result_sizes)
"""For an op whose static result shape only its type tells."""


def static_result(shape: tuple[int, ...]) -> Shape:
    require(min(shape, default=0) >= 0, "its result must have a static shape")
    return as_shape(shape)


def if_ranked(infer: Callable[..., Inferred]) -> Callable[..., Inferred]:
    """MHLO has unranked tensors. With one among the operands, there is nothing to check."""

    @wraps(infer)
    def infer_if_ranked(*operands: Value, **attrs: Any) -> Inferred:
        if any(operand.shape is None for operand in operands):
            return attrs.get("element", operands[0].element), None
        return infer(*operands, **attrs)

    return infer_if_ranked


def shape_of(x: Value) -> Shape:
    """For a shape rule under `if_ranked`."""
    assert x.shape is not None
    return x.shape


def sizes_in(vector: Value, role: str) -> Shape:
    """What is known of the entries of an operand that has one for each axis."""
    of_rank(vector, 1, role)
    entries = index_entries(vector)
    if entries is None:
        raise InvalidOp(f"its {role} must have a static length, but is {show_shape(vector.shape)}")
    return tuple(entries)


def sizes_or_indices_in(vector: Value, role: str) -> Shape:
    """As `sizes_in`, for an operand whose elements may be of MLIR's type `index`."""
    is_index = vector.element is foreign_type("index")
    return sizes_in(Value(I64, vector.shape) if is_index else vector, role)


def check_axes(axes: Sequence[int], rank: int, role: str) -> None:
    if len(set(axes)) < len(axes) or not all(0 <= axis < rank for axis in axes):
        raise InvalidOp(f"its {role} {list(axes)} must be different axes below {rank}")


def check_length(entries: Sequence[Any], count: int, role: str) -> None:
    if len(entries) != count:
        raise InvalidOp(f"its {role} must have {count} entries, but has {len(entries)}")
