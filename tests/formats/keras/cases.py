"""How a family states its cases. Only `record.py` runs this, beside real Keras."""

from typing import NamedTuple

import numpy as np

CASES = {}


class Input(NamedTuple):
    """`make` takes a random generator and a shape. Each call has other sizes for the Nones."""

    shape: tuple
    dtype: str
    make: object


def floats(*shape, low=-2.0, high=2.0, dtype="float32"):
    return Input(shape, dtype, lambda random, sizes: random.uniform(low, high, sizes))


def ints(*shape, low=0, high=5, dtype="int32"):
    return Input(shape, dtype, lambda random, sizes: random.integers(low, high, sizes))


def flags(*shape):
    return ints(*shape, high=2, dtype="bool")


def given(values, dtype="float32"):
    return Input(np.shape(values), dtype, lambda *_: np.array(values))


def with_gaps(*shape):
    """Floats in which whole steps are zeros, for a Masking layer."""

    def make(random, sizes):
        return random.uniform(-2, 2, sizes) * (random.random((*sizes[:-1], 1)) < 0.6)

    return Input(shape, "float32", make)


def each(module, names, *args, **kwargs):
    """The results of several functions of a module."""
    return [getattr(module, name)(*args, **kwargs) for name in names.split()]


class Case(NamedTuple):
    build: object
    inputs: tuple
    generations: tuple
    suffixes: tuple
    expectations: dict


def case(*inputs, generations=(2, 3), suffixes=(".keras", ".h5"), name=None, **expectations):
    """Decorates a function of the Keras module and the inputs, which gives outputs or a model.

    The expectations: `LiteRT=` and `StableHLO=`, patterns for that back end's refusal; `refused=`,
    for the reader's; and `rounding=`, the type whose rounding Keras's own outputs have.
    With `predicted=True` they come from `predict`, where that differs from calling the model.
    """

    def add(build):
        key = name or build.__name__
        assert key not in CASES, key
        CASES[key] = Case(build, inputs, generations, suffixes, expectations)
        return build

    return add
