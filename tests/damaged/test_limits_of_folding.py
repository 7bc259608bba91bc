"""Small graphs of huge or costly constants, under the runner's limits of time and memory."""

import numpy as np
import pytest

from tests.formats.tensorflow.graphs import FLOAT, const, graph, node, placeholder, shape
from tflower.formats.mlir import print_module
from tflower.formats.request import Request
from tflower.formats.tensorflow import read_tensorflow

HUGE = 1 << 15
each_output = pytest.mark.parametrize("output", ["out.tflite", "out.mlir"])


def ints(name, values):
    return const(name, values, np.int32)


def splat(name, *sizes, dtype="DT_FLOAT"):
    values = {"float_val": [1.5]} if dtype == "DT_FLOAT" else {"int_val": [1]}
    return node(
        name, "Const", value={"tensor": {"dtype": dtype, "tensor_shape": shape(*sizes), **values}}
    )


def counting(name, *sizes, dtype=np.float32):
    """A constant of different numbers, from a few bytes."""
    return [
        *(const(f"{name}{n}", bound, dtype) for n, bound in enumerate([0, np.prod(sizes), 1])),
        node(f"{name}_flat", "Range", f"{name}0", f"{name}1", f"{name}2"),
        ints(f"{name}_shape", sizes),
        node(name, "Reshape", f"{name}_flat", f"{name}_shape"),
    ]


def doubling(count, join):
    nodes = [const("v0", [1, 2]), ints("zero", 0)]
    for n in range(count):
        nodes += [node(f"w{n}", "Neg", f"v{n}"), *join(f"v{n + 1}", f"v{n}", f"w{n}")]
    return [*nodes, node("big", "Identity", f"v{count}")]


def concatenated(name, a, b):
    return [node(name, "ConcatV2", a, b, "zero", N=2)]


def outer_product(name, a, b):
    return [
        ints(f"{name}_shape", [-1, 1]),
        ints(f"{name}_flat", [-1]),
        node(f"{name}_column", "Reshape", a, f"{name}_shape"),
        node(f"{name}_square", "Mul", f"{name}_column", b),
        node(name, "Reshape", f"{name}_square", f"{name}_flat"),
    ]


def window(**lists):
    return {name: {"list": {"i": values}} for name, values in lists.items()} | {"padding": b"SAME"}


def summed(nodes):
    """A GraphDef that adds the sum of `big` to its input."""
    tail = [ints("flat", [-1]), node("row", "Reshape", "big", "flat"), ints("axis", 0)]
    tail += [node("sum", "Sum", "row", "axis"), node("real", "Cast", "sum", DstT=FLOAT)]
    return graph(
        placeholder("x"), *nodes, *tail, node("y", "AddV2", "x", "real")
    ).SerializeToString()


