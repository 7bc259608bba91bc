"""Recurrent cells: what one step of a recurrent layer computes."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from tflower.dialects import tf
from tflower.dialects.tf.sizes import reshape_to
from tflower.errors import Unsupported, quote
from tflower.formats.keras.building import index, move_axis, split
from tflower.formats.keras.calls import Call
from tflower.formats.keras.kinds import Config, layer, with_options_of
from tflower.formats.keras.layers.activation import Activation
from tflower.formats.keras.layers.core import refuse_training
from tflower.formats.keras.nests import flatten
from tflower.formats.keras.tree import Layer
from tflower.ir import Value

Step: TypeAlias = Callable[[Value, Sequence[Value]], tuple[Value, list[Value]]]
"""From an input and the states, to an output and the next states."""
Product: TypeAlias = Callable[[Value, Value], Value]

WEIGHTS = "kernel recurrent_kernel bias:use_bias"
IGNORED = "implementation unit_forget_bias enable_caching_device"


class Weights(NamedTuple):
    """The gates lie side by side in the last axis."""

    kernel: Value
    recurrent: Value
    bias: Value | None

    def total(self, x: Value, h: Value, products: Sequence[Product] = (tf.MatMul,) * 2) -> Value:
        return _biased(products[0](x, self.kernel), self.bias) + products[1](h, self.recurrent)


def _biased(x: Value, bias: Value | None) -> Value:
    return x if bias is None else x + bias


def weights_of(
    call: Call, units: int, gates: int, *bias_rows: int, window: Sequence[int] = ()
) -> Weights:
    """A cell's own, or those of the cell in a recurrent layer."""
    config, width = call.layer.config, units * gates
    if config.get("dropout") or config.get("recurrent_dropout"):
        refuse_training(call)
    kernel, recurrent, *others = (slot.name for slot in call.layer.slots)
    return Weights(
        call.weight(kernel, *window, None, width),
        call.weight(recurrent, *window, units, width),
        call.weight(others[0], *bias_rows, width) if config.get("use_bias", True) else None,
    )


def lstm_step(
    weights: Weights,
    activation: Activation,
    gate: Activation,
    products: Sequence[Product] = (tf.MatMul,) * 2,
    peepholes: Sequence[Value] = (),
) -> Step:
    def opened(total: Value, place: int, c: Value) -> Value:
        return gate(total + c * peepholes[place] if peepholes else total)

    def step(x: Value, states: Sequence[Value]) -> tuple[Value, list[Value]]:
        h, c = states
        i, f, candidate, o = split(weights.total(x, h, products), 4)
        c = opened(f, 1, c) * c + opened(i, 0, c) * activation(candidate)
        h = opened(o, 2, c) * activation(c)
        return h, [h, c]

    return step


def _gru_step(weights: Weights, activation: Activation, gate: Activation, is_late: bool) -> Step:
    """If the reset `is_late`, it follows the recurrent product, which has a bias of its own."""
    kernel, recurrent, bias = weights
    inner_bias = None
    if is_late and bias is not None:
        bias, inner_bias = index(bias, [0]), index(bias, [1])
    *for_gates, for_candidate = split(recurrent, 3)
    recurrent = recurrent if is_late else tf.ConcatV2(*for_gates, 1)

    def step(x: Value, states: Sequence[Value]) -> tuple[Value, list[Value]]:
        (h,) = states
        outer = split(_biased(tf.MatMul(x, kernel), bias), 3)
        inner = split(_biased(tf.MatMul(h, recurrent), inner_bias), 2 + is_late)
        update, reset = (gate(outer[place] + inner[place]) for place in range(2))
        carried = reset * inner[2] if is_late else tf.MatMul(reset * h, for_candidate)
        h = update * h + tf.Sub(1, update) * activation(outer[2] + carried)
        return h, [h]

    return step


# Each of these takes the options that a cell and its layer share.


def simple(call: Call, *, units: int, activation: Activation, use_bias: bool) -> Step:
    weights = weights_of(call, units, 1)

    def step(x: Value, states: Sequence[Value]) -> tuple[Value, list[Value]]:
        (h,) = states
        h = activation(weights.total(x, h))
        return h, [h]

    return step


