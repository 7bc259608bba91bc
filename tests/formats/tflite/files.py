"""Building `.tflite` files with the schema's object API, and taking them through tflower."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from tests.harness import to_bytes
from tests.harness.text import parse
from tflower.formats.mlir import print_module
from tflower.formats.tflite import read_tflite
from tflower.rewrite import observing, run_passes

OPTIMIZE = ("tfl-optimize", "cse", "tfl-separate-outputs", "tfl-protect-shared-memory")
_KERNELS = (OpResolverType.AUTO, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)


def scaled(scales, zero_points=None, **fields):
    zero_points = [0] * len(scales) if zero_points is None else zero_points
    return schema.QuantizationParametersT(scale=scales, zeroPoint=zero_points, **fields)


class File:
    def __init__(self):
        self.model = schema.ModelT(3, [], [], buffers=[schema.BufferT()], metadata=[])
        self.model.signatureDefs = []

    def graph(self, name=None):
        return Graph(self, name)

    def buffer(self, data):
        self.model.buffers.append(schema.BufferT(np.frombuffer(data, np.uint8)))
        return len(self.model.buffers) - 1

    def metadata(self, name, data):
        self.model.metadata.append(schema.MetadataT(name, self.buffer(data)))

    def pack(self):
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


class Graph:
    def __init__(self, file, name):
        self.file = file
        self.index = len(file.model.subgraphs)
        self.table = schema.SubGraphT([], [], [], [], name)
        file.model.subgraphs.append(self.table)

    def tensor(self, shape=None, kind="FLOAT32", **fields):
        tensors = self.table.tensors
        fields = {"name": f"t{len(tensors)}", "hasRank": shape is not None, **fields}
        tensors.append(schema.TensorT(shape, getattr(schema.TensorType, kind), **fields))
        return len(tensors) - 1

    def input(self, *description, **fields):
        self.table.inputs.append(self.tensor(*description, **fields))
        return self.table.inputs[-1]

    def constant(self, values, **fields):
        array = np.asarray(values, getattr(values, "dtype", np.int32))
        buffer = self.file.buffer(array.tobytes())
        return self.tensor(list(array.shape), array.dtype.name.upper(), buffer=buffer, **fields)

    def op(self, name, inputs, outputs=None, options=None, version=1, custom=None, **fields):
        """Returns the first output, which by default is a float of no stated shape."""
        outputs = [self.tensor()] if outputs is None else outputs
        number, codes = getattr(schema.BuiltinOperator, name), self.file.model.operatorCodes
        codes.append(schema.OperatorCodeT(min(number, 127), custom, version, number))
        if options:
            table = type(options).__name__.removesuffix("T")
            union = "Options" if hasattr(schema.BuiltinOptions, table) else "Options2"
            fields[f"builtin{union}"] = options
            fields[f"builtin{union}Type"] = getattr(getattr(schema, f"Builtin{union}"), table)
        self.table.operators.append(schema.OperatorT(len(codes) - 1, inputs, outputs, **fields))
        return outputs[0] if outputs else None

    def give(self, *outputs):
        self.table.outputs += outputs
        return self.file

    def sign(self, key, inputs, outputs):
        maps = ([schema.TensorMapT(*pair) for pair in given.items()] for given in (inputs, outputs))
        self.file.model.signatureDefs.append(schema.SignatureDefT(*maps, key, self.index))


def read(content, folder):
    path = folder / "model.tflite"
    path.write_bytes(content)
    return read_tflite(path)


def through_text(content, folder):
    """The file as it is written again, which is the same by way of text."""
    module = read(content, folder)
    written = to_bytes(parse(print_module(module, locations=True)))
    assert written == to_bytes(module)
    return written


def optimized(content, folder, passes=OPTIMIZE):
    module = read(content, folder)
    with observing(None):  # Many of these ops have no reference kernel. LiteRT checks them.
        run_passes(module, passes)
    module.verify()
    return to_bytes(module)


def unpacked(content):
    return schema.ModelT.InitFromPackedBuf(content, 0)


def run(content, *calls):
    """The outputs of each call in turn, on each kind of kernels."""
    outputs = []
    for kernels in _KERNELS:
        interpreter = Interpreter(model_content=content, experimental_op_resolver_type=kernels)
        interpreter.allocate_tensors()
        for arrays in calls:
            for tensor, array in zip(interpreter.get_input_details(), arrays, strict=True):
                interpreter.set_tensor(tensor["index"], array)
            interpreter.invoke()
            outputs += [
                interpreter.get_tensor(t["index"]) for t in interpreter.get_output_details()
            ]
    return outputs


def check(file, folder, *calls):
    """LiteRT gives the same after text, and after the passes. Returns the model after text."""
    content = file.pack()
    written, expected = through_text(content, folder), run(content, *calls)
    for changed in (written, optimized(content, folder)):
        for got, wanted in zip(run(changed, *calls), expected, strict=True):
            np.testing.assert_array_equal(got, wanted, strict=True)
    return unpacked(written)
