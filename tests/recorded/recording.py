"""Describing small graphs, and running them in TensorFlow."""

import inspect
import zlib
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from tests.recorded import archive

DYNAMIC_SIZES = (4, 7)
cases = {}


class Drawn(NamedTuple):
    """An input with values in [low, high). It is run at each of DYNAMIC_SIZES in place of None."""

    shape: tuple
    dtype: type
    low: int
    high: int

    def at(self, size, rng):
        shape = [size if given is None else given for given in self.shape]
        kind = np.dtype(self.dtype).kind
        parts = 16 if kind in "fc" else 1
        values = rng.integers(self.low * parts, self.high * parts, shape) / parts
        if kind == "c":
            values = values + 1j * rng.integers(self.low * parts, self.high * parts, shape) / parts
        return np.asarray(values, self.dtype)


class Fed:
    """An input with these very values."""

    def __init__(self, values, dtype=np.float32):
        self.values = np.asarray(values, dtype)
        self.shape, self.dtype = self.values.shape, dtype

    def at(self, *_):
        return self.values


def floats(*shape, low=-4, high=4):
    return Drawn(shape, np.float32, low, high)


def ints(*shape, low=-9, high=10, dtype=np.int32):
    return Drawn(shape, dtype, low, high)


def bools(*shape):
    return Drawn(shape, np.bool_, 0, 2)


def strings(values):
    return Fed(np.asarray(values, "S").astype(object), object)


def weights(*shape, **bounds):
    return floats(*shape, **bounds).at(None, np.random.default_rng(shape))


def _is_input(argument):
    return isinstance(argument, Drawn | Fed)


def _trace(function, arguments):
    with tf.Graph().as_default() as graph:
        inputs = []

        def feed(given):
            inputs.append(tf.compat.v1.placeholder(given.dtype, given.shape, f"in{len(inputs)}"))
            return inputs[-1]

        results = function(*(feed(a) if _is_input(a) else a for a in arguments))
        outputs = [tf.identity(r, f"out{i}") for i, r in enumerate(tf.nest.flatten(results))]
    return graph, inputs, outputs


def case(name, function, *arguments, twin=None, refused=None):
    """`twin` computes the same with other ops, where TensorFlow has no kernel for a CPU.

    `refused` gives, for "LiteRT" or "StableHLO", a pattern that the refusal must match.
    """
    number = sum(known.rpartition("-")[0] == name for known in cases)
    label = f"{name}-{number}"
    rng = np.random.default_rng(zlib.crc32(label.encode()))
    given = list(filter(_is_input, arguments))
    graph, inputs, outputs = _trace(twin or function, arguments)
    config = tf.compat.v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    calls = []
    with tf.compat.v1.Session(graph=graph, config=config) as session:
        for size in DYNAMIC_SIZES[: 1 + any(None in x.shape for x in given)]:
            arrays = [x.at(size, rng) for x in given]
            results = session.run(outputs, dict(zip(inputs, arrays, strict=True)))
            calls.append(
                (arrays, [np.asarray(r, object if type(r) is bytes else None) for r in results])
            )
    graph_def = _trace(function, arguments)[0].as_graph_def()
    cases[label] = archive.Case(
        graph_def.SerializeToString(deterministic=True), calls, refused or {}
    )


def refused_by_both(name):
    return dict.fromkeys(("LiteRT", "StableHLO"), rf":\n  {name} \(1 node")


def raw(name, **attrs):
    function = getattr(tf.raw_ops, name)
    names = inspect.signature(function).parameters
    return lambda *operands: function(**dict(zip(names, operands, strict=False)), **attrs)


def op(name, *operands, refused=None, **attrs):
    case(name, raw(name, **attrs), *operands, refused=refused)


def outputs_by_op():
    definitions = filter(None, map(op_def_registry.get, dir(tf.raw_ops)))
    return {
        op.name: [(o.name, bool(o.number_attr or o.type_list_attr)) for o in op.output_arg]
        for op in definitions
        if len(op.output_arg) > 1
    }
