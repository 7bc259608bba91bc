"""The verifiers of the recurrent ops, whose many operands are easier to vary here than in text."""

import pytest

from tests.harness.text import parse
from tflower import Error
from tflower.dialects.tfl import recurrent
from tflower.rewrite import run_passes

BATCH, INPUTS, CELLS, OUTPUTS = 2, 3, 4, 5
SHAPES = {
    "x": f"{BATCH}x{INPUTS}",
    "input_to_": f"{CELLS}x{INPUTS}",
    "recurrent_to_": f"{CELLS}x{OUTPUTS}",
    "projection_weights": f"{OUTPUTS}x{CELLS}",
    "projection_bias": f"{OUTPUTS}",
    "input_activation_state": f"{BATCH}x{OUTPUTS}",
    "input_cell_state": f"{BATCH}x{CELLS}",
    "hidden_state": f"{BATCH}x{CELLS}",
    "": f"{CELLS}",
}
STATEFUL = {
    recurrent.lstm: (18, 19),
    recurrent.unidirectional_sequence_lstm: (18, 19),
    recurrent.bidirectional_sequence_lstm: (35, 36, 37, 38),
    recurrent.unidirectional_sequence_rnn: (4,),
    recurrent.svdf: (4,),
    recurrent.basic_lstm: (),
}
NO_INPUT_GATE = dict.fromkeys(
    "input_to_input_weights recurrent_to_input_weights cell_to_input_weights input_gate_bias "
    "input_layer_norm_coefficients".split()
)


def verify(op=recurrent.lstm, count=None, attributes="", **changes):
    """`changes` gives operands another shape, a whole type, or None to leave them out."""

    def type_of(name):
        plain = name.removeprefix("fw_").removeprefix("bw_")
        shape = changes.get(name, next(s for n, s in SHAPES.items() if plain.startswith(n)))
        return "none" if shape is None else shape if "<" in shape else f"tensor<{shape}xf32>"

    types = [type_of(name) for name in op.operand_names[:count]]
    module = parse(f"""
        func.func @f({", ".join(f"%a{n}: {t}" for n, t in enumerate(types))}) {{
          %0 = "{op.name}"({", ".join(f"%a{n}" for n in range(len(types)))}) {{
            fused_activation_function = "TANH", time_major = true, merge_outputs = true,
            rank = 1 : i32{attributes}
          }} : ({", ".join(types)}) -> tensor<*xf32>
          return
        }}""")
    run_passes(module, ["tfl-runtime-verify"])


@pytest.mark.parametrize(
    "changes",
    [
        {},
        NO_INPUT_GATE,
        {"x": f"7x{BATCH}x{INPUTS}"},
        {"x": "?", "input_cell_state": "9"},
        {"input_cell_state": "?", "input_to_output_weights": "9x9"},
        {"input_cell_state": f"{BATCH * CELLS}"},
        {"forget_layer_norm_coefficients": None},
        {"forget_layer_norm_coefficients": "*"},
        {"forget_layer_norm_coefficients": "?"},
        {"projection_weights": None, "projection_bias": None},
    ],
    ids=str,
)
def test_lstm_accepts(changes):
    verify(**changes)


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"x": f"{INPUTS}"}, "rank of at least 2"),
        ({"input_to_output_weights": "4x9"}, r"input_to_output_weights must be \[4, 3\]"),
        ({"recurrent_to_output_weights": "9x5"}, r"recurrent_to_output_weights must be \[4, 5\]"),
        ({"input_to_output_weights": "tensor<f32>"}, "input_to_output_weights must have rank 2"),
        ({"recurrent_to_output_weights": "4"}, "recurrent_to_output_weights must have rank 2"),
        ({"input_activation_state": "2x4"}, "input_activation_state has 8 elements, not 10"),
        ({"input_cell_state": "2x5"}, "input_cell_state has 10 elements, not 8"),
        ({"x": f"{BATCH}x7x{INPUTS}"}, "has 10 elements, not 35"),
        ({"forget_layer_norm_coefficients": "5"}, r"coefficients must be \[4\]"),
        ({"forget_layer_norm_coefficients": "4x1"}, r"coefficients must be \[4\]"),
        ({"projection_weights": None}, "no projection weights"),
        ({"input_gate_bias": None}, "input gate's weights and bias, or none"),
        ({**NO_INPUT_GATE, "cell_to_input_weights": "4"}, "input gate's weights and bias, or none"),
        ({"cell_to_output_weights": None}, "peephole weights, or none"),
        ({"attributes": ", cell_clip = -1.0 : f32"}, "cell_clip must not be negative"),
        ({"attributes": ", kernel_type = #tfl<lstm_kernel_type_attr BASIC>"}, "not one of FULL"),
        ({"input_to_forget_weights": "12"}, "input_to_forget_weights of rank 1"),
        ({"cell_bias": "tensor<4xi32>"}, "does not take i32 cell_bias"),
        ({"input_to_cell_weights": "tensor<4x3xi8>"}, "weights of one type"),
    ],
    ids=str,
)
def test_lstm_rejects(changes, problem):
    with pytest.raises(Error, match=problem):
        verify(**changes)


def test_each_op_reports_its_stateful_operands():
    assert {op: op.stateful_operands for op in STATEFUL} == STATEFUL


@pytest.mark.parametrize("op", [op for op, state in STATEFUL.items() if state], ids=repr)
def test_an_op_without_its_state_is_rejected(op):
    x, last = "?x?x?", STATEFUL[op][-1]
    verify(op, x=x)
    with pytest.raises(Error, match=f"has {last} inputs"):
        verify(op, count=last, x=x)
    with pytest.raises(Error, match=f"operand {last} must be a tensor"):
        verify(op, x=x, **{op.operand_names[last]: None})
