"""Finding each of a SavedModel's variables in its checkpoint."""

import math
from collections.abc import Mapping
from functools import cache, cached_property

import numpy as np

from tflower.errors import Error, quote
from tflower.formats.mapped import MappedFile
from tflower.formats.tensorflow.bundle import Bundle
from tflower.formats.tensorflow.nodes import (
    CALL_OPS,
    ancestors,
    data_inputs,
    parse_port,
    source_node,
)
from tflower.formats.tensorflow.protos import Message
from tflower.formats.tensorflow.tensors import (
    check_repetition,
    element_type,
    partial_shape,
    read_tensor,
    static_shape,
)
from tflower.ir import Array, Dense, InvalidOp, Location, TensorType, dense
from tflower.ir.dense import derive
from tflower.ir.graph import shape_of_type
from tflower.ir.sizes import compatible

_INIT_SIGNATURE = "__saved_model_init_op"
_INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")
_ASSIGNMENTS = ("Assign", "AssignVariableOp")
_VALUE = "/.ATTRIBUTES/VARIABLE_VALUE"


def init_ops_of(meta: Message) -> list[str]:
    """The nodes that TensorFlow runs once it has restored the variables."""
    roots = [op for name in _INIT_COLLECTIONS for op in meta.collection_def[name].node_list.value]
    if _INIT_SIGNATURE in meta.signature_def:
        roots += [info.name for info in meta.signature_def[_INIT_SIGNATURE].outputs.values()]
    return roots


