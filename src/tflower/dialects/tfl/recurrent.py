"""Recurrent layers. Each keeps its state in variable tensors, which it updates in place."""

from collections.abc import Callable, Mapping
from typing import Any

from tflower.dialects.tfl.dialect import BuiltinOp, Check, omitted_if, type_name
from tflower.ir import (
    UNKNOWN,
    Effect,
    Inferred,
    InvalidOp,
    Operation,
    Semantics,
    Size,
    TensorType,
    Value,
    is_static,
)
from tflower.ir.sizes import product, show_shape
from tflower.ir.types import ABSENT, F32, UNTYPED
from tflower.ir.verifier import require_tensors
from tflower.kernels.checks import of_rank, one_of_choices, require

NO_TENSOR = TensorType(ABSENT, ())
INTERMEDIATES = (
    *(f"input_to_{gate}_intermediate" for gate in ("input", "forget", "cell", "output")),
    "effective_hidden_scale_intermediate",
)
"""The attributes whose types hold the scales inside a quantized LSTM."""

_GATES = ("input", "forget", "cell", "output")
_CELL = (
    "input_to_input_weights? input_to_forget_weights input_to_cell_weights input_to_output_weights "
    "recurrent_to_input_weights? recurrent_to_forget_weights recurrent_to_cell_weights "
    "recurrent_to_output_weights cell_to_input_weights? cell_to_forget_weights? "
    "cell_to_output_weights? input_gate_bias? forget_gate_bias cell_bias output_gate_bias "
    "projection_weights? projection_bias?"
)
_STATES = "input_activation_state input_cell_state"
_LAYER_NORM = " ".join(f"{gate}_layer_norm_coefficients?" for gate in _GATES)
_AUXILIARY = " ".join(f"aux_input_to_{gate}_weights?" for gate in _GATES)
_RNN_CELL = "input_to_input_weights recurrent_to_input_weights input_gate_bias hidden_state"

_ACTIVATIONS = ("NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGN_BIT")
_WEIGHT_TYPES = ("f32", "i8", "ui8", "qi8", "qui8", "qi16")
_COMMON = {"fused_activation_function": str, "asymmetric_quantize_inputs": False}
_CLIPPED = {**_COMMON, "cell_clip": 0.0, "proj_clip": 0.0}
_SCALES = dict.fromkeys(INTERMEDIATES, omitted_if(NO_TENSOR))


def _both_ways(operands: str) -> str:
    return " ".join(f"{way}_{name}" for way in ("fw", "bw") for name in operands.split())


def _named(op: Operation) -> dict[str, Value]:
    return op.definition.named_operands(op.operands)


def _last_size(value: Value) -> Size:
    return value.shape[-1] if value.shape else UNKNOWN


def _first_size(value: Value) -> Size:
    return value.shape[0] if value.shape else UNKNOWN


def _with_last_size(x: Value, size: Size) -> Inferred:
    return x.element, (*x.shape[:-1], size) if x.shape and len(x.shape) > 1 else None


def _infer_lstm(x: Value, *cell: Value, **_: Any) -> Inferred:
    recurrent_to_output_weights = cell[7]
    element, shape = _with_last_size(x, _last_size(recurrent_to_output_weights))
    return element, shape if x.rank == 2 else None


def _infer_sequence_lstm(x: Value, *cell: Value, **_: Any) -> Inferred:
    require(x.rank in (3, None), f"its input must have rank 3, but is {show_shape(x.shape)}")
    recurrent_to_output_weights = cell[7]
    return _with_last_size(x, _last_size(recurrent_to_output_weights))


def _infer_basic_lstm(
    x: Value, activation: Value, weights: Value, biases: Value, state: Value, **_: Any
) -> list[Inferred]:
    """The last two results are the kernel's scratch space."""
    batch, _depth = of_rank(x, 2, "input")
    gates, joined = of_rank(weights, 2, "weights")
    of_rank(biases, 1, "biases")
    return [
        (x.element, of_rank(activation, 2, "activation")),
        (state.element, of_rank(state, 2, "state")),
        (x.element, (batch, joined)),
        (UNTYPED if state.element.is_opaque else state.element, (batch, gates)),
    ]


def _infer_rnn(x: Value, weights: Value, *_: Value, **attrs: Any) -> Inferred:
    return _with_last_size(x, _first_size(weights))


