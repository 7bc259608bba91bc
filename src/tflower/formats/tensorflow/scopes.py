"""The parts of a TF1 graph that run under one condition, and what its routing nodes say."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NoReturn

from tflower.errors import Error, quote
from tflower.formats.tensorflow.nodes import Port
from tflower.formats.tensorflow.protos import Message
from tflower.ir import TensorType

_SECOND_OUTPUTS = ("output_true", "value_index")


class Scope:
    """Where nodes run: everywhere, in each turn of a loop, or in one branch of a `selector`.

    A loop's body is branch 1 of its `LoopCond`.
    """

    def __init__(self, parent: Scope | None, selector: Port | None = None, branch: int = 0) -> None:
        self.parent = parent
        self.selector = selector
        self.branch = branch
        self.depth: int = parent.depth + 1 if parent else 0
        self.children: dict[Hashable, Scope] = {}
        self.loop: Loop | None = None

    def holds(self, other: Scope | None) -> bool:
        while other and other.depth > self.depth:
            other = other.parent
        return other is self


NEVER = Scope(None)
"""That of the nodes in a branch which a constant rules out."""


class Loop:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.condition: Message | None = None
        self.merges: list[Message] = []
        self.exits: list[Message] = []
        self.invariants: list[TensorType] = []


def output_number(port: Port) -> int:
    """Of a routing node."""
    return port.position + (port.group in _SECOND_OUTPUTS)


def branch_count(switch: Message) -> int:
    return int(switch.attr["num_outs"].i) if switch.op == "_SwitchN" else 2


def refuse(node: Message, problem: str) -> NoReturn:
    raise Error(f"node {quote(node.name)} ({node.op}) {problem}")
