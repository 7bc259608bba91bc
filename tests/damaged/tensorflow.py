"""Damaged GraphDefs, SavedModels, checkpoints and vocabularies."""

import math
from functools import cache

import numpy as np
from google.protobuf import text_format

from tests import models
from tests.damaged import checkpoints
from tests.damaged.runner import Mutant, damage
from tests.recorded import archive
from tflower.dialects import tf
from tflower.formats.tensorflow import nodes, protos
from tflower.formats.tensorflow.bundle_index import read_index
from tflower.formats.tensorflow.tensor_arrays import ARRAY_OPS

INTEGERS = [0, 1, 2, 3, 4, 5, 7, 64, 65, -1, -2, -3, 100_000, 2**31 - 1, -(2**31)]
LONG_INTEGERS = [*INTEGERS, 2**32, 2**40, 2**63 - 1, -(2**63)]
FLOATS = [0.0, 1.0, -1.0, 0.5, 1e-40, 1e9, 3e38, -3e38, math.inf, -math.inf, math.nan]
TEXTS = "SAME VALID EXPLICIT NCHW NHWC NCDHW REFLECT ab,bc->ac ...->... -> ../x a:1 ^a \0 é".split()
TYPES = [1, 1, 3, 3, 9, 10, 7, *range(25), 101, 103]
OPS = sorted(
    {*tf.DIALECT.ops, *ARRAY_OPS, *nodes.ROUTING_OPS, *nodes.VARIABLE_OPS, "Placeholder", "NoOp"}
)
INDEX = "variables/variables.index"

_AttrValue = protos.message_class("AttrValue")
_recorded = cache(lambda: sorted(archive.load().items()))


def mutants(random):
    while True:
        mutant = random.choice([_recorded_graph] * 6 + [_model])(random)
        if random.random() < 0.2:
            mutant.output = "out.mlir"
        elif random.random() < 0.1:
            mutant.options["allow_custom_ops"] = True
        yield mutant


def _recorded_graph(random):
    name, case = random.choice(_recorded())
    inputs, outputs = ([f"{p}{i}" for i in range(len(a))] for p, a in _roles(case))
    options = {"inputs": inputs, "outputs": outputs} if random.random() < 0.9 else {}
    graph = protos.GraphDef.FromString(case.graph)
    if random.random() < 0.05:
        data, note = damage(case.graph, random), "bytes"
    else:
        note = _change_graph(graph, random)
        data = graph.SerializeToString(deterministic=True)
    return Mutant({"graph.pb": data}, "graph.pb", options=options, note=f"{name}: {note}")


def _roles(case):
    return zip(("in", "out"), case.calls[0], strict=True)


@cache
def _files(name):
    paths = sorted((models.FOLDER / name).rglob("*"))
    wanted = (path for path in paths if path.is_file() and path.suffix != ".npz")
    return {path.relative_to(models.FOLDER / name).as_posix(): path.read_bytes() for path in wanted}


def _model(random):
    name = random.choice(models.NAMES + models.WITH_STATE)
    files = dict(_files(name))
    main = next(file for file in files if file.startswith(("graph.", "saved_model.")))
    how = random.choice(["bytes", "graph", "graph", "field", "field", "index", "entry", "text"])
    if how == "index" and INDEX in files:
        entries = read_index(models.FOLDER / name / INDEX).items()
        data = checkpoints.block(checkpoints.entry(*pair) for pair in entries)
        files[INDEX] = checkpoints.index_with(damage(data, random))
    elif how == "entry" and INDEX in files:
        files[INDEX] = _change_entry(read_index(models.FOLDER / name / INDEX), files, random)
    elif how in ("graph", "field", "text") and main.endswith(".pb"):
        is_saved = main == "saved_model.pb"
        message = (protos.SavedModel if is_saved else protos.GraphDef).FromString(files.pop(main))
        if how == "text" and message.ByteSize() < 20_000:
            main += "txt"
            files[main] = damage(text_format.MessageToBytes(message), random)
        else:
            if how == "graph":
                how = _change_graph(
                    message.meta_graphs[0].graph_def if is_saved else message, random
                )
            else:
                how = _change_field(message, random)
            files[main] = message.SerializeToString(deterministic=True)
    else:
        how = random.choice([file for file in files if not file.startswith(("finger", "keras_"))])
        files[how] = damage(files[how], random)
    return Mutant(files, main, note=f"{name}: {how}")