def _infer_svdf(x: Value, features: Value, *_: Value, rank: int, **attrs: Any) -> Inferred:
    require(rank > 0, f"its rank must be positive, not {rank}")
    return _with_last_size(x, _first_size(features) // rank)


def _verify_attributes(op: Operation) -> None:
    one_of_choices(op.attrs["fused_activation_function"], _ACTIVATIONS, "activation")
    for clip in op.attrs.keys() & {"cell_clip", "proj_clip"}:
        require(op.attrs[clip] >= 0, f"its {clip} must not be negative")
    if "kernel_type" in op.attrs:
        one_of_choices(op.attrs["kernel_type"], [op.definition.defaults["kernel_type"]], "kernel")


def _verify_cell(op: Operation, way: str = "") -> None:
    """The optional weights come in groups, each of which turns on one variant of the cell."""
    given = {name.removeprefix(way) for name, v in _named(op).items() if v.element is not ABSENT}
    if "projection_bias" in given:
        require("projection_weights" in given, "has a projection bias, but no projection weights")
    input_gate = {"input_to_input_weights", "recurrent_to_input_weights", "input_gate_bias"}
    rest_of_gate = {"cell_to_input_weights", "input_layer_norm_coefficients"}
    if given & (input_gate | rest_of_gate):
        require(input_gate <= given, "must have all of its input gate's weights and bias, or none")
    peepholes = {"cell_to_forget_weights", "cell_to_output_weights"}
    if input_gate <= given:
        peepholes.add("cell_to_input_weights")
    if given & peepholes:
        require(peepholes <= given, "must have all of its peephole weights, or none")


def _verify_lstm(op: Operation) -> None:
    _verify_cell(op)
    operands = _named(op)
    shape = operands["x"].shape
    if not is_static(shape):
        return
    require(len(shape) >= 2, f"its input must have a rank of at least 2, not {len(shape)}")
    names = ("input_to_output_weights", "recurrent_to_output_weights", *_STATES.split())
    if not all(is_static(operands[name].shape) for name in names):
        return
    from_input, from_output = (of_rank(operands[name], 2, name) for name in names[:2])
    batch, cells, outputs = shape[0 if len(shape) == 2 else 1], from_input[0], from_output[1]
    wanted = {
        "input_to_output_weights": (cells, shape[-1]),
        "recurrent_to_output_weights": (cells, outputs),
        "forget_layer_norm_coefficients": (cells,),
    }
    for name, sizes in wanted.items():
        value = operands[name]
        if value.element is not ABSENT and is_static(value.shape) and value.shape != sizes:
            raise InvalidOp(
                f"its {name} must be {show_shape(sizes)}, not {show_shape(value.shape)}"
            )
    for name, size in zip(_STATES.split(), (outputs, cells), strict=True):
        count = product(operands[name].shape or ())
        require(count == batch * size, f"its {name} has {count} elements, not {batch * size}")


def _verify_two_ways(op: Operation) -> None:
    counts = (1, 2) if op.attrs["merge_outputs"] else (2,)
    require(len(op.results) in counts, "must have a result for each direction")


def _verify_two_cells(op: Operation) -> None:
    _verify_two_ways(op)
    for way in ("fw_", "bw_"):
        _verify_cell(op, way)


def _rejects(ranks: Mapping[str, tuple[int, ...]]) -> Check:
    """`ranks` is by operand name, without its direction."""

    def rejects(op: Operation) -> str | None:
        given = {name: v for name, v in _named(op).items() if v.element is not ABSENT}
        for name, value in given.items():
            allowed = ranks.get(name.removeprefix("fw_").removeprefix("bw_"))
            if allowed and value.rank not in (*allowed, None):
                return f"does not take {name} of rank {value.rank}"
            if name.endswith("weights"):
                is_taken = type_name(value.element) in _WEIGHT_TYPES
            else:  # With a float input, only weights may be quantized.
                is_taken = value.element is F32 or given["x"].element is not F32
            if not is_taken:
                return f"does not take {value.element} {name}"
        gates = (v for n, v in given.items() if "_to_" in n and "cell_to_" not in n)
        if len({type_name(v.element) for v in gates if v.rank != 1}) > 1:
            return "needs weights of one type"
        return None

    return rejects


def _ranks(matrices: str, vectors: str) -> dict[str, tuple[int, ...]]:
    return dict.fromkeys(matrices.split(), (2,)) | dict.fromkeys(vectors.split(), (1,))


def _hybrid_versions(symmetric: int, asymmetric: int, weights: int) -> Callable[[Operation], int]:
    """The versions for a float input with int8 weights."""

    def version(op: Operation) -> int:
        if op.attrs.get("diagonal_recurrent_tensors"):
            return 4
        x, stored = op.operands[0].element, type_name(op.operands[weights].element)
        if x is not F32 or stored not in ("i8", "qi8"):
            return 1
        return asymmetric if op.attrs["asymmetric_quantize_inputs"] else symmetric

    return version


def _stateful(
    infer: Callable[..., Any] | None, check: Callable[[Operation], None] | None = None
) -> Semantics:
    def verify(op: Operation) -> None:
        _verify_attributes(op)
        require_tensors(op)
        if check:
            check(op)

    return Semantics(infer, verify=verify, effects=Effect.READS | Effect.WRITES, loose_shape=True)


_PEEPHOLES_AND_BIASES = (
    "cell_to_input_weights cell_to_forget_weights cell_to_output_weights forget_gate_bias "
    "cell_bias output_gate_bias projection_bias"
)
_FROM_INPUT = " ".join(f"input_to_{gate}_weights" for gate in _GATES)
_FROM_OUTPUT = " ".join(f"recurrent_to_{gate}_weights" for gate in _GATES)
_SEQUENCE_RANKS = _ranks(
    f"{_FROM_INPUT} projection_weights", f"{_PEEPHOLES_AND_BIASES} input_gate_bias"
)
_LSTM_RANKS = _ranks(
    "input_to_forget_weights input_to_cell_weights recurrent_to_input_weights "
    "recurrent_to_forget_weights recurrent_to_cell_weights projection_weights",
    _PEEPHOLES_AND_BIASES,
)

lstm = BuiltinOp(
    "lstm",
    f"x {_CELL} {_STATES} {_LAYER_NORM}",
    _stateful(_infer_lstm, _verify_lstm)._replace(unused_regions=1),
    "",
    also="f32 qi8 qi16",
    attributes={**_CLIPPED, "kernel_type": "FULL", **_SCALES},
    options="LSTM",
    like_result="x",
    stateful=_STATES,
    version=_hybrid_versions(3, 4, weights=2),
    rejects=_rejects(_LSTM_RANKS),
)
# Its kernel copies the new activation and state over the old ones.
basic_lstm = BuiltinOp(
    "basic_lstm",
    "x activation weights biases state",
    _stateful(_infer_basic_lstm),
    "",
    also="f32:2 qui8:2",
    attributes={**_CLIPPED, "fused_activation_function": "TANH", "kernel_type": "BASIC"},
    options="LSTM",
    code="LSTM",
)
unidirectional_sequence_lstm = BuiltinOp(
    "unidirectional_sequence_lstm",
    f"x {_CELL} {_STATES} {_LAYER_NORM}",
    _stateful(_infer_sequence_lstm, _verify_cell),
    "",
    also="f32 qi8 qi16",
    attributes={**_CLIPPED, "time_major": bool, "diagonal_recurrent_tensors": False, **_SCALES},
    options="UnidirectionalSequenceLSTM",
    like_result="x",
    stateful=_STATES,
    version=_hybrid_versions(2, 3, weights=2),
    rejects=_rejects(_SEQUENCE_RANKS | dict.fromkeys(_FROM_OUTPUT.split(), (1, 2))),
)
bidirectional_sequence_lstm = BuiltinOp(
    "bidirectional_sequence_lstm",
    f"x {_both_ways(_CELL)} {_both_ways(_STATES)} aux_input? {_both_ways(_AUXILIARY)}",
    _stateful(None, _verify_two_cells),
    "",
    also="f32",
    attributes={**_CLIPPED, "merge_outputs": bool, "time_major": bool},
    options="BidirectionalSequenceLSTM",
    like_result="x",
    stateful=_both_ways(_STATES),
    version=_hybrid_versions(2, 3, weights=2),
    rejects=_rejects(_SEQUENCE_RANKS | _ranks(_FROM_OUTPUT, "") | {"x": (3,)}),
)
rnn = BuiltinOp(
    "rnn",
    f"x {_RNN_CELL}",
    _stateful(_infer_rnn),
    "",
    also="f32",
    attributes=_COMMON,
    options="RNN",
    stateful="hidden_state",
    version=_hybrid_versions(2, 3, weights=1),
    rejects=_rejects({"hidden_state": (2,)}),
)
unidirectional_sequence_rnn = BuiltinOp(
    "unidirectional_sequence_rnn",
    f"x {_RNN_CELL}",
    _stateful(_infer_rnn),
    "",
    also="f32",
    attributes={**_COMMON, "time_major": bool},
    options="SequenceRNN",
    stateful="hidden_state",
    version=_hybrid_versions(2, 3, weights=1),
    rejects=_rejects({"hidden_state": (2,)}),
)
bidirectional_sequence_rnn = BuiltinOp(
    "bidirectional_sequence_rnn",
    f"x {_both_ways(_RNN_CELL)} aux_input? {_both_ways('aux_weights?')}",
    _stateful(None, _verify_two_ways),
    "",
    also="f32",
    attributes={**_COMMON, "merge_outputs": bool, "time_major": bool},
    options="BidirectionalSequenceRNN",
    stateful=_both_ways("hidden_state"),
    version=_hybrid_versions(2, 3, weights=1),
    rejects=_rejects({"hidden_state": (2,)}),
)
svdf = BuiltinOp(
    "svdf",
    "x feature_weights time_weights input_gate_bias? activation_state",
    _stateful(_infer_svdf),
    "",
    also="f32 qi8:3",
    attributes={**_COMMON, "rank": int},
    options="SVDF",
    like_result="x",
    stateful="activation_state",
    version=_hybrid_versions(2, 4, weights=1),
    rejects=_rejects({}),
)
