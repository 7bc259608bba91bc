"""Mutants of `.tflite` files. Most have one field changed, and are otherwise well formed."""

import copy
import io
import struct
import zipfile

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tests.damaged.originals import original
from tests.damaged.runner import Mutant, damage

_PER_ORIGINAL = 12
_INTEGERS = (0, 0, 1, 1, -1, -1, 2, 3, -2, 5, 9, 17, 65, 127, 1 << 14, 1 << 20, 2**31 - 1, -(2**31))
_FLOATS = (0.0, -1.0, 1e30, 1e-40, float("inf"), float("nan"))
_CONVERSIONS = [
    *[("out.tflite", {})] * 6,
    ("out.mlir", {"to": "tfl"}),
    ("out.tflite", {"min_runtime_version": "2.14"}),
    ("out.tflite", {"quantize": "dynamic"}),
    ("out.tflite", {"quantize": "float16"}),
    ("out.tflite", {"quantize": "weight-only-int4"}),
]


def _other_list(items, random):
    at = random.randrange(len(items))
    changed = [copy.copy(items[at]) if hasattr(items[at], "Pack") else _other(items[at], random)]
    new = random.choice([changed, changed, changed, [], [items[at]] * 2, [random.choice(items)]])
    return random.choice([[*items[:at], *new, *items[at + 1 :]]] * 9 + [[]])


def _other(value, random):
    if isinstance(value, np.ndarray):
        value = value.tolist()
    match value:
        case bool():
            return not value
        case int():
            return random.choice(
                [value + 1, value - 1, random.randrange(20), *random.sample(_INTEGERS, 3)]
            )
        case float():
            return random.choice(_FLOATS)
        case bytes():
            return random.choice([None, b"", b"\xff\0\n", b"main", value * 2, b"n" * 20_000])
        case [_, *_]:
            return _other_list(value, random)
    return None


def _tables(table):
    yield table
    for value in vars(table).values():
        for item in value if isinstance(value, list) else [value]:
            if hasattr(item, "Pack"):
                yield from _tables(item)


def _change_any_field(model, random):
    tables = list(_tables(model))
    kind = random.choice(list(dict.fromkeys(map(type, tables))))
    _change_field(random.choice([table for table in tables if type(table) is kind]), random)


def _change_field(table, random, names=None):
    if names := names or [name for name, value in vars(table).items() if value is not None]:
        name = random.choice(names)
        setattr(table, name, _other(getattr(table, name), random))


def _any(model, field, random):
    return random.choice([item for graph in model.subgraphs for item in getattr(graph, field)])


def _change_tensor(model, random):
    _change_field(_any(model, "tensors", random), random, ["shape", "shape", "type", "buffer"])


def _change_size_throughout(model, random):
    tensors = [t for graph in model.subgraphs for t in graph.tensors if t.shape is not None]
    old = random.choice([size for tensor in tensors for size in tensor.shape] or [1])
    new = random.choice(_INTEGERS)
    for tensor in tensors:
        if not tensor.buffer:
            tensor.shape = [new if size == old else size for size in tensor.shape]


def _change_type_throughout(model, random):
    old, new = _any(model, "tensors", random).type, random.randrange(21)
    for tensor in (tensor for graph in model.subgraphs for tensor in graph.tensors):
        tensor.type = new if tensor.type == old and not tensor.buffer else tensor.type