class Variables:
    """Gives the value that a variable has once TensorFlow has loaded the model."""

    def __init__(self, meta_graph: Message, nodes: Mapping[str, Message], file: MappedFile) -> None:
        self._meta_graph = meta_graph
        self._nodes = nodes
        self._file = file
        self._values: dict[tuple[str, str], Dense] = {}

    def __call__(self, node: Message) -> tuple[str, Dense]:
        try:
            if node.name in self._set_after_restoring:
                name, value = f"initialized {node.name}", self._set_by_initializer(node)
            else:
                name, value = self._restored(node)
            _check_type(node, value)
        except InvalidOp as problem:
            raise problem.at(Location(node.name, node.op)) from None
        return name, value

    def _restored(self, node: Message) -> tuple[str, Dense]:
        if node.name not in self._places:
            raise Error(f"variable {quote(node.name)} has no value in the checkpoint")
        place = key, part = self._places[node.name]
        if place not in self._values:
            whole = self._bundle.tensor(key)
            self._values[place] = _take_part(whole, part) if part else whole
        return f"{key} {part}".rstrip(), self._values[place]

    def _set_by_initializer(self, node: Message) -> Dense:
        """TF1's local variables, which often hold a stream's state, are in no checkpoint."""
        writer, *others = self._set_after_restoring[node.name]
        ports = data_inputs(writer)
        if writer.op in _ASSIGNMENTS and not others and len(ports) == 2:
            source = self._nodes.get(ports[1].node)
            parts = data_inputs(source) if source is not None and source.op == "Fill" else ports[1:]
            match [self._constant(port.node) for port in parts]:
                case [Dense() as value]:
                    return value
                case [Dense() as sizes, Dense() as filling] if not filling.shape:
                    shape = static_shape(node.attr["shape"].shape)
                    if sizes.size == len(shape) and tuple(sizes.array().ravel()) == shape:
                        check_repetition(filling.array(), math.prod(shape))
                        return dense(np.broadcast_to(filling.array(), shape), filling.element)
        raise Error(f"variable {quote(node.name)} is set by the model's initialiser")

    def _constant(self, name: str) -> Dense | None:
        node = self._nodes.get(name)
        if node is None or node.op != "Const":
            return None
        return read_tensor(node.attr["value"].tensor, self._file)

    @cached_property
    def _bundle(self) -> Bundle:
        return Bundle(self._file.path)

    @cached_property
    def _places(self) -> dict[str, tuple[str, str]]:
        """For each variable node: its key, and the part of that tensor if it is not the whole."""
        if self._meta_graph.HasField("object_graph_def"):
            return self._places_by_object_graph()
        return self._places_by_saver()

    def _places_by_object_graph(self) -> dict[str, tuple[str, str]]:
        """TF2. A function's last inputs are the objects that it has captured.

        The graph has a restore op too, but for some Keras models it fills the wrong variables.
        """
        keys = self._keys_by_object()
        functions = self._meta_graph.object_graph_def.concrete_functions
        places: dict[str, tuple[str, str]] = {}
        for node in self._nodes.values():
            if node.op in CALL_OPS and node.attr["f"].func.name in functions:
                bound = functions[node.attr["f"].func.name].bound_inputs
                inputs = [name for name in node.input if not name.startswith("^")]
                pairs = zip(reversed(inputs), reversed(bound), strict=False)
                places |= {source_node(name): (keys[n], "") for name, n in pairs if n in keys}
        return places

    def _keys_by_object(self) -> dict[int, str]:
        """A key is the path to its object. Numbers would differ in a replaced checkpoint."""
        objects = self._meta_graph.object_graph_def.nodes

        @cache
        def children(number: int) -> dict[str, int]:
            listed = objects[number].children if 0 <= number < len(objects) else ()
            return {c.local_name.replace(".", "..").replace("/", ".S"): c.node_id for c in listed}

        keys = {}
        for key in self._bundle.keys_ending_in(_VALUE):
            number = 0
            for name in filter(None, key.removesuffix(_VALUE).split("/")):
                number = children(number).get(name, -1)
            if number >= 0:
                keys[number] = key
        return keys

    def _places_by_saver(self) -> dict[str, tuple[str, str]]:
        """TF1. A saver may rename variables, as for moving averages, so follow what it assigns."""
        places = {}
        lists: dict[str, list[list[str]]] = {}
        for node in ancestors(self._nodes, [self._meta_graph.saver_def.restore_op_name]):
            if node.op not in _ASSIGNMENTS or len(node.input) < 2:
                continue
            port = parse_port(node.input[1])
            source = self._nodes.get(port.node)
            if source is not None and source.op == "Identity" and source.input:
                port = parse_port(source.input[0])
                source = self._nodes.get(port.node)
            if source is not None and source.op == "RestoreV2" and len(source.input) >= 3:
                if port.node not in lists:
                    lists[port.node] = [self._strings(name) for name in source.input[1:3]]
                keys, parts = lists[port.node]
                if port.position < min(len(keys), len(parts)):
                    places[source_node(node.input[0])] = keys[port.position], parts[port.position]
        return places

    def _strings(self, reference: str) -> list[str]:
        node = self._nodes.get(source_node(reference))
        if node is None or node.op != "Const":
            return []
        tensor = node.attr["value"].tensor
        listed = [text.decode(errors="replace") for text in tensor.string_val] or [""]
        count = min(sum(dim.size for dim in tensor.tensor_shape.dim), len(self._nodes))
        return listed + listed[-1:] * (count - len(listed))

    @cached_property
    def _set_after_restoring(self) -> dict[str, list[Message]]:
        """For each node, those that might write to it."""
        roots = init_ops_of(self._meta_graph)
        # A call may write any variable that it is given, and so may an op that we do not know.
        writers = (node for node in ancestors(self._nodes, roots) if not self._only_reads(node))
        written: dict[str, list[Message]] = {}
        for node in writers:
            for reference in node.input:
                written.setdefault(source_node(reference), []).append(node)
        return written

    def _only_reads(self, node: Message) -> bool:
        if node.op == "Identity":  # Of a handle, it is another handle.
            sources = (self._nodes.get(source_node(reference)) for reference in node.input)
            return all(source is None or source.op != "VarHandleOp" for source in sources)
        return bool(node.op == "ReadVariableOp")


def _take_part(whole: Dense, part: str) -> Dense:
    """`part` is the whole's sizes, then for each axis "start,length" or "-", as in "9 4 0,5:-"."""
    try:
        extents = [
            (0, -1) if e == "-" else tuple(map(int, e.split(",")))
            for e in part.split()[-1].split(":")
        ]
        index = tuple(slice(start, None if n < 0 else start + n) for start, n in extents)
        shape = tuple(len(range(size)[cut]) for size, cut in zip(whole.shape, index, strict=True))
    except (ValueError, IndexError):
        raise InvalidOp(f"is restored from the malformed slice {quote(part)}") from None

    def take(array: Array) -> Array:
        return array[index]

    return derive(("part", part), take, [whole], whole.element, shape)


def _check_type(node: Message, value: Dense) -> None:
    element = element_type(node.attr["dtype"].type)
    shape = partial_shape(node.attr["shape"].shape) if "shape" in node.attr else None
    fits = compatible(shape_of_type(TensorType(element, shape)), value.shape)
    if element is not value.element or not fits:
        raise InvalidOp(f"the checkpoint holds {value.element} {list(value.shape)} for it")
