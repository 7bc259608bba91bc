"""Recurrent layers, and the wrapper that runs one in both directions."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tflower.dialects import tf
from tflower.dialects.tf.sizes import sizes_of
from tflower.errors import Unsupported
from tflower.formats.keras.building import choice, index, is_channels_first, move_axis, rank_of
from tflower.formats.keras.calls import Call
from tflower.formats.keras.kinds import Config, layer, with_options_of
from tflower.formats.keras.layers import cells
from tflower.formats.keras.layers.activation import Activation
from tflower.formats.keras.layers.convolution import convolve, require_unflipped
from tflower.formats.keras.layers.sequences import Options, is_of_tf_keras, options_in, recur
from tflower.formats.keras.nests import as_list, flatten, unwrapped
from tflower.ir import Value

_WEIGHTS = " ".join(f"cell/{name}" for name in cells.WEIGHTS.split())
_IGNORED = " ".join([*Options._fields, cells.IGNORED, "use_cudnn"])
_MERGES: dict[str, Callable[[Value, Value], Value]] = {
    "concat": lambda a, b: tf.ConcatV2(a, b, -1),
    "sum": tf.AddV2,
    "mul": tf.Mul,
    "ave": lambda a, b: (a + b) * 0.5,
}


def _separated(
    call: Call, sequences: Any, initial_state: Any, mask: Any
) -> tuple[Value, list[Value], list[Value], Value | None]:
    """The input, states, constants and mask. Keras 2 saves the first three as one list."""
    x, *others = as_list(sequences)
    if not isinstance(x, Value) or (others and call.generation == 3):
        raise Unsupported("its cell must have one input")
    end = len(others) - call.layer.config.get("num_constants", 0)
    states = flatten(others[:end] if initial_state is None else initial_state)
    return x, states, others[end:], flatten(mask)[0]


def _results(
    call: Call, x: Value, mask: Value | None, outputs: Sequence[Value], states: Sequence[Value]
) -> Any:
    """A sequence keeps its input's mask as it is, even if it is reversed. Keras 3.16 drops it."""
    options = options_in(call.layer.config.get("layer", {}).get("config", call.layer.config))
    if call.generation == 3:
        mask = mask or call.mask_of(x)
    mask = mask if options.return_sequences and call.version < (3, 16) else None
    outputs = [call.with_mask(y, mask) for y in outputs]
    return unwrapped([*outputs, *states] if options.return_state else outputs)


def _declare(name: str, make: Callable[..., cells.Step], count: int) -> None:
    def build(
        call: Call, sequences: Any, initial_state: Any = None, mask: Any = None, **config: Any
    ) -> Any:
        x, given, _, mask = _separated(call, sequences, initial_state, mask)
        options, shapes = options_in(call.layer.config), [[config["units"]]] * count
        if name.startswith("CuDNN") and options.time_major and options.go_backwards:
            raise Unsupported("with time_major, Keras reverses its batch instead of its steps")
        y, *states = recur(call, make(call, **config), shapes, x, given, mask, options)
        return _results(call, x, mask, [y], states)

    layer(name, weights=_WEIGHTS, ignores=_IGNORED)(with_options_of(make, build))


_declare("SimpleRNN", cells.simple, 1)
_declare("GRU", cells.gru, 1)
_declare("LSTM", cells.lstm, 2)
_declare("CuDNNGRU", cells.cudnn_gru, 1)
_declare("CuDNNLSTM", cells.cudnn_lstm, 2)


@layer(
    "RNN",
    sublayers=lambda config: {"cell": config["cell"]},
    ignores=f"{_IGNORED} num_constants",
)
def _rnn(
    call: Call, sequences: Any, initial_state: Any = None, mask: Any = None, *, cell: Any
) -> Any:
    x, given, constants, mask = _separated(call, sequences, initial_state, mask)
    step = cells.step_of(call, call.sublayer("cell"), constants)
    shapes = list(map(as_list, cells.state_sizes(call, call.sublayer("cell"))))
    y, *states = recur(call, step, shapes, x, given, mask, options_in(call.layer.config))
    return _results(call, x, mask, [y], states)


