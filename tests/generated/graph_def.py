"""Writing a generated graph as a GraphDef that real TensorFlow takes too."""

import numpy as np

from tests.generated.graph import Function, nodes_for
from tests.generated.signatures import port_in_function
from tflower.formats.tensorflow.protos import DATA_TYPES, GraphDef

_PRODUCER = 1000
_TYPE_NAMES = {"float16": "HALF", "float32": "FLOAT", "object": "VARIANT"}
_FIELDS = {bool: "b", int: "i", float: "f"}


class Shape(tuple):
    """As an attribute, with None for a dynamic size."""


def to_graph_def(outputs):
    """The graph's bytes, its placeholders by name, and the names of its outputs."""
    graph = GraphDef(versions={"producer": _PRODUCER})
    nodes = nodes_for(outputs)
    ports = {}
    for number, node in enumerate(nodes):
        name = f"{node.op}_{number}"
        _write_node(graph, graph.node.add(name=name), node, ports)
        ports |= {x: f"{name}:{i}" if i else name for i, x in enumerate(node.results)}
    inputs = {ports[n.results[0]]: n.results[0] for n in nodes if n.op == "Placeholder"}
    return graph.SerializeToString(deterministic=True), inputs, [ports[x] for x in outputs]


def _write_node(graph, message, node, ports):
    message.op = node.op
    message.input.extend(ports[x] for x in node.operands)
    for name, value in node.attrs.items():
        message.attr[name].MergeFrom(type(message.attr[name])(**_attribute(graph, value)))


def _write_function(graph, function):
    message = graph.library.function.add()
    message.signature.name = f"function_{len(graph.library.function)}"
    ports = {x: f"parameter_{i}" for i, x in enumerate(function.parameters)}
    for x, name in ports.items():
        message.signature.input_arg.add(name=name, type=_data_type(x.dtype))
    for number, node in enumerate(nodes_for(function.results)):
        if node.compute:
            name = f"{node.op}_{number}"
            _write_node(graph, message.node_def.add(name=name), node, ports)
            for place, x in enumerate(node.results[:3] if "BatchNorm" in node.op else node.results):
                ports[x] = f"{name}:{port_in_function(node.op, place)}"
    for place, x in enumerate(function.results):
        message.signature.output_arg.add(name=f"result_{place}", type=_data_type(x.dtype))
        message.ret[f"result_{place}"] = ports[x]
    return message.signature.name


def _data_type(dtype):
    return DATA_TYPES.index(_TYPE_NAMES.get(dtype.name, dtype.name.upper()))


def _shape(sizes):
    return {"dim": [{"size": -1 if size is None else size} for size in sizes]}


def _attribute(graph, value):
    match value:
        case Shape():
            return {"shape": _shape(value)}
        case tuple():
            items = [_attribute(graph, item) for item in value]
            return {"list": {kind: [item[kind] for item in items] for kind in (*items, {})[0]}}
        case Function():
            return {"func": {"name": _write_function(graph, value)}}
        case np.dtype():
            return {"type": _data_type(value)}
        case np.ndarray():
            described = {"dtype": _data_type(value.dtype), "tensor_shape": _shape(value.shape)}
            return {"tensor": {**described, "tensor_content": value.tobytes()}}
        case str():
            return {"s": value.encode()}
    return {_FIELDS[type(value)]: value}
