"""GraphDefs written with TensorBoard's copy of the protos, which owes nothing to ours."""

import numpy as np
from tensorboard.compat.proto import types_pb2
from tensorboard.compat.proto.attr_value_pb2 import AttrValue
from tensorboard.compat.proto.function_pb2 import FunctionDef
from tensorboard.compat.proto.graph_pb2 import GraphDef
from tensorboard.compat.proto.node_def_pb2 import NodeDef

FLOAT = AttrValue(type=types_pb2.DT_FLOAT)
_TYPES = {"float32": "DT_FLOAT", "int32": "DT_INT32", "bool": "DT_BOOL"}


def shape(*sizes):
    return {"dim": [{"size": size} for size in sizes]}


def node(name, op, *inputs, **attrs):
    kinds = {bool: "b", int: "i", float: "f", bytes: "s"}
    attr = {
        k: AttrValue(**{kinds[type(v)]: v}) if type(v) in kinds else v for k, v in attrs.items()
    }
    return NodeDef(name=name, op=op, input=inputs, attr=attr)


def placeholder(name, *sizes, dtype="DT_FLOAT"):
    return node(name, "Placeholder", dtype={"type": dtype}, shape={"shape": shape(*sizes)})


def const(name, values, dtype=np.float32):
    array = np.asarray(values, dtype)
    tensor = {
        "dtype": _TYPES[array.dtype.name],
        "tensor_shape": shape(*array.shape),
        "tensor_content": array.tobytes(),
    }
    return node(name, "Const", value={"tensor": tensor})


def callee(name):
    return {"func": {"name": name}}


def call(name, function_name, *inputs):
    return node(name, "PartitionedCall", *inputs, f=callee(function_name))


def function(name, parameters, nodes, results, required=()):
    signature = {
        "name": name,
        "input_arg": [{"name": parameter} for parameter in parameters.split()],
        "output_arg": [{"name": result} for result in results],
    }
    control_ret = {name: name for name in required}
    return FunctionDef(signature=signature, node_def=nodes, ret=results, control_ret=control_ret)


def graph(*parts, **fields):
    nodes = [part for part in parts if isinstance(part, NodeDef)]
    functions = [part for part in parts if isinstance(part, FunctionDef)]
    return GraphDef(node=nodes, library={"function": functions} if functions else None, **fields)
