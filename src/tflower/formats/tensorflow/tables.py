"""Finding what fills each hash table. TensorFlow runs that when it loads a model."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

from tflower.errors import quote
from tflower.formats.containment import is_inside
from tflower.formats.tensorflow.nodes import (
    CALL_OPS,
    Port,
    ancestors,
    by_name,
    data_inputs,
    source_node,
)
from tflower.formats.tensorflow.protos import Message
from tflower.formats.tensorflow.vocabulary import read_vocabulary
from tflower.ir import Dense, InvalidOp

TABLE_OP = "HashTableV2"
FROM_FILE_OP = "InitializeTableFromTextFileV2"
FILLING_OPS = ("InitializeTableV2", "LookupTableImportV2", FROM_FILE_OP)

_MOST_CALLS = 64


class Loading(NamedTuple):
    """The nodes that a SavedModel runs when it is loaded, and those that stand for its files."""

    init_ops: Sequence[str] = ()
    assets: Mapping[str, str] = {}


class Tables:
    def __init__(
        self,
        nodes: Mapping[str, Message],
        library: Mapping[str, Message],
        graph_file: Path,
        loading: Loading,
    ) -> None:
        self._nodes = nodes
        self._library = library
        self._graph_file = graph_file
        self._init_ops, self._assets = loading
        self._contents: dict[str, tuple[Dense, Dense]] = {}

    def fillers_for(self, outputs: Sequence[Port]) -> list[str]:
        """The nodes to run before these, but for those that read a file."""
        needed = ancestors(self._nodes, (port.node for port in outputs)) if self._fillers else ()
        fillers = (node for table in needed for node in self._fillers.get(table.name, ()))
        return sorted({node.name for node in fillers if not self._file_reader(node)})

    def contents_from_file(self, table: Message) -> tuple[Dense, Dense] | None:
        readers = filter(None, map(self._file_reader, self._fillers.get(table.name, ())))
        for reader, handle, file_name in readers:
            if handle == table.name and table.name not in self._contents:
                self._contents[table.name] = read_vocabulary(self._path(file_name), table, reader)
        return self._contents.get(table.name)

    @cached_property
    def _fillers(self) -> dict[str, list[Message]]:
        tables = {name for name, node in self._nodes.items() if node.op == TABLE_OP}
        if not tables:
            return {}
        candidates = [node for node in self._nodes.values() if node.op in FILLING_OPS]
        candidates += [n for n in ancestors(self._nodes, self._init_ops) if n.op in CALL_OPS]
        fillers: dict[str, list[Message]] = {}
        for node in candidates:
            for name in tables.intersection(port.node for port in data_inputs(node)):
                fillers.setdefault(name, []).append(node)
        return fillers

    def _file_reader(self, node: Message) -> tuple[Message, str, str] | None:
        """The node that reads, maybe in a function, and the graph's nodes for its two inputs."""
        todo = [(node, [port.node for port in data_inputs(node)])]
        for node, inputs in todo:  # It grows meanwhile.
            if node.op == FROM_FILE_OP and len(inputs) == 2:
                return node, inputs[0], inputs[1]
            if node.op in CALL_OPS and len(todo) < _MOST_CALLS:
                todo += self._nodes_called(node.attr["f"].func.name, inputs)
        return None

    def _nodes_called(self, name: str, inputs: list[str]) -> Iterator[tuple[Message, list[str]]]:
        if name not in self._library:
            return
        function = self._library[name]
        given = dict(zip((arg.name for arg in function.signature.input_arg), inputs, strict=False))
        nodes = by_name(function.node_def)
        for node in nodes.values():
            if node.op in (FROM_FILE_OP, *CALL_OPS):
                sources = (_before_identities(nodes, port.node) for port in data_inputs(node))
                yield node, [given.get(source, "") for source in sources]

    @cached_property
    def _assigned(self) -> dict[str, str]:
        """TF2 passes an asset's name through a variable."""
        writes = (n for n in ancestors(self._nodes, self._init_ops) if n.op == "AssignVariableOp")
        return {ports[0].node: ports[-1].node for ports in map(data_inputs, writes) if ports}

    def _path(self, name: str) -> Path:
        name = _before_identities(self._nodes, name)
        node = self._nodes.get(name)
        if node is not None and node.op == "ReadVariableOp" and data_inputs(node):
            name = self._assigned.get(data_inputs(node)[0].node, name)
        if name in self._assets:
            given = Path("assets", self._assets[name])
        elif node is not None and len(texts := node.attr["value"].tensor.string_val) == 1:
            given = Path(texts[0].decode(errors="surrogateescape"))
        else:
            raise InvalidOp("the name of its file is neither an asset nor a constant")
        path = self._graph_file.parent / given
        with suppress(OSError):
            if is_inside(path, self._graph_file) and path.is_file():
                return path
        raise InvalidOp(f"{quote(str(given))} is not a file inside the model's folder")


def with_plain_tables(
    nodes: Mapping[str, Message], library: Mapping[str, Message]
) -> Mapping[str, Message]:
    """A model that was loaded and saved again makes each table by a call."""
    tables, sole_node = {}, cache(partial(_sole_node, library))
    for call in (node for node in nodes.values() if node.op in CALL_OPS):
        if (made := _table_made_by(call, sole_node)) is not None:
            tables[call.name] = copy.deepcopy(made)
            tables[call.name].name = call.name
    return {**nodes, **tables} if tables else nodes


def _table_made_by(node: Message, sole_node: Callable[[str], Message | None]) -> Message | None:
    """If its function, and each that it calls, does nothing else."""
    for _ in range(_MOST_CALLS):
        if node is None or node.input or node.op not in CALL_OPS:
            break
        node = sole_node(node.attr["f"].func.name)
    return node if node is not None and node.op == TABLE_OP and not node.input else None


def _sole_node(library: Mapping[str, Message], name: str) -> Message | None:
    """The one node of a function that does any work, if the function returns just its result."""
    if name not in library or len(library[name].ret) != 1:
        return None
    nodes = by_name(library[name].node_def)
    working = [name for name, inner in nodes.items() if inner.op not in ("Identity", "NoOp")]
    (returned,) = library[name].ret.values()
    is_sole = working == [_before_identities(nodes, source_node(returned))]
    return nodes[working[0]] if is_sole else None


def _before_identities(nodes: Mapping[str, Message], name: str) -> str:
    seen = set()
    while name in nodes and name not in seen and nodes[name].op == "Identity":
        seen.add(name)
        name = next((port.node for port in data_inputs(nodes[name])), name)
    return name
