"""Modules from Python functions, and values to run them on."""

import itertools
import zlib

import numpy as np

from tflower.dialects import func, tf
from tflower.ir import Location, Module, Region, TensorType, Value
from tflower.ir.graph import arithmetic_dialect
from tflower.ir.types import F32, element_of

DYNAMIC_SIZE = 3

_draws = itertools.count()
_seed = 0


def reseed(name):
    """Each test draws the same numbers, whichever tests ran before it."""
    global _draws, _seed
    _draws, _seed = itertools.count(), zlib.crc32(name.encode())


def random(*shape, dtype=np.float32, low=None, high=None):
    """Floats spread around 0, or uniform in [low, high); integers in [low, high), or 0 and 1."""
    rng = np.random.default_rng([_seed, next(_draws)])
    if np.dtype(dtype).kind in "iub":
        return np.asarray(rng.integers(low or 0, 2 if high is None else high, shape), dtype)
    values = 2 * rng.standard_normal(shape) if low is None else rng.uniform(low, high, shape)
    return np.asarray(values, dtype)


def tensor(*shape, element=F32):
    """A type, with None for a dynamic size."""
    return TensorType(element, shape)


def type_of(given):
    if isinstance(given, TensorType):
        return given
    return TensorType(element_of(given.dtype), given.shape)


def random_of(tensor_type):
    shape = [DYNAMIC_SIZE if size is None else size for size in tensor_type.shape]
    return random(*shape, dtype=tensor_type.element.dtype)


_function = None


def outside(value):
    """Put `value` into the function now; otherwise the first region that uses it would take it."""
    _function.add(value.op)
    return value


def build(body, *inputs, dialect=tf.DIALECT):
    """A module whose entry function is `body`. Each input is a type, or an array of that type."""
    global _function
    region = _function = Region(map(type_of, inputs))
    token = arithmetic_dialect.set(dialect)
    try:
        results = body(*region.arguments)
    finally:
        arithmetic_dialect.reset(token)
    results = [results] if isinstance(results, Value) else list(results)
    region.add(func.return_.build(results))
    for number, op in enumerate(region.walk()):
        op.location = Location(f"node{number}", op.definition.short_name)
    module = Module()
    func.define(
        module,
        "main",
        region,
        signatures=("serving_default",),
        input_names=tuple(f"in{i}" for i in range(len(inputs))),
        output_names=tuple(f"out{i}" for i in range(len(results))),
    )
    module.verify()
    return module


def body_of(module):
    return func.entries(module)[0].regions[0]


def ops_of(module):
    """The short names of the ops that compute something, in order."""
    return [
        op.definition.short_name
        for function in module.body
        for op in function.walk()
        if (op.operands or op.regions) and not op.definition.semantics.is_terminator
    ]
