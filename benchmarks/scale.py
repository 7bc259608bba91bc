"""Compare the CPU time of converting a long chain of nodes with that of one a tenth as long.

Each conversion is a whole process. Prints a Markdown table, and exits 1 if a ratio is over 12.
It needs the `dev` extra. Linux and macOS.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from tensorboard.compat.proto.graph_pb2 import GraphDef

MOST_RATIO = 12
WIDTH = 4
API = "import sys, tflower; tflower.convert(sys.argv[1], sys.argv[2])"
AS_TEXT = """
import sys, pathlib
from tflower.formats import mlir, tensorflow
module = tensorflow.read_tensorflow(pathlib.Path(sys.argv[1]), tensorflow.Request())
with open(sys.argv[2], "wb") as file:
    mlir.write_mlir(module, file)
"""
ROUTES = {
    "pb-tflite": ("graph.pb", "out.tflite"),
    "pb-stablehlo": ("graph.pb", "out.mlir"),
    "tflite-tflite": ("graph.tflite", "out.tflite"),
    "text-tflite": ("graph.mlir", "out.tflite"),
}


class Graph:
    def __init__(self, size: int) -> None:
        self.size = size
        self.proto = GraphDef()
        self.random = np.random.default_rng(0)

    def add(self, op: str, *inputs: str, **attrs: Any) -> str:
        name = f"n{len(self.proto.node)}"
        self.proto.node.add(name=name, op=op, input=inputs, attr=attrs)
        return name

    def constant(self, values: Any) -> str:
        is_float = np.asarray(values).dtype.kind == "f"
        array = np.asarray(values, np.float32 if is_float else np.int32)
        tensor = {
            "dtype": "DT_FLOAT" if is_float else "DT_INT32",
            "tensor_shape": {"dim": [{"size": size} for size in array.shape]},
            "tensor_content": array.tobytes(),
        }
        return self.add("Const", value={"tensor": tensor})

    def near(self, value: Any, spread: float = 0.001) -> str:
        """No two are equal, and so none are merged."""
        return self.constant(value + spread * self.random.standard_normal(np.shape(value)))


def elementwise(g: Graph, x: str) -> Iterator[str]:
    while True:
        y = g.add("Mul", g.add("Tanh", x), g.near(np.ones(WIDTH)))
        x = g.add("Sub", g.add("AddV2", g.add("Sin", y), x), g.add("Abs", y))
        yield x


def dense(g: Graph, x: str) -> Iterator[str]:
    while True:
        product = g.add("MatMul", x, g.near(np.eye(WIDTH)))
        x = g.add("Relu", g.add("BiasAdd", product, g.near(np.zeros(WIDTH))))
        yield x


def fusing(g: Graph, x: str) -> Iterator[str]:
    """All of it becomes the weights and the bias of one layer."""
    x = g.add("MatMul", x, g.near(np.eye(WIDTH)))
    while True:
        x = g.add("AddV2", g.add("Mul", x, g.near(np.ones(WIDTH))), g.near(np.zeros(WIDTH)))
        yield x


def folding(g: Graph, x: str) -> Iterator[str]:
    constant = g.near(np.ones(WIDTH))
    while True:
        constant = g.add("Sin", g.add("AddV2", constant, g.near(np.ones(WIDTH))))
        yield constant


def identities(g: Graph, x: str) -> Iterator[str]:
    while True:
        x = g.add("StopGradient", g.add("Identity", x))
        yield x


def cancelling(g: Graph, x: str) -> Iterator[str]:
    order, flat, rows = g.constant([1, 0]), g.constant([-1]), g.constant([-1, WIDTH])
    while True:
        x = g.add("Transpose", g.add("Transpose", x, order), order)
        x = g.add("Reshape", g.add("Reshape", x, flat), rows)
        yield x


def dynamic(g: Graph, x: str) -> Iterator[str]:
    """Shapes are computed from a batch size that is not known."""
    zero, one, two = g.constant([0]), g.constant([1]), g.constant(2)
    while True:
        batch = g.add("StridedSlice", g.add("Shape", x), zero, one, one, shrink_axis_mask={"i": 1})
        squares = g.add("Reshape", x, g.add("Pack", batch, two, two, N={"i": 3}))
        x = g.add("Reshape", g.add("Softmax", squares), g.add("Shape", x))
        yield x


def shared(g: Graph, x: str) -> Iterator[str]:
    """The input and one constant are used by every link."""
    first, half = x, g.constant(0.5)
    while True:
        again = g.add("Cos", g.add("Identity", first))
        x = g.add("Mul", g.add("AddV2", g.add("Maximum", x, first), again), half)
        yield x


def wide(g: Graph, x: str) -> Iterator[str]:
    """One op takes them all."""
    rows = [g.add("Identity", g.add("Mul", x, g.near(np.ones(WIDTH)))) for _ in range(g.size // 3)]
    yield g.add("Mean", g.add("Pack", *rows, N={"i": len(rows)}), g.constant(0))


CHAINS: dict[str, Callable[[Graph, str], Iterator[str]]] = {
    chain.__name__: chain
    for chain in (
        elementwise,
        dense,
        fusing,
        folding,
        identities,
        cancelling,
        dynamic,
        shared,
        wide,
    )
}


def graph_of(chain: str, nodes: int) -> bytes:
    """Its input is `x`, and its output `y`."""
    g = Graph(nodes)
    sizes = [{"size": -1 if chain == "dynamic" else 2}, {"size": WIDTH}]
    attrs = {"dtype": {"type": "DT_FLOAT"}, "shape": {"shape": {"dim": sizes}}}
    g.proto.node.add(name="x", op="Placeholder", attr=attrs)
    last = next(link for link in CHAINS[chain](g, "x") if len(g.proto.node) >= nodes)
    g.proto.node.add(name="y", op="AddV2", input=[last, "x"])
    return bytes(g.proto.SerializeToString())


def seconds(way: str, model: Path, output: Path) -> float:
    command = ["-m", "tflower", "convert", model, "-o"] if way == "command" else ["-c", API, model]
    process = subprocess.Popen([sys.executable, *map(str, command), output])
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{model} did not convert")
    return usage.ru_utime + usage.ru_stime


def prepared(chain: str, nodes: int, name: str, scratch: Path) -> Path:
    """Text has the GraphDef's own nodes. A `.tflite` file has what is left of them."""
    graph, model = (scratch / f"{chain}-{nodes}-{file}" for file in ("graph.pb", name))
    if not graph.exists():
        graph.write_bytes(graph_of(chain, nodes))
    if not model.exists():
        script = AS_TEXT if model.suffix == ".mlir" else API
        subprocess.run([sys.executable, "-c", script, graph, model], check=True)
    return model


