"""Writing modules that come from no file, and so have no names, signatures or notes."""

import numpy as np
import pytest

from tests.formats.tflite.files import run, unpacked
from tests.harness import LiteRT, to_bytes
from tests.harness.text import parse
from tflower import Error

VECTOR = "tensor<2xf32>"


def function(body, name="main", attributes="", result=VECTOR):
    return f"""func.func @{name}(%x: {VECTOR}) -> {result} attributes {{{attributes}}} {{
        {body}
        return %y : {result}
    }}"""


def unary(name):
    return f'%y = "{name}"(%x) : ({VECTOR}) -> {VECTOR}'


def test_upstreams_constants_and_tensor_names():
    quantized = "tensor<2x!quant.uniform<u8:f32, 0.5:128>>"
    body = f"""
        %c = "tfl.pseudo_const"() {{value = dense<[1.0, 2.0]> : {VECTOR}}} : () -> tensor<?xf32>
        %q = "tfl.pseudo_qconst"() {{value = dense<[-126, 126]> : tensor<2xi8>,
            qtype = {quantized}}} : () -> {quantized}
        %d = "tfl.dequantize"(%q) : ({quantized}) -> {VECTOR}
        %y = "tfl.add_n"(%x, %c, %d) : ({VECTOR}, tensor<?xf32>, {VECTOR}) -> {VECTOR}"""
    names = 'tf.entry_function = {inputs = "in", outputs = "out"}'
    content = to_bytes(parse(function(body, attributes=names)))
    assert run(content, [np.float32([10, 20])])[0].tolist() == [12, 21]
    (graph,) = unpacked(content).subgraphs
    assert [graph.tensors[n].name for n in (*graph.inputs, *graph.outputs)] == [b"in", b"out"]


def test_main_comes_first_and_other_public_functions_get_signatures():
    text = function(unary("tfl.neg"), "other") + function(unary("tfl.abs"))
    written, x = LiteRT(to_bytes(parse(text))), np.float32([1, -2])
    assert written.ops == ["ABS", "NEG"]
    written.check({"argument": x}, {"neg": -x}, "other")


def rnn(start):
    return f"""
        %w = arith.constant dense<1.0> : tensor<2x2xf32>
        %b = arith.constant dense<0.0> : {VECTOR}
        %shape = arith.constant dense<[1, 2]> : tensor<2xi32>
        %row = "tfl.reshape"(%x, %shape) : ({VECTOR}, tensor<2xi32>) -> !row
        %h = "tfl.pseudo_const"() {{value = dense<{start}> : !row}} : () -> !row
        %z = "tfl.rnn"(%row, %w, %w, %b, %h) {{fused_activation_function = "NONE"}}
            : (!row, tensor<2x2xf32>, tensor<2x2xf32>, {VECTOR}, !row) -> !row
        %y = "tfl.rnn"(%row, %w, %w, %b, %h) {{fused_activation_function = "NONE"}}
            : (!row, tensor<2x2xf32>, tensor<2x2xf32>, {VECTOR}, !row) -> !row"""


def test_a_constant_state_becomes_a_variable_for_each_op():
    text = "!row = tensor<1x2xf32>\n" + function(rnn(0.0), result="!row")
    call = [np.float32([1, 0])]
    assert [y[0, 0] for y in run(to_bytes(parse(text)), call, call)] == [1, 3, 1, 3]
    with pytest.raises(Error, match="its hidden_state must start as zeros"):
        to_bytes(parse("!row = tensor<1x2xf32>\n" + function(rnn(1.0), result="!row")))


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (function(unary("tf.Abs")), "LiteRT has no op for tf.Abs"),
        (function(unary("tfl.made_up")), "LiteRT has no op for tfl.made_up"),
        (function(f"%y = call @main(%x) : ({VECTOR}) -> {VECTOR}"), "no op for func.call"),
        (function(unary("tfl.abs")) + '"my.global"() : () -> ()', "my.global: only functions"),
        (function(unary("tfl.abs")).replace("@", "private @"), "no public function"),
        (function(unary("tfl.abs"), attributes="tflower.subgraph = 3"), "must be a dictionary"),
        (function(unary("tfl.abs").replace(":", '{tflower.input_count = "2"} :')), "wrong type"),
        (function(unary("tfl.abs")).replace("f32", "!quant.any<i8:f32>"), "has no scale"),
    ],
)
def test_what_cannot_be_written_is_named(text, problem):
    with pytest.raises(Error, match=problem):
        to_bytes(parse(text))
