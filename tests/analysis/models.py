"""Small models to check, and faults to plant in their conversions."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import tflower
from tests.harness.building import build, tensor
from tflower.experimental import Plugin, tf
from tflower.formats.mlir import print_module
from tflower.ir import Location

WEIGHTS = np.random.default_rng(0).normal(size=(6, 4)).astype(np.float32)


def write(body, *inputs, path="model.mlir"):
    """Each node is named after its op."""
    module = build(body, *inputs)
    counts = Counter()
    for op in module.body.walk():
        name = op.definition.short_name.lower()
        op.location = Location(name + str(counts[name] or ""))
        counts[name] += 1
    Path(path).write_text(print_module(module, locations=True))
    return path


def write_layers(path="model.mlir", scale=1.0):
    def layers(x):
        hidden = tf.Tanh(tf.MatMul(x, WEIGHTS * np.float32(scale)))
        return tf.Exp(hidden), tf.Sigmoid(tf.Neg(hidden))

    return write(layers, tensor(None, 6), path=path)


def layers_give(x):
    hidden = np.tanh(x @ WEIGHTS)
    return {"out0": np.exp(hidden), "out1": 1 / (1 + np.exp(hidden))}


def with_rule(pattern, function):
    plugin = Plugin()
    plugin.rule(pattern)(function)
    return [plugin]


def failure(model="model.mlir", output="out.tflite", verify=True, **options):
    """The message of a conversion that must fail, and leave the folder as it was."""
    Path(output).write_text("before")
    files = set(Path().iterdir())
    with pytest.raises(tflower.Error) as raised:
        tflower.convert(model, output, verify=verify, **options)
    assert (Path(output).read_text(), set(Path().iterdir())) == ("before", files)
    return str(raised.value)
