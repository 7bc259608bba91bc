"""TensorFlow's nodes: the kinds that shape a graph, and how they refer to each other."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from tflower.errors import Error, quote
from tflower.formats.tensorflow.protos import Message

MOST_NODES = 2_000_000

REFERENCE_OPS = ("VariableV2", "Variable")
VARIABLE_OPS = ("VarHandleOp", *REFERENCE_OPS)
PLACEHOLDER_OPS = ("Placeholder", "PlaceholderV2")
CALL_OPS = ("PartitionedCall", "StatefulPartitionedCall")
IF_OPS = ("If", "StatelessIf")
CASE_OPS = ("Case", "StatelessCase")
WHILE_OPS = ("While", "StatelessWhile")
SWITCH_OPS = ("Switch", "RefSwitch", "_SwitchN")
MERGE_OPS = ("Merge", "RefMerge")
ENTER_OPS = ("Enter", "RefEnter")
EXIT_OPS = ("Exit", "RefExit")
NEXT_OPS = ("NextIteration", "RefNextIteration")
ROUTING_OPS = frozenset((*SWITCH_OPS, *MERGE_OPS, *ENTER_OPS, *EXIT_OPS, *NEXT_OPS, "LoopCond"))


class Port(NamedTuple):
    """An output of a node. In a function, `group` names one of the op's outputs, maybe a list."""

    node: str
    position: int = 0
    group: str = ""


@lru_cache(maxsize=4096)  # Functions that wrap each other have the same names for their inputs.
def parse_port(reference: str) -> Port:
    node, colon, number = reference.rpartition(":")
    if not colon or not number.isdecimal() or len(number) > 9:
        return Port(reference)
    node, _, group = node.partition(":")
    return Port(node, int(number), group)


def source_node(reference: str) -> str:
    """The node behind a data or control input."""
    return reference.lstrip("^").partition(":")[0]


def inputs_of(node: Message) -> tuple[list[Port], list[str]]:
    """Its data inputs, and its control inputs."""
    ports, controls = [], []
    for name in node.input[:]:  # Going through protobuf's own list ends in a costly exception.
        if name[:1] == "^":
            controls.append(name[1:])
        else:
            ports.append(parse_port(name))
    return ports, controls


def data_inputs(node: Message) -> list[Port]:
    return inputs_of(node)[0]


def control_inputs(node: Message) -> list[str]:
    return inputs_of(node)[1]


def by_name(nodes: Iterable[Message]) -> dict[str, Message]:
    listed = list(nodes)
    named = {node.name: node for node in listed}
    if len(named) < len(listed):
        repeated = next(node.name for node in listed if named[node.name] is not node)
        raise Error(f"two nodes are named {quote(repeated)}")
    return named


def ancestors(nodes: Mapping[str, Message], roots: Iterable[str]) -> Iterator[Message]:
    """The nodes that `roots` depend on, themselves included."""
    todo, seen = [source_node(root) for root in roots], set()
    while todo:
        name = todo.pop()
        if name not in seen and name in nodes:
            seen.add(name)
            yield nodes[name]
            todo += map(source_node, nodes[name].input)
