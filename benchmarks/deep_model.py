"""A model of any size, written in each format without TensorFlow, one tensor at a time.

Each layer computes `x + tanh(FACTOR * x @ w)`, with random weights of its own.
"""

import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import google_crc32c
import h5py
import numpy as np
from tensorboard.compat.proto.graph_pb2 import GraphDef
from tensorboard.compat.proto.meta_graph_pb2 import MetaGraphDef
from tensorboard.compat.proto.node_def_pb2 import NodeDef

from tflower.formats.tensorflow.bundle_index import masked
from tflower.formats.tensorflow.protos import BundleEntryProto, BundleHeaderProto
from tflower.formats.tensorflow.varint import encode_varint

FACTOR = 1.5
FLOAT = {"type": "DT_FLOAT"}
TABLE_MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")


class Model(NamedTuple):
    layers: int
    width: int

    @property
    def tensor_bytes(self) -> int:
        return 4 * self.width**2

    def weights(self) -> Iterator[np.ndarray]:
        """So small that the chain is not chaotic, and so large that each layer shows."""
        random = np.random.default_rng(0)
        for _ in range(self.layers):
            values = random.random((self.width, self.width), np.float32)
            values -= 0.5
            values *= 3 / (self.layers * self.width) ** 0.5
            yield values

    def reference(self, x: np.ndarray) -> np.ndarray:
        for weights in self.weights():
            x = x + np.tanh(FACTOR * (x @ weights))
        return x


def write_saved_model(model: Model, folder: Path) -> Path:
    """As TensorFlow 1 saves one: a saver's ops tell which variable has which key."""
    path, names = folder / "saved_model", [f"w{layer:07}" for layer in range(model.layers)]
    (path / "variables").mkdir(parents=True)
    square = _shape(model.width, model.width)
    entries = {"": BundleHeaderProto(num_shards=1)}
    with (path / "variables/variables.data-00000-of-00001").open("wb") as file:
        for name, weights in zip(names, model.weights(), strict=True):
            place = {"offset": file.tell(), "size": file.write(data := weights.tobytes())}
            checksum = masked(google_crc32c.value(data))
            entries[name] = BundleEntryProto(dtype=1, shape=square, crc32c=checksum, **place)
    (path / "variables/variables.index").write_bytes(_table(entries))

    types = {"list": {"type": ["DT_FLOAT"] * len(names)}}
    nodes = [
        *_chain(model, names),
        _constant("file", "DT_STRING", [], string_val=[b""]),
        _constant("keys", "DT_STRING", [len(names)], string_val=map(str.encode, names)),
        _constant("parts", "DT_STRING", [len(names)], string_val=[b""] * len(names)),
        _node("saved", "RestoreV2", "file", "keys", "parts", dtypes=types),
        _node("restore", "NoOp", *(f"^{name}/set" for name in names)),
    ]
    for index, name in enumerate(names):
        nodes.append(_node(name, "VariableV2", dtype=FLOAT, shape={"shape": square}))
        nodes.append(_node(f"{name}/set", "Assign", name, f"saved:{index}", T=FLOAT))
    row = {"dtype": "DT_FLOAT", "tensor_shape": _shape(1, model.width)}
    signature = {
        "inputs": {"x": {"name": "x0:0", **row}},
        "outputs": {"y": {"name": f"x{model.layers}:0", **row}},
    }
    graph = MetaGraphDef(
        meta_info_def={"tags": ["serve"]},
        graph_def={"node": nodes},
        saver_def={
            "filename_tensor_name": "file:0",
            "save_tensor_name": "file:0",
            "restore_op_name": "restore",
            "version": "V2",
        },
        signature_def={"serving_default": signature},
    ).SerializeToString()
    (path / "saved_model.pb").write_bytes(b"\x08\x01\x12" + encode_varint(len(graph)) + graph)
    return path


def write_graph_def(model: Model, folder: Path) -> Path:
    """Messages in a row are read as one."""
    path, names = folder / "graph.pb", [f"w{layer}" for layer in range(model.layers)]
    with path.open("wb") as file:
        file.write(GraphDef(node=_chain(model, names)).SerializeToString())
        for name, weights in zip(names, model.weights(), strict=True):
            node = _constant(name, "DT_FLOAT", weights.shape, tensor_content=weights.tobytes())
            file.write(GraphDef(node=[node]).SerializeToString())
    return path


