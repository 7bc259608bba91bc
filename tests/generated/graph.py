"""A graph that is run as it is built, so that each step knows the shapes and values so far."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from tests.generated.signatures import type_attributes
from tflower.dialects import tf
from tflower.interpreter import run_kernel
from tflower.ir.declarations import KERNEL_FAILURES
from tflower.ir.types import element_of

CALLS = 2
_MOST_ELEMENTS = 20_000
_HIGHEST_RANK = 8
# Infinity, NaN and subnormal numbers are among the known differences of the runtimes.
_SMALLEST, _LARGEST = 1e-18, 1e5


class Unfit(Exception):
    """The step does not suit its operands, and is left out."""


def require(condition):
    if not condition:
        raise Unfit


@dataclass(eq=False)
class Node:
    op: str
    operands: list
    attrs: dict
    compute: Callable | None = None
    results: list = field(default_factory=list)


@dataclass(eq=False)
class Tensor:
    node: Node
    arrays: list
    """Its value in each call."""

    @property
    def dtype(self):
        return self.arrays[0].dtype

    @property
    def rank(self):
        return self.arrays[0].ndim

    @property
    def sizes(self):
        """For each axis, its size in each call."""
        return list(zip(*(array.shape for array in self.arrays), strict=True))

    @property
    def shape(self):
        return [sizes[0] if len(set(sizes)) == 1 else None for sizes in self.sizes]

    def least(self, axis):
        return min(self.sizes[axis])

    def always(self, test):
        return all(np.all(test(array)) for array in self.arrays)


@dataclass(eq=False)
class Function:
    parameters: list
    results: list

    def __call__(self, *arrays):
        values = dict(zip(self.parameters, arrays, strict=True))
        for node in nodes_for(self.results):
            if node.compute:
                computed = node.compute(*(values[x] for x in node.operands))
                values.update(zip(node.results, computed, strict=True))
        return [values[x] for x in self.results]


def nodes_for(tensors):
    """Those that the tensors need, each after its operands."""
    found = {}

    def visit(node):
        if node not in found:
            for operand in node.operands:
                visit(operand.node)
            found[node] = None

    for tensor in tensors:
        visit(tensor.node)
    return list(found)


def source(op, arrays, compute=None, **attrs):
    node = Node(op, [], {"dtype": arrays[0].dtype, **attrs}, compute)
    node.results.append(Tensor(node, list(arrays)))
    return node.results[0]


def constant(values, dtype=None):
    array = np.array(values, dtype)
    return source("Const", [array] * CALLS, lambda: [array], value=array)


def apply(op, operands, attrs, compute):
    attrs = type_attributes(op, [x.dtype for x in operands]) | attrs
    node = Node(op, list(operands), attrs, compute)
    given = [[x.arrays[call] for x in operands] for call in range(CALLS)]
    calls = [compute(*arrays) for arrays in given]
    for arrays in zip(*calls, strict=True):
        require(len({array.ndim for array in arrays}) == 1)
        node.results.append(Tensor(node, list(arrays)))
    return node.results


def _is_moderate(array):
    if array.size > _MOST_ELEMENTS or array.ndim > _HIGHEST_RANK:
        return False
    if array.dtype.kind != "f":
        return True
    magnitudes = np.abs(array[array != 0].astype(float))
    return bool(((magnitudes >= _SMALLEST) & (magnitudes <= _LARGEST)).all())


def _run(op, attrs, is_valid, *arrays):
    require(is_valid is None or is_valid(*arrays))
    attrs = {k: element_of(v) if isinstance(v, np.dtype) else v for k, v in attrs.items()}
    try:
        results = run_kernel(getattr(tf, op).build(arrays, attrs), arrays)
    except KERNEL_FAILURES as problem:
        raise Unfit(f"{op}: {problem}") from None
    require(all(map(_is_moderate, results)))
    return results


class _Ops:
    """`ops.Mul(x, 2.0)`. A float has the type of the last tensor, and an int or a list is i32.

    `is_valid` is asked of the operands' arrays whenever the node runs, as in each turn of a loop.
    """

    def __getattr__(self, op):
        return partial(self, op)

    def __call__(self, op, *operands, **attrs):
        return self.results(op, *operands, **attrs)[0]

    def results(self, op, *operands, is_valid=None, **attrs):
        like = [x.dtype for x in operands if isinstance(x, Tensor)]

        def as_tensor(x):
            if isinstance(x, Tensor):
                return x
            return constant(x, like[-1] if isinstance(x, float) else np.int32)

        compute = partial(_run, op, attrs, is_valid)
        return apply(op, list(map(as_tensor, operands)), attrs, compute)


ops = _Ops()
