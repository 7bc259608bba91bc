"""Chains that are longer than Python's recursion limit. `benchmarks/scale.py` times them."""

import sys

import pytest

import tflower
from benchmarks.scale import CHAINS, graph_of
from tests.harness import LiteRT, assert_close, interpret, random
from tflower.formats.mlir import print_module, read_mlir
from tflower.formats.request import Request
from tflower.formats.tensorflow import read_tensorflow
from tflower.rewrite import observing

_FRAMES = 300


@pytest.fixture(autouse=True)
def shallow_stack():
    """A lower limit stands for a longer chain. The checker would run it after each rewrite."""
    frame, depth, usual = sys._getframe(), 0, sys.getrecursionlimit()
    while frame := frame.f_back:
        depth += 1
    sys.setrecursionlimit(depth + _FRAMES)
    with observing(None):
        yield
    sys.setrecursionlimit(usual)


@pytest.fixture
def chain(tmp_path):
    """Writes one as a GraphDef and as text, and gives an input with its output."""

    def write(name, nodes):
        (tmp_path / "graph.pb").write_bytes(graph_of(name, nodes))
        module, x = read_tensorflow(tmp_path / "graph.pb", Request()), random(2, 4)
        (tmp_path / "graph.mlir").write_text(print_module(module))
        return x, *interpret(module, x)

    return write


def check(source, output, x, y):
    tflower.convert(source, output)
    if output.suffix == ".tflite":
        LiteRT(output.read_bytes()).check({"x": x}, {"y": y})
    else:
        assert_close(*interpret(read_mlir(output), x), y)


@pytest.mark.parametrize("name", CHAINS)
def test_each_kind_of_chain_keeps_its_values(name, chain, tmp_path):
    check(tmp_path / "graph.pb", tmp_path / "out.tflite", *chain(name, 5 * _FRAMES))


def test_each_route_keeps_the_values(chain, tmp_path):
    values = chain("elementwise", 10 * _FRAMES)
    for source, output in [
        ("graph.pb", "out.mlir"),
        ("graph.mlir", "out.tflite"),
        ("out.tflite", "again.tflite"),
    ]:
        check(tmp_path / source, tmp_path / output, *values)


def test_an_op_that_a_chain_fuses_into_names_only_some_of_it(chain, tmp_path):
    chain("fusing", 5 * _FRAMES)
    tflower.convert(tmp_path / "graph.pb", tmp_path / "out.mlir", to="tfl")
    lines = (tmp_path / "out.mlir").read_text().splitlines()
    (layer,) = (line for line in lines if "tfl.fully_connected" in line)
    assert 60 < layer.partition("loc(fused[")[2].count(",") < 70
