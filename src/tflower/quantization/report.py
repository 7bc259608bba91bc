"""What quantization did to a model."""

from collections.abc import Sequence
from typing import NamedTuple


class Report(NamedTuple):
    error: float | None
    float_ops: Sequence[tuple[str, str, str]]