def _change_constant(model, random):
    buffer = model.buffers[_any(model, "tensors", random).buffer]
    if buffer.data is not None and len(buffer.data) >= 4:
        buffer.data = np.array(buffer.data, np.uint8)
        at = 4 * random.randrange(len(buffer.data) // 4)
        struct.pack_into("<i", buffer.data, at, random.choice(_INTEGERS))


def _make_inputs_constant(model, random):
    """So that folding runs the kernels."""
    graph = model.subgraphs[0]
    for tensor in (graph.tensors[index] for index in graph.inputs):
        count = 4 * np.prod(tensor.shape, dtype=float)
        if 0 <= count < 1 << 20:
            tensor.buffer, tensor.shapeSignature = len(model.buffers), None
            model.buffers.append(schema.BufferT(np.zeros(int(count), np.uint8)))
    graph.inputs, model.signatureDefs = [], []


def _change_operator(model, random):
    operator = _any(model, "operators", random)
    if operator.builtinOptions and random.random() < 0.6:
        _change_field(operator.builtinOptions, random)
    else:
        _change_field(operator, random, ["inputs", "inputs", "outputs", "opcodeIndex"])


def _change_kind(model, random):
    code = random.choice(model.operatorCodes)
    code.builtinCode = random.randrange(210)
    code.deprecatedBuiltinCode = min(code.builtinCode, 127)


def _add_rare_part(model, random):
    """One that few of the originals have."""
    tensor, operator = _any(model, "tensors", random), _any(model, "operators", random)
    numbers = [random.randrange(-1, 4) for _ in range(random.randrange(4))]
    sizes = [] if tensor.shape is None else list(tensor.shape)
    vector = schema.Int32VectorT(numbers)
    dimensions = [
        schema.DimensionMetadataT(random.randrange(2), n, 1, vector, 1, vector) for n in sizes
    ]
    scales = [
        random.choice([0.5, 0.5, *_FLOATS])
        for _ in range(random.choice([1, 1, 2, *sizes[:1]]) % 99)
    ]
    blocks = schema.BlockwiseQuantizationT(random.randrange(-1, 4), random.randrange(-1, 4), 2)
    table, field, value = random.choice(
        [
            (
                tensor,
                "sparsity",
                schema.SparsityParametersT(list(range(len(sizes))), numbers, dimensions),
            ),
            (
                tensor,
                "quantization",
                schema.QuantizationParametersT(
                    None, None, scales, [0] * len(scales), quantizedDimension=random.randrange(5)
                ),
            ),
            (tensor, "quantization", schema.QuantizationParametersT(detailsType=2, details=blocks)),
            (tensor, "isVariable", True),
            (tensor, "shapeSignature", [-1] * len(sizes)),
            (tensor, "variantTensors", [schema.VariantSubTypeT(numbers)]),
            (operator, "intermediates", numbers),
            (operator, "customOptions", [1, 2, 3]),
            (random.choice(model.buffers), "offset", random.choice([2, 64, 2**64 - 1])),
            (model, "metadata", [schema.MetadataT(b"model_control_dependencies", 1)]),
        ]
    )
    setattr(table, field, value)


_CHANGES = [
    *[_change_any_field, _change_tensor, _change_operator, _change_constant] * 3,
    *[_change_kind, _add_rare_part] * 2,
    *[_change_size_throughout, _change_type_throughout, _make_inputs_constant],
]


def _changed_fields(data, random):
    """None if the changes leave nothing to change, or do not fit their fields."""
    model, builder = schema.ModelT.InitFromPackedBuf(data, 0), flatbuffers.Builder()
    try:
        for change in random.choices(_CHANGES, k=random.choice([1, 1, 2, 3])):
            change(model, random)
        builder.Finish(model.Pack(builder), b"TFL3")
    except (TypeError, IndexError, ValueError, OverflowError):
        return None
    return bytes(builder.Output())


def _changed_word(data, random):
    """Most aligned words of a small file are offsets or lengths."""
    at = 4 * random.randrange(min(len(data), 4096) // 4)
    (word,) = struct.unpack_from("<i", data, at)
    new = random.choice([word + 4, word - 4, word * 2, len(data) - at, random.choice(_INTEGERS)])
    return data[:at] + struct.pack("<I", new % 2**32) + data[at + 4 :]


def _with_damaged_files(data, random):
    packed = io.BytesIO()
    method = random.choice(
        [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]
    )
    with zipfile.ZipFile(packed, "w") as archive:
        for name in ("labels.txt", "wörter"):
            archive.writestr(zipfile.ZipInfo(name), b"cat\ndog\n" * 4, method)
    return data + damage(packed.getvalue(), random)


def mutants(random):
    changes = [
        *[_changed_fields] * 15,
        _changed_word,
        _changed_word,
        damage,
        damage,
        _with_damaged_files,
    ]
    while True:
        name, data = original(random, "out.tflite", "tflite")
        for _ in range(_PER_ORIGINAL):
            if (changed := random.choice(changes)(data, random)) not in (None, data):
                yield Mutant(
                    {"in.tflite": changed}, "in.tflite", *random.choice(_CONVERSIONS), name
                )
