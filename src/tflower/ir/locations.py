"""Where an op came from."""

from __future__ import annotations

from typing import NamedTuple

from tflower.errors import quote


class Location(NamedTuple):
    """A node of the source model, with the locations of any others that were fused into it."""

    name: str
    op_type: str = ""
    fused: tuple[Location, ...] = ()

    def describe(self) -> str:
        node = f"node {quote(self.name)}"
        return f"{node} ({quote(self.op_type)[1:-1]})" if self.op_type else node


NOWHERE = Location("")
