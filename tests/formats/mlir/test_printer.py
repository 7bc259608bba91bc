import io

import numpy as np
import pytest

from tests.harness import build, random, tensor
from tests.harness.text import parse
from tflower.dialects import tf
from tflower.formats.mlir import print_module, write_mlir
from tflower.formats.mlir.spelling import Speller
from tflower.ir import dense
from tflower.ir.dense import Stored
from tflower.ir.types import BF16, F32, STRING
from tflower.pipelines import TO_TFLITE
from tflower.rewrite import run_passes


def test_a_fused_op_shows_all_its_sources():
    module = build(lambda x: tf.Relu(tf.MatMul(x, random(2, 2))), tensor(1, 2))
    run_passes(module, TO_TFLITE)
    assert (
        '(tensor<1x2xf32>, tensor<2x2xf32>, none) -> tensor<1x2xf32> loc(fused["node2", "node1"])'
    ) in print_module(module, locations=True)


def test_elided_constants_are_not_read():
    unreadable = Stored(F32, (200, 200), "nowhere", pytest.fail, int)
    text = print_module(build(lambda x: x + unreadable, tensor(1)), elide_above=100)
    assert "dense_resource<__elided__> : tensor<200x200xf32>" in text


def test_weights_that_are_written_in_pieces_give_the_same_text():
    module = build(lambda x: (x + random(300, 300)) * random(300), tensor(1))
    write_mlir(module, file := io.BytesIO())
    assert file.getvalue().decode() == print_module(module, locations=True)


def test_func_ops_drop_their_prefix_only_in_a_function_of_the_short_form():
    text = """"func.func"() <{function_type = () -> (), sym_name = "f", sym_visibility = "%s"}> ({
      func.call @f() : () -> ()
      func.return
    }) : () -> ()"""
    assert " call @f()" in print_module(parse(text % "private"))
    assert " func.call @f()" in print_module(parse(text % "other", verify=False))


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (True, "true"),
        (-3, "-3 : i64"),
        (0.1, "1.000000e-01 : f32"),
        ((1, 2), "[1, 2]"),
        ('a"\\\n\x1bé', r'"a\22\5C\0A\1B\C3\A9"'),
        (
            dense(np.float32([[1.5], [-np.inf]])),
            "dense<[[1.500000e+00], [0xFF800000]]> : tensor<2x1xf32>",
        ),
        (dense([0.5, 0.5], BF16), "dense<5.000000e-01> : tensor<2xbf16>"),
        (dense([True, False]), "dense<[true, false]> : tensor<2xi1>"),
        (dense(np.complex64(1 - 2j)), "dense<(1.000000e+00,-2.000000e+00)> : tensor<complex<f32>>"),
        (dense([b"a", b""], STRING), 'dense<["a", ""]> : tensor<2x!tf_type.string>'),
        (dense(np.zeros((0, 2), np.int8)), "dense<> : tensor<0x2xi8>"),
        (
            dense(np.arange(101, dtype=np.uint8)),
            f'dense<"0x{bytes(range(101)).hex().upper()}"> : tensor<101xui8>',
        ),
    ],
)
def test_attributes(value, text):
    assert Speller().attribute(value) == text
