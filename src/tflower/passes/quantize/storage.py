"""Making a copy of a float module whose weights take less room. Its activations stay in float."""

import enum
from collections.abc import Mapping
from typing import NamedTuple

from tflower.ir import Module
from tflower.passes.quantize.knowledge import Knowledge
from tflower.passes.quantize.nodes import Graph, Node


class Storage(enum.Enum):
    FLOAT16 = "float16"
    DYNAMIC = "dynamic"
    INT8 = "weight-only-int8"
    INT4 = "weight-only-int4"


class Stored(NamedTuple):
    """`forms` says in a word how each node's weights are stored, and `reasons` why others that
    have weights keep them in float."""

    module: Module
    forms: dict[Node, str]
    reasons: dict[Node, str]


def to_storage(
    graph: Graph, wanted: Mapping[Node, Storage], knowledge: Knowledge, kept: Mapping[Node, str]
) -> Stored:
    """`kept` says why some nodes must keep their weights as they are."""
    raise NotImplementedError