def _change_entry(entries, files, random):
    key = random.choice(list(entries))
    entry = (protos.BundleEntryProto if key else protos.BundleHeaderProto).FromString(entries[key])
    _change_field(entry, random)
    if key:
        data = next((files[f] for f in files if f".data-{entry.shard_id:05}" in f), b"")
        if entry.dtype != protos.DATA_TYPES.index("STRING"):
            entry.crc32c = checkpoints.checksum(data[entry.offset : entry.offset + entry.size])
    return checkpoints.index_of(entries | {key: entry.SerializeToString()})


def _change_field(message, random):
    """Any field, at any depth, of any message."""
    present = sorted((field for field, _ in message.ListFields()), key=lambda field: field.number)
    field = random.choice(
        present if present and random.random() < 0.9 else message.DESCRIPTOR.fields
    )
    value = getattr(message, field.name)
    is_list = hasattr(value, "__len__") and not isinstance(value, str | bytes)
    if random.random() < 0.05 or (is_list and not value):
        message.ClearField(field.name)
    elif is_list:
        is_map = hasattr(value, "keys")
        place = random.choice(sorted(value) if is_map else range(len(value)))
        if random.random() < 0.1:
            del value[place]
        elif random.random() < 0.1 and not is_map:
            value.append(value[place])
        elif hasattr(value[place], "ListFields"):
            return f"{field.name}[{place}].{_change_field(value[place], random)}"
        else:
            value[place] = _scalar(field, value[place], random)
    elif field.message_type:
        return f"{field.name}.{_change_field(value, random)}"
    else:
        setattr(message, field.name, _scalar(field, value, random))
    return field.name


def _scalar(field, old, random):
    if isinstance(old, bool):
        return not old
    if isinstance(old, float):
        return random.choice(FLOATS)
    if isinstance(old, str):
        return random.choice([random.choice(TEXTS), "", old[:-1], f"{old}:1", f"{old}_1"])
    if isinstance(old, bytes):
        return random.choice([random.choice(TEXTS).encode(), damage(old, random)])
    if field.enum_type:
        return random.choice(TYPES)
    if field.cpp_type in (field.CPPTYPE_UINT32, field.CPPTYPE_UINT64):
        return abs(random.choice(INTEGERS))
    return random.choice(LONG_INTEGERS if field.cpp_type == field.CPPTYPE_INT64 else INTEGERS)


def _change_graph(graph, random):
    notes = []
    for _ in range(random.choice([1, 1, 2])):
        bodies = [graph.node, *(function.node_def for function in graph.library.function)]
        body = random.choice([body for body in bodies if body])
        change, ops = random.choice(_CHANGES)
        fitting = [node for node in body if node.op in ops]
        working = [node for node in body if node.op not in ("Const", "Placeholder", "Identity")]
        node = random.choice(fitting or working or body)
        notes.append(f"{change.__name__} of {node.name} ({node.op})")
        change(node, body, random)
    return ", ".join(notes)


def _op(node, body, random):
    """Mostly one that takes as many inputs, or it would be refused at once."""
    count = len(node.input)
    alike = [name for name, op in sorted(tf.DIALECT.ops.items()) if len(op.operand_names) == count]
    node.op = random.choice(random.choice([OPS, alike or OPS, alike or OPS]))
    if node.op in tf.DIALECT.ops and random.random() < 0.8:
        for name in set(node.attr) - set(tf.DIALECT.ops[node.op].attribute_types):
            del node.attr[name]


