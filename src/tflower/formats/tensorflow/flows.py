"""Checking that the flow of a TF1 array holds every write that TensorFlow would show.

There a write changes the array itself, so whatever runs later sees it, through any flow.
"""

from collections.abc import Mapping

from tflower.errors import Error, quote
from tflower.formats.tensorflow.nodes import (
    ENTER_OPS,
    EXIT_OPS,
    MERGE_OPS,
    NEXT_OPS,
    SWITCH_OPS,
    Port,
    data_inputs,
    source_node,
)
from tflower.formats.tensorflow.protos import Message

_WRITING = {f"TensorArray{name}V3" for name in ("Write", "Scatter", "Split")}
_WITH_FLOW = _WRITING | {f"TensorArray{name}V3" for name in ("Read", "Gather", "Concat", "Size")}
_PASSING = ("Identity", *SWITCH_OPS, *ENTER_OPS)


class Flows:
    def __init__(self, nodes: Mapping[str, Message]) -> None:
        self._nodes = nodes
        self._writes: dict[Port, set[str]] = {}
        """For a flow, the writes so far that have made it out of date."""
        self._next_write: dict[Port, str] = {}

    def check(self, node: Message) -> None:
        """To be called for each array op that is needed, after its inputs."""
        if node.op not in _WITH_FLOW or not (inputs := data_inputs(node)):
            return
        path = self._path(inputs[-1])
        earlier = self._writes.get(path[-1], set()) - {node.name}
        if earlier and (missed := self._run_before(node, earlier)):
            raise _misses(node.name, missed)
        if node.op in _WRITING:
            self._note_write(node, path)

    def _note_write(self, node: Message, path: list[Port]) -> None:
        if any(self._op(port) in ENTER_OPS for port in path):
            raise Error(f"node {quote(node.name)} writes to an array that its loop does not carry")
        in_branch = next((port for port in path if self._op(port) != "Identity"), path[-1])
        if (other := self._next_write.setdefault(in_branch, node.name)) != node.name:
            raise _misses(node.name, other)
        flow: Port | None = path[-1]
        while flow and node.name not in self._writes.setdefault(flow, set()):
            self._writes[flow].add(node.name)
            flow = self._before_loop(flow)

    def _op(self, port: Port) -> str:
        return str(self._nodes[port.node].op) if port.node in self._nodes else ""

    def _path(self, port: Port) -> list[Port]:
        """Back to where the flow was made."""
        path = {port: None}
        while self._op(port) in _PASSING:
            port = next(iter(data_inputs(self._nodes[port.node])), port)
            if port in path:
                break
            path[port] = None
        return list(path)

    def _before_loop(self, flow: Port) -> Port | None:
        inputs = data_inputs(self._nodes[flow.node]) if self._op(flow) in MERGE_OPS else ()
        return next((self._path(port)[-1] for port in inputs if self._op(port) in ENTER_OPS), None)

    def _run_before(self, node: Message, writes: set[str]) -> str | None:
        """One that the node waits for. Earlier turns count only in loops that have ended."""
        todo, seen = [(node, 0)], {node.name}
        for node, ended in todo:  # It grows meanwhile.
            if node.name in writes:
                return str(node.name)
            if ended or node.op not in NEXT_OPS:
                ended = max(ended + (node.op in EXIT_OPS) - (node.op in ENTER_OPS), 0)
                sources = sorted(set(map(source_node, node.input)) - seen)
                seen.update(sources)
                todo += [(self._nodes[name], ended) for name in sources if name in self._nodes]
        return None


def _misses(name: str, write: str) -> Error:
    return Error(
        f"node {quote(name)} takes an array as it was before the write {quote(write)}; "
        "use the array that the write returns"
    )
