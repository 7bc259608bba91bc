"""Recurrent and attention layers: fusion, cells of one's own, and older releases of Keras."""

import json

import h5py
import pytest

import tflower
from tests.formats.keras import archive
from tests.harness import LiteRT, assert_close
from tflower.dialects import func, tf
from tflower.experimental import Plugin
from tflower.formats.keras import read_keras
from tflower.formats.request import Request
from tflower.interpreter import Interpreter
from tflower.rewrite import observing

GENERATIONS = pytest.mark.parametrize("generation", [2, 3])


def converted(name, folder, **options):
    with observing(None):  # The fused ops have no reference kernels.
        tflower.convert(archive.written(name, folder), folder / "out.tflite", **options)
    return LiteRT((folder / "out.tflite").read_bytes())


def check_first_call(model, name, output_names):
    inputs, outputs = archive.load()[name].calls[0]
    model.check(
        {f"in{place}": x for place, x in enumerate(inputs)},
        dict(zip(output_names.split(), outputs, strict=True)),
    )


def check_calls(path, calls):
    module = read_keras(path, Request())
    interpreter = Interpreter(module)
    for inputs, outputs in calls:
        for pair in zip(interpreter.call(func.entries(module)[0], inputs), outputs, strict=True):
            assert_close(*pair)


def edited(name, folder, version, change):
    """An `.h5` file as another release would write it. `change` is given each layer."""
    path = archive.written(name, folder, ".h5")
    with h5py.File(path, "r+") as file:
        model = json.loads(file.attrs["model_config"])
        for layer in model["config"]["layers"]:
            change(layer)
        file.attrs.update(model_config=json.dumps(model), keras_version=version)
    return path


def sequence_ops(model):
    return sorted(op.rpartition("_")[2] for op in model.ops if op == "WHILE" or "SEQUENCE" in op)


@GENERATIONS
def test_stateful_layers_are_fused(generation, tmp_path):
    model = converted(f"recurrent.stateful-{generation}", tmp_path)
    assert sequence_ops(model) == ["LSTM", "RNN", "RNN"]


@GENERATIONS
def test_other_layers_are_fused_on_request(generation, tmp_path):
    name = f"recurrent.fusible-{generation}"
    assert sequence_ops(converted(name, tmp_path)) == ["WHILE"] * 4
    model = converted(name, tmp_path, fuse_rnn=True)
    assert sequence_ops(model) == ["LSTM", "LSTM", "LSTM", "RNN"]
    check_first_call(model, name, "last")


def test_an_unrolled_layer_has_no_loop(tmp_path):
    assert sequence_ops(converted("recurrent.unrolled-3", tmp_path)) == []


def test_a_stateful_layer_needs_a_fixed_batch(tmp_path):
    path = edited("recurrent.layers-2", tmp_path, "2.15.0", _setting("LSTM", stateful=True))
    with pytest.raises(tflower.Error, match=r"\(LSTM\): axis 0 .* needs a fixed size"):
        read_keras(path, Request())


def _setting(class_name, **options):
    return lambda layer: layer["class_name"] == class_name and layer["config"].update(options)


def leaky(**properties):
    plugin = Plugin()

    @plugin.keras_layer("Leaky", weights="kernel", **properties)
    def cell(call, inputs, states):
        state = states[0] * 0.5 + tf.MatMul(inputs, call.weight("kernel"))
        return tf.ConcatV2(state, states[0], 1), [state]

    return plugin


@GENERATIONS
def test_a_cell_that_a_plugin_describes(generation, tmp_path):
    name, plugin = f"recurrent.own_cell-{generation}", leaky(state_sizes=lambda config: [2])
    check_first_call(converted(name, tmp_path, plugins=[plugin]), name, "rnn rnn_1")


def test_a_described_cell_needs_the_sizes_of_its_states(tmp_path):
    with pytest.raises(tflower.Error, match="needs `state_sizes`"):
        converted("recurrent.own_cell-3", tmp_path, plugins=[leaky()])


def test_a_cell_with_constants(tmp_path):
    plugin, name = Plugin(), "recurrent.constants-2"

    @plugin.keras_layer("Biased", state_sizes=lambda config: [2])
    def cell(call, inputs, states, constants):
        state = tf.Tanh(inputs + states[0] * constants[0])
        return state, [state]

    check_first_call(converted(name, tmp_path, plugins=[plugin]), name, "rnn bidirectional")


def test_causal_as_an_option(tmp_path):
    """Keras 2.9 and earlier had no argument for it."""

    def change(layer):
        for reference in (each for node in layer["inbound_nodes"] for each in node):
            if reference[3].pop("use_causal_mask", False):
                layer["config"]["causal"] = True

    name = "attention.single_head-2"
    check_calls(edited(name, tmp_path, "2.9.0", change), archive.load()[name].calls)