@layer("ConvLSTM1D ConvLSTM2D ConvLSTM3D", weights=_WEIGHTS, ignores=f"{_IGNORED} use_bias")
def _convolutional(
    call: Call,
    sequences: Any,
    initial_state: Any = None,
    mask: Any = None,
    *,
    filters: int,
    kernel_size: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str,
    dilation_rate: Sequence[int],
    activation: Activation,
    recurrent_activation: Activation,
) -> Any:
    x, given, _, mask = _separated(call, sequences, initial_state, mask)
    options, is_first = options_in(call.layer.config), is_channels_first(data_format)
    if call.generation == 2:
        options = options._replace(time_major=False, zero_output_for_mask=False)
    if is_first and mask and rank_of(mask) > 2:
        raise Unsupported("with its channels first, its mask must have one entry for each step")
    frames, axis = move_axis(x, 2, -1) if is_first else x, 1 if is_first else -1

    def from_input(frame: Value, kernel: Value) -> Value:
        return convolve(frame, kernel, strides, padding, dilation_rate)

    def in_its_layout(function: Activation) -> Activation:
        """A softmax goes along the last axis, whichever that is."""
        return lambda y: move_axis(function(move_axis(y, -1, axis)), axis, -1)

    first = call.floats(index(frames, [slice(None), 0]))
    weights = cells.weights_of(call, filters, 4, window=kernel_size)
    require_unflipped(call)
    products = from_input, partial(convolve, padding="same")
    step = cells.lstm_step(
        weights, in_its_layout(activation), in_its_layout(recurrent_activation), products
    )
    shape = [*sizes_of(from_input(first, weights.kernel))[1:-1], filters]
    given = [move_axis(state, axis, -1) for state in given]
    y, *states = recur(call, step, [shape] * 2, frames, given, mask, options)
    y = move_axis(y, -1, 1 + options.return_sequences) if is_first else y
    return _results(call, x, mask, [y], [move_axis(state, -1, axis) for state in states])


def _directions(config: Config) -> dict[str, Any]:
    """Keras 3 saves both layers as they run. Keras 2 saves what it made them from."""
    forward, backward = config["layer"], config.get("backward_layer")
    is_reversed = not forward["config"].get("go_backwards")
    backward = backward or {**forward, "config": {**forward["config"], "go_backwards": is_reversed}}
    specs = {}
    for direction, spec in (("forward", forward), ("backward", backward)):
        inner = dict(spec["config"])
        inner["name"] = f"{direction}_{inner['name'].removeprefix(f'{direction}_')}"
        if is_of_tf_keras(inner):
            inner["zero_output_for_mask"] = inner["return_sequences"]
        if "num_constants" in config:
            inner["num_constants"] = config["num_constants"]
        specs[f"{direction}_layer"] = {**spec, "config": inner}
    return specs


@layer("Bidirectional", sublayers=_directions, ignores="backward_layer num_constants")
def _bidirectional(
    call: Call,
    sequences: Any,
    initial_state: Any = None,
    mask: Any = None,
    *,
    layer: Any,
    merge_mode: str | None,
) -> Any:
    x, given, constants, mask = _separated(call, sequences, initial_state, mask)
    half, options = len(given) // 2, options_in(layer["config"])
    (ahead, *states), (behind, *other_states) = (
        flatten(
            call.apply(attribute, unwrapped([x, *constants]), initial_state=part or None, mask=mask)
        )
        for attribute, part in (("forward_layer", given[:half]), ("backward_layer", given[half:]))
    )
    if options.return_sequences:
        behind = tf.ReverseV2(behind, [0 if options.time_major else 1])
    outputs = [ahead, behind]
    if merge_mode is not None:
        outputs = [_MERGES[choice(merge_mode, " ".join(_MERGES), "merge_mode")](*outputs)]
    return _results(call, x, mask, outputs, states + other_states)
