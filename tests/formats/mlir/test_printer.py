import numpy as np
import pytest

from tests.harness import build, random, tensor
from tests.harness.regions import loop
from tflower.dialects import tf
from tflower.formats.mlir import print_module
from tflower.formats.mlir.attributes import spell_attribute
from tflower.ir import dense
from tflower.ir.dense import Stored
from tflower.ir.types import BF16, F32, I64, STRING
from tflower.pipelines import TO_TFLITE
from tflower.rewrite import run_passes


def test_regions_and_several_results():
    def body(x):
        return loop(lambda i, _: tf.Less(i, i), lambda i, y: (i, y + x), np.int32(0), x)[1]

    lines = print_module(build(body, tensor(None))).replace("tensor<?xf32>", "T").splitlines()
    assert lines == [
        "module {",
        '  func.func @main(%arg0: T) -> T attributes {tflower.input_names = ["in0"], '
        'tflower.output_names = ["out0"], tflower.signatures = ["serving_default"]} {',
        '    %0 = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>',
        '    %1:2 = "tf.WhileRegion"(%0, %arg0) ({',
        "    ^bb0(%arg1: tensor<i32>, %arg2: T):",
        '      %2 = "tf.Less"(%arg1, %arg1) : (tensor<i32>, tensor<i32>) -> tensor<i1>',
        '      "tf.Yield"(%2) : (tensor<i1>) -> ()',
        "    }, {",
        "    ^bb0(%arg3: tensor<i32>, %arg4: T):",
        '      %3 = "tf.AddV2"(%arg4, %arg0) : (T, T) -> T',
        '      "tf.Yield"(%arg3, %3) : (tensor<i32>, T) -> ()',
        "    }) : (tensor<i32>, T) -> (tensor<i32>, T)",
        '    "func.return"(%1#1) : (T) -> ()',
        "  }",
        "}",
    ]


def test_a_fused_op_shows_all_its_sources():
    module = build(lambda x: tf.Relu(tf.MatMul(x, random(2, 2))), tensor(1, 2))
    run_passes(module, TO_TFLITE)
    assert (
        '{fused_activation_function = "RELU", keep_num_dims = false} : '
        '(tensor<1x2xf32>, tensor<2x2xf32>, none) -> tensor<1x2xf32> loc(fused["node2", "node1"])'
    ) in print_module(module, locations=True)


def test_elided_constants_are_not_read():
    unreadable = Stored(F32, (200, 200), "nowhere", pytest.fail, int)
    text = print_module(build(lambda x: x + unreadable, tensor(1)), elide_above=100)
    assert "dense_resource<__elided__> : tensor<200x200xf32>" in text


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (True, "true"),
        (-3, "-3 : i64"),
        (0.1, "1.0e-01 : f32"),
        ((1, 2), "[1, 2]"),
        ('a"\\\n\x1bé', r'"a\22\5C\0A\1B\C3\A9"'),
        (
            dense(np.float32([[1.5], [-np.inf]])),
            "dense<[[1.5e+00], [0xFF800000]]> : tensor<2x1xf32>",
        ),
        (dense([0.5, 0.5], BF16), "dense<5.0e-01> : tensor<2xbf16>"),
        (dense([True, False]), "dense<[true, false]> : tensor<2xi1>"),
        (dense(np.complex64(1 - 2j)), "dense<(1.0e+00,-2.0e+00)> : tensor<complex<f32>>"),
        (dense([b"a", b""], STRING), 'dense<["a", ""]> : tensor<2x!tf_type.string>'),
        (dense(np.zeros((0, 2), np.int8)), "dense<> : tensor<0x2xi8>"),
        (
            dense(np.arange(101, dtype=np.uint8)),
            f'dense<"0x{bytes(range(101)).hex().upper()}"> : tensor<101xui8>',
        ),
    ],
)
def test_attributes(value, text):
    assert spell_attribute(value, I64) == text
