"""How much work an op is, as far as its shapes tell."""

import math

from tflower.ir import Shape, Value

COST_OF_A_PASS = 16
"""Reading and writing an element takes about as long as this many of a layer's multiplications."""
_SUPPOSED_SIZE = 4
_LARGE = 1 << 12


def supposed_count(shape: Shape | None) -> int:
    """The number of elements, supposing that each dynamic size is a small one."""
    return math.prod(size if isinstance(size, int) else _SUPPOSED_SIZE for size in shape or ())


def is_large(x: Value) -> bool:
    """Whether an op's work on it far outweighs the cost of one more op."""
    return supposed_count(x.shape) >= _LARGE