def write_h5(model: Model, folder: Path, **storage: Any) -> Path:
    with h5py.File(path := folder / "model.h5", "w") as file:
        file.attrs.update(model_config=_keras_config(model), keras_version="2.15.0")
        for layer, weights in enumerate(model.weights()):
            group = file.create_group(f"model_weights/product{layer}")
            group.attrs["weight_names"] = ["kernel:0"]
            group.create_dataset("kernel:0", data=weights, **storage)
    return path


def write_keras(model: Model, folder: Path) -> Path:
    with h5py.File(unzipped := folder / "model.weights.h5", "w") as file:
        for layer, weights in enumerate(model.weights()):
            file[f"layers/dense{f'_{layer}' * bool(layer)}/vars/0"] = weights
    with zipfile.ZipFile(path := folder / "model.keras", "w") as archive:
        archive.writestr("metadata.json", json.dumps({"keras_version": "2.15.0"}))
        archive.writestr("config.json", _keras_config(model))
        archive.write(unzipped, unzipped.name)
    unzipped.unlink()
    return path


def _shape(*sizes: int) -> dict[str, Any]:
    return {"dim": [{"size": size} for size in sizes]}


def _node(name: str, op: str, *inputs: str, **attrs: Any) -> NodeDef:
    return NodeDef(name=name, op=op, input=inputs, attr=attrs)


def _constant(name: str, dtype: str, shape: Any, **values: Any) -> NodeDef:
    tensor = {"dtype": dtype, "tensor_shape": _shape(*shape), **values}
    return _node(name, "Const", dtype={"type": dtype}, value={"tensor": tensor})


def _chain(model: Model, weights: list[str]) -> Iterator[NodeDef]:
    yield _node("x0", "Placeholder", dtype=FLOAT, shape={"shape": _shape(1, model.width)})
    yield _constant("factor", "DT_FLOAT", [], float_val=[FACTOR])
    for layer, name in enumerate(weights):
        yield _node(f"product{layer}", "MatMul", f"x{layer}", name, T=FLOAT)
        yield _node(f"scaled{layer}", "Mul", f"product{layer}", "factor", T=FLOAT)
        yield _node(f"step{layer}", "Tanh", f"scaled{layer}", T=FLOAT)
        yield _node(f"x{layer + 1}", "AddV2", f"x{layer}", f"step{layer}", T=FLOAT)


def _keras_config(model: Model) -> str:
    def layer(kind: str, name: str, *inputs: str, **config: Any) -> dict[str, Any]:
        calls = [[[source, 0, 0, {}] for source in inputs]] * bool(inputs)
        config["name"] = name
        return {"class_name": kind, "name": name, "config": config, "inbound_nodes": calls}

    dense = {"units": model.width, "use_bias": False, "activation": "linear"}
    layers = [layer("InputLayer", "x0", batch_input_shape=[1, model.width], dtype="float32")]
    for n in range(model.layers):
        layers += [
            layer("Dense", f"product{n}", f"x{n}", **dense),
            layer("Rescaling", f"scaled{n}", f"product{n}", scale=FACTOR, offset=0.0),
            layer("Activation", f"step{n}", f"scaled{n}", activation="tanh"),
            layer("Add", f"x{n + 1}", f"x{n}", f"step{n}"),
        ]
    ends = {"input_layers": [["x0", 0, 0]], "output_layers": [[f"x{model.layers}", 0, 0]]}
    config = {"name": "deep", "layers": layers, **ends}
    return json.dumps({"class_name": "Functional", "config": config})


def _table(entries: dict[str, Any]) -> bytes:
    """A checkpoint's index, in LevelDB's format, with all entries in one block."""
    content = bytearray()

    def add_block(pairs: dict[str, bytes]) -> bytes:
        block = b"".join(
            b"\0" + encode_varint(len(key)) + encode_varint(len(value)) + key.encode() + value
            for key, value in pairs.items()
        )
        block += bytes([0, 0, 0, 0, 1, 0, 0, 0])  # One place where a reader can start.
        handle = encode_varint(len(content)) + encode_varint(len(block))
        checksum = masked(google_crc32c.value(block + b"\0"))
        content.extend(block + b"\0" + checksum.to_bytes(4, "little"))
        return handle

    data = add_block({key: entry.SerializeToString() for key, entry in entries.items()})
    footer = add_block({}) + add_block({max(entries): data})
    return bytes(content) + footer.ljust(40, b"\0") + TABLE_MAGIC