def lstm(
    call: Call,
    *,
    units: int,
    activation: Activation,
    recurrent_activation: Activation,
    use_bias: bool,
) -> Step:
    peepholes = [call.weight(name, units) for name in _PEEPHOLES if name in call.layer.weights]
    weights = weights_of(call, units, 4)
    return lstm_step(weights, activation, recurrent_activation, peepholes=peepholes)


def gru(
    call: Call,
    *,
    units: int,
    activation: Activation,
    recurrent_activation: Activation,
    use_bias: bool,
    reset_after: bool = False,
) -> Step:
    weights = weights_of(call, units, 3, *[2] * bool(reset_after))
    return _gru_step(weights, activation, recurrent_activation, reset_after)


def _from_cudnn(call: Call, units: int, gates: int) -> Weights:
    """cuDNN has each gate's matrix transposed, within the same shape, and two biases."""

    def transposed(name: str, rows: int | None) -> Value:
        matrix = call.weight(f"cell/{name}", rows, units * gates)
        by_gate = move_axis(reshape_to(matrix, [-1, gates, units]), 1, 0)
        turned = move_axis(reshape_to(by_gate, [gates, units, -1]), 2, 0)
        return reshape_to(turned, [-1, gates * units])

    biases = reshape_to(call.weight("cell/bias", 2 * gates * units), [2, -1])
    return Weights(transposed("kernel", None), transposed("recurrent_kernel", units), biases)


def cudnn_lstm(call: Call, *, units: int) -> Step:
    kernel, recurrent, biases = _from_cudnn(call, units, 4)
    return lstm_step(Weights(kernel, recurrent, tf.Sum(biases, 0)), tf.Tanh, tf.Sigmoid)


def cudnn_gru(call: Call, *, units: int) -> Step:
    return _gru_step(_from_cudnn(call, units, 3), tf.Tanh, tf.Sigmoid, is_late=True)


def _declare(name: str, make: Callable[..., Step], count: int, weights: str = WEIGHTS) -> None:
    def build(call: Call, inputs: Value, states: Any, **options: Any) -> Any:
        return make(call, **options)(call.floats(inputs), flatten(states))

    def sizes(config: Config) -> list[int]:
        return [config["units"]] * count

    declare = layer(name, weights=weights, ignores=IGNORED, state_sizes=sizes)
    declare(with_options_of(make, build))


_PEEPHOLES = [f"{gate}_gate_peephole_weights" for gate in ("input", "forget", "output")]

_declare("SimpleRNNCell", simple, 1)
_declare("GRUCell", gru, 1)
_declare("LSTMCell", lstm, 2)
_declare("PeepholeLSTMCell", lstm, 2, " ".join([WEIGHTS, *_PEEPHOLES]))


def _in_order_of_states(call: Call, stack: Layer) -> list[Layer]:
    """The last cell's states used to come first."""
    return stack.children()[:: -1 if call.version < (2, 2, 3) else 1]


def state_sizes(call: Call, cell: Layer) -> list[Any]:
    """Each is a state's width, or its shape without the batch."""
    assert cell.kind
    if cell.kind.build is _stacked:
        return [size for x in _in_order_of_states(call, cell) for size in state_sizes(call, x)]
    if cell.kind.state_sizes is None:
        raise Unsupported(f"its cell {quote(cell.name)} needs `state_sizes` in its keras_layer")
    return list(cell.kind.state_sizes(cell.config))


def step_of(call: Call, cell: Layer, constants: Sequence[Value]) -> Step:
    assert cell.kind
    kwargs = {"constants": constants} if constants and "constants" in cell.kind.arguments else {}

    def step(x: Value, states: Sequence[Value]) -> tuple[Value, list[Value]]:
        y, following = call.apply(cell, x, list(states), **kwargs)
        if not isinstance(y, Value):
            raise Unsupported("its cell must have one output")
        return y, flatten(following)

    return step


@layer("StackedRNNCells", sublayers=lambda config: {"cells": config["cells"]}, ignores="cells")
def _stacked(call: Call, inputs: Value, states: Any, constants: Sequence[Value] = ()) -> Any:
    cells, waiting = call.sublayers("cells"), flatten(states)
    ordered = _in_order_of_states(call, call.layer)
    parts = {cell: [waiting.pop(0) for _ in state_sizes(call, cell)] for cell in ordered}
    for cell in cells:
        inputs, parts[cell] = step_of(call, cell, constants)(inputs, parts[cell])
    return inputs, flatten(list(parts.values()))