def compare(chain: str, route: str, way: str, nodes: int, scratch: Path) -> bool:
    """Print the row. Returns whether it meets the target."""
    name, output = ROUTES[route]
    short, long = (prepared(chain, count, name, scratch) for count in (nodes // 10, nodes))
    # Before and after, since the machine's speed drifts.
    before, slow, after = (seconds(way, model, scratch / output) for model in (short, long, short))
    quick = (before + after) / 2
    print(
        f"| {chain} | {route} | {way} | {quick:.2f} | {slow:.1f} | {slow / quick:.1f} |", flush=True
    )
    return slow <= MOST_RATIO * quick


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=100_000, help="of the longer chain")
    for flag, choices in (
        ("--chains", CHAINS),
        ("--routes", ROUTES),
        ("--ways", ("command", "api")),
    ):
        parser.add_argument(flag, nargs="+", choices=list(choices), default=list(choices))
    options = parser.parse_args()
    counts = f"{options.nodes // 10:,} nodes, s | {options.nodes:,} nodes, s"
    print(f"| chain | route | way | {counts} | ratio |")
    print("|---|---|---|--:|--:|--:|")
    cases = product(options.chains, options.routes, options.ways)
    with tempfile.TemporaryDirectory() as scratch:
        met = [compare(*case, options.nodes, Path(scratch)) for case in cases]
    if not all(met):
        sys.exit(f"not every ratio is at most {MOST_RATIO}")


if __name__ == "__main__":
    main()
