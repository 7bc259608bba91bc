"""Sizes that no array can have reach no numpy call."""

import pytest

from tests.damaged.runner import Mutant
from tests.damaged.text import optimize

N = 1 << 40


def one_op(name, *operands, result="f32", attributes=""):
    """An operand is a type, or a pair of a constant's value and its type."""
    types = [f"tensor<{each if isinstance(each, str) else each[1]}>" for each in operands]
    arguments, lines = [], []
    for index, each in enumerate(operands):
        if isinstance(each, str):
            arguments.append(f"%{index}: {types[index]}")
        else:
            lines.append(f"%{index} = arith.constant dense<{each[0]}> : {types[index]}")
    uses, gives = ", ".join(f"%{index}" for index in range(len(types))), f"tensor<*x{result}>"
    lines.append(f'%y = "{name}"({uses}) {{{attributes}}} : ({", ".join(types)}) -> {gives}')
    body = " ".join([*lines, f"return %y : {gives}"])
    return f"func.func @main({', '.join(arguments)}) -> {gives} {{ {body} }}"


@pytest.mark.parametrize(
    "text",
    [
        one_op("tf.Identity", f"{N}xf32"),
        one_op("tf.OneHot", (1, f"{N}xi64"), (3, "i32"), (1.0, "f32"), (0.0, "f32")),
        one_op("tf.IFFT", ("(1.0, 0.0)", f"{N}x4xcomplex<f32>"), result="complex<f32>"),
    ],
    ids=["Identity", "OneHot", "IFFT"],
)
def test_litert_cannot_hold_them(text, refused):
    assert "cannot hold the shape" in refused("in.mlir", text)


@pytest.mark.parametrize("name", ["tfl.transpose", "tfl.pad"])
def test_a_huge_splat_of_positions_is_not_read(name, runner):
    files = {
        "in.mlir": one_op(
            name, "*xf32", (0, f"{N}x2xi64" if "pad" in name else f"{N}xi32")
        ).encode()
    }
    options = {"passes": ["canonicalize", "tfl-optimize"]}
    assert runner.outcome(Mutant(files, "in.mlir", "out.mlir", options, call=optimize)) == (
        "result",
        "",
    )


def test_stablehlo_can(converted_size):
    assert converted_size("in.mlir", one_op("tf.Relu", f"{N}x{N}xf32"), "out.mlir") < 2000


def test_fitting_refinement_passes_over_an_unranked_argument(converted_size):
    text, passes = one_op("tf.Neg", "*xf32"), ["stablehlo-fit-refinement"]
    assert converted_size("in.mlir", text, "out.mlir", optimize, passes=passes)


def test_only_the_first_errors_are_shown(refused):
    text = "".join(one_op("tf.Neg", "f32", "f32").replace("main", f"f{n}") for n in range(50))
    message = refused("in.mlir", text)
    assert (message.count("error:"), message.endswith("and 30 more")) == (20, True)