PAIR, SIZES = const("pair", [[1, 2]]), ints("sizes", [HUGE, HUGE // 2])
COSTLY = {
    "Fill": [SIZES, const("one", 1), node("big", "Fill", "sizes", "one")],
    "Tile": [PAIR, SIZES, node("big", "Tile", "pair", "sizes")],
    "BroadcastTo": [PAIR, ints("to", [1 << 29, 2]), node("big", "BroadcastTo", "pair", "to")],
    "Range": counting("big", 1 << 30),
    "OneHot": [
        SIZES,
        ints("depth", 1 << 29),
        const("on", 1),
        node("big", "OneHot", "sizes", "depth", "on", "on"),
    ],
    "Pad": [PAIR, ints("by", [[0, HUGE], [HUGE, 0]]), node("big", "Pad", "pair", "by")],
    "SparseToDense": [
        SIZES,
        ints("at", [[0, 0]]),
        const("one", 1),
        node("big", "SparseToDense", "at", "sizes", "one", "one"),
    ],
    "ScatterNd": [
        SIZES,
        ints("at", [[0, 0]]),
        const("one", [1]),
        node("big", "ScatterNd", "at", "one", "sizes"),
    ],
    "doubling": doubling(29, concatenated),
    "product of splats": [
        splat("a", 1024, 1024, dtype="DT_INT32"),
        node("big", "MatMul", "a", "a"),
    ],
    "product": [*counting("a", 1024, 1024, dtype=np.int32), node("big", "MatMul", "a", "a")],
    "einsum": [
        splat("a", 2048, 2048, dtype="DT_INT32"),
        node("big", "Einsum", "a", "a", equation=b"ij,jk->ik", N=2),
    ],
    "pool": [
        *counting("a", 1, 1024, 1024, 1),
        node("big", "MaxPool", "a", **window(strides=[1] * 4, ksize=[1, 64, 64, 1])),
    ],
    "convolution": [
        *counting("a", 1, 1024, 1024, 1),
        *counting("b", 64, 64, 1, 1),
        node("big", "Conv2D", "a", "b", **window(strides=[1, 1, 1, 1])),
    ],
}


@pytest.fixture(params=["GraphDef", "text"])
def file_of(request, tmp_path):
    def make(nodes):
        if request.param == "GraphDef":
            return "in.pb", summed(nodes)
        (tmp_path / "in.pb").write_bytes(summed(nodes))
        return "in.mlir", print_module(read_tensorflow(tmp_path / "in.pb", Request()))

    return make


@each_output
@pytest.mark.parametrize("name", COSTLY)
def test_a_costly_constant_is_left_for_run_time(name, output, file_of, converted_size):
    """The file has more than a folded sum, and at most a few operands of 2^22 elements."""
    assert 600 < converted_size(*file_of(COSTLY[name]), output) < 80 << 20


@pytest.mark.parametrize(
    ("op", "operand"), [("Cumsum", [ints("b", 0)]), ("Mul", counting("b", HUGE))]
)
def test_a_huge_splat_is_not_spelled_out_for_a_kernel(op, operand, file_of, converted_size):
    nodes = [splat("a", HUGE, HUGE), *operand, node("big", op, "a", "b")]
    assert converted_size(*file_of(nodes), "out.mlir") < 1 << 20


def test_sizes_that_are_squared_again_and_again(refused):
    assert "does not fit in 64 bits" in refused(
        "in.pb", summed(doubling(40, outer_product)), "out.mlir"
    )


def test_strings_that_are_doubled_again_and_again(refused):
    first = node("v0", "Const", value={"tensor": {"dtype": "DT_STRING", "string_val": [b"ab"]}})
    joins = [node(f"v{n + 1}", "Add", f"v{n}", f"v{n}") for n in range(60)]
    nodes = [first, *joins, node("big", "Equal", "v60", "v0")]
    assert "Add (37 nodes" in refused("in.pb", summed(nodes))


@each_output
def test_a_loop_of_constants_is_not_run(output, converted_size):
    text = """func.func @main() -> tensor<i64> {
      %one = "tf.Const"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
      %last = "tf.Const"() {value = dense<1000000000000> : tensor<i64>} : () -> tensor<i64>
      %count = "tf.WhileRegion"(%one) ({
      ^bb0(%n: tensor<i64>):
        %go = "tf.Less"(%n, %last) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        "tf.Yield"(%go) : (tensor<i1>) -> ()
      }, {
      ^bb0(%n: tensor<i64>):
        %next = "tf.AddV2"(%n, %one) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        "tf.Yield"(%next) : (tensor<i64>) -> ()
      }) {is_stateless = true} : (tensor<i64>) -> tensor<i64>
      return %count : tensor<i64>
    }"""
    assert converted_size("in.mlir", text, output) < 5000


def padded(name, first):
    tensor = {"dtype": "DT_FLOAT", "tensor_shape": shape(1 << 27), "float_val": [first, 2.5]}
    return [node(name, "Const", value={"tensor": tensor}), node(f"y{name}", "AddV2", "x", name)]


TEXT = {"dtype": "DT_STRING", "string_val": [b"a" * 100], "tensor_shape": shape(1 << 20)}
REFUSED = {
    "repeated values": graph(
        placeholder("x"), *(part for n in range(5) for part in padded(f"c{n}", n))
    ).SerializeToString(),
    "over 2,147,483,648 bytes": summed([splat("big", HUGE, HUGE)]),
    "over 67,108,864 bytes": graph(
        node("a", "Const", value={"tensor": TEXT}), node("y", "Identity", "a")
    ).SerializeToString(),
}


@pytest.mark.parametrize("limit", REFUSED)
def test_a_constant_past_a_limit_is_refused(limit, refused):
    assert limit in refused("in.pb", REFUSED[limit])


def test_a_table_of_positions_is_folded(converted_size):
    """Its halves are joined, and then a few rows are multiplied by weights."""
    nodes = [
        *counting("angles", 4096, 256),
        *(node(name.lower(), name, "angles") for name in ("Sin", "Cos")),
        *(ints("one", 1), node("table", "ConcatV2", "sin", "cos", "one", N=2)),
        *(
            ints("at", [0, 0]),
            ints("size", [512, 512]),
            node("rows", "Slice", "table", "at", "size"),
        ),
        const("weights", np.random.default_rng(0).random((512, 64))),
        node("big", "MatMul", "rows", "weights"),
    ]
    assert converted_size("in.pb", summed(nodes)) < 1000


def test_a_part_of_a_huge_cache_of_zeros(converted_size):
    bounds = ints("at", [0, 0]), ints("size", [2, 2])
    nodes = [splat("cache", HUGE, HUGE), *bounds, node("big", "Slice", "cache", "at", "size")]
    assert converted_size("in.pb", summed(nodes)) < 2000
