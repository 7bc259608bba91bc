"""What a graph is made of. Each step adds an op, or a few that a rule matches or nearly does."""

from tests.generated.steps import (
    activation,
    control_flow,
    convolution,
    elementwise,
    joining,
    matmul,
    normalization,
    reduction,
    shape,
    slicing,
)

__all__ = [
    "activation",
    "control_flow",
    "convolution",
    "elementwise",
    "joining",
    "matmul",
    "normalization",
    "reduction",
    "shape",
    "slicing",
]