def _input(node, body, random):
    known = [name for other in body for name in other.input] or ["x"]
    name = random.choice(known)
    name = random.choice(
        [name] * 6 + [f"^{name}", f"{name}:1", node.name, random.choice(body).name]
    )
    place = random.randrange(len(node.input) or 1)
    dropped, added = random.choice([(1, [name])] * 5 + [(0, [name]), (1, [])])
    node.input[:] = [*node.input[:place], *added, *node.input[place + dropped :]]


def _attribute(node, body, random):
    definition = tf.DIALECT.ops.get(node.op)
    declared = definition.attribute_types if definition else {}
    name = random.choice(sorted(declared or node.attr) or ["T"])
    if name in node.attr and random.random() < 0.7:
        _change_field(node.attr[name], random)
        return
    values = {
        int: {"i": random.choice(LONG_INTEGERS)},
        float: {"f": random.choice(FLOATS)},
        bool: {"b": random.random() < 0.5},
        str: {"s": random.choice(TEXTS).encode()},
        tuple: {"list": {"i": random.choices(INTEGERS[:7], k=random.randrange(6))}},
        "type": {"type": random.choice(TYPES)},
        "floats": {"list": {"f": random.choices(FLOATS, k=random.randrange(4))}},
    }
    fitting = values.get(declared.get(name)) if random.random() < 0.8 else None
    node.attr[name].CopyFrom(_AttrValue(**(fitting or random.choice(list(values.values())))))


def _type(node, body, random):
    old, new = node.attr["dtype"].type, random.choice(TYPES)
    for each in body if random.random() < 0.5 else [node]:
        for value in each.attr.values():
            if value.type == old != 0:
                value.type = new
            elif value.tensor.dtype == old != 0:
                value.tensor.dtype = new
                value.tensor.ClearField("tensor_content")


def _shape(node, body, random):
    tensor = node.attr["value"].tensor if node.op == "Const" else None
    shape = tensor.tensor_shape if tensor else node.attr["shape"].shape
    sizes = [dim.size for dim in shape.dim]
    place, size = random.randrange(len(sizes) or 1), random.choice([0, 1, 2, -1, *LONG_INTEGERS])
    dropped, added = random.choice([(1, [size]), (1, [size]), (0, [size]), (1, []), (64, [])])
    sizes[place : place + dropped] = added
    shape.CopyFrom(type(shape)(dim=[{"size": size} for size in sizes]))
    if tensor and random.random() < 0.9:
        tensor.CopyFrom(protos.TensorProto(dtype=tensor.dtype, tensor_shape=shape))
        for values in (tensor.float_val, tensor.int_val, tensor.int64_val):
            values.extend(random.choices([0, 1, 2], k=random.choice([1, 1, 2])))


def _value(node, body, random):
    tensor = node.attr["value"].tensor
    dtype, field, choices = {
        1: ("f4", tensor.float_val, FLOATS),
        9: ("i8", tensor.int64_val, LONG_INTEGERS),
    }.get(tensor.dtype, ("i4", tensor.int_val, INTEGERS))
    item, content = np.array(random.choice(choices), dtype), tensor.tensor_content
    if content:
        at = random.randrange(len(content)) // item.nbytes * item.nbytes
        tensor.tensor_content = content[:at] + item.tobytes() + content[at + item.nbytes :]
    else:
        field[:1] = [item.item()]


def _field(node, body, random):
    _change_field(node, random)


_CHANGES = [
    (_op, ()),
    (_input, ()),
    (_attribute, ()),
    (_attribute, ()),
    (_field, ()),
    (_type, ("Placeholder", "Const", "VarHandleOp")),
    (_shape, ("Placeholder", "VarHandleOp")),
    (_shape, ("Const",)),
    (_value, ("Const",)),
    (_value, ("Const",)),
]
