"""Recognising GELU and hard-swish that are written out in arithmetic.

Libraries order the factors and place the constants in many ways. So instead of a pattern for each
way, the arithmetic around the one non-linear op is multiplied out and its coefficients compared.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from tflower.dialects import tf, tfl
from tflower.ir import OpDef, Operation, Value
from tflower.ir.types import F32
from tflower.kernels.activation import GELU_CUBIC
from tflower.rewrite import Replacement, RuleSet

prepare = RuleSet(tf.DIALECT)

Polynomial: TypeAlias = Mapping[tuple[int, int], float]
"""Coefficients by the powers of the input x and of the non-linear op's result."""

# Published models round the constants to five digits, as in 0.16667 for 1/6.
_TOLERANCE = 3e-5
_DEEPEST_OUTER = 4
_DEEPEST_INNER = 6

_ARITHMETIC = (tf.AddV2, tf.Sub, tf.Mul, tf.RealDiv, tf.Neg, tf.Square, tf.Pow)
_ROOT_HALF, _TANH_SCALE = math.sqrt(0.5), math.sqrt(2 / math.pi)
_X_TIMES_MEAN_WITH_ONE = {(1, 0): 0.5, (1, 1): 0.5}

# For each non-linear op: its operand, the whole expression, and the op that this is.
_FORMS: dict[OpDef, tuple[Polynomial, Polynomial, OpDef, dict[str, bool]]] = {
    tf.Erf: ({(1, 0): _ROOT_HALF}, _X_TIMES_MEAN_WITH_ONE, tfl.gelu, {}),
    tf.Erfc: ({(1, 0): -_ROOT_HALF}, {(1, 1): 0.5}, tfl.gelu, {}),
    tf.Tanh: (
        {(1, 0): _TANH_SCALE, (3, 0): _TANH_SCALE * GELU_CUBIC},
        _X_TIMES_MEAN_WITH_ONE,
        tfl.gelu,
        {"approximate": True},
    ),
    tf.Relu6: ({(1, 0): 1, (0, 0): 3}, {(1, 1): 1 / 6}, tfl.hard_swish, {}),
}


@prepare(tf.Mul, tf.RealDiv, tf.AddV2)
def recognise_activation(op: Operation) -> Replacement:
    root = op.result
    if root.element is not F32:
        return None
    for core in _inputs(root, _DEEPEST_OUTER):
        if not core.op or core.op.definition not in _FORMS:
            continue
        inner, outer, activation, attrs = _FORMS[core.op.definition]
        operand = core.op.operands[0]
        for x in _inputs(operand, _DEEPEST_INNER):
            atoms = {x: {(1, 0): 1.0}, core: {(0, 1): 1.0}}
            if (
                x.shape == root.shape
                and _is_close(_expand(operand, atoms, _DEEPEST_INNER), inner)
                and _is_close(_expand(root, atoms, _DEEPEST_OUTER), outer)
            ):
                return activation(x, **attrs)
    return None


def _inputs(value: Value, depth: int) -> Iterator[Value]:
    """The values that `value` is an arithmetic expression of, nearest first."""
    level = [value]
    for _ in range(depth):
        level = [
            operand
            for v in level
            if v.op and v.op.definition in _ARITHMETIC
            for operand in v.op.operands
            if operand.constant is None
        ]
        if not level:
            return
        yield from level


def _expand(value: Value, atoms: Mapping[Value, Polynomial], depth: int) -> Polynomial | None:
    if value in atoms:
        return atoms[value]
    if value.constant is not None:
        number = value.constant.splat()
        return None if number is None else {(0, 0): float(number)}
    op = value.defined_by(*_ARITHMETIC)
    if op is None or not depth:
        return None
    terms = [term for v in op.operands if (term := _expand(v, atoms, depth - 1)) is not None]
    return _combine(op.definition, terms[0], terms[-1]) if len(terms) == len(op.operands) else None


def _combine(operator: OpDef, a: Polynomial, b: Polynomial) -> Polynomial | None:
    number = b[0, 0] if list(b) == [(0, 0)] else None
    if operator in (tf.Mul, tf.Square):
        return _product(a, b)
    if operator is tf.Neg:
        return _product(a, {(0, 0): -1})
    if operator is tf.RealDiv:
        return _product(a, {(0, 0): 1 / number}) if number else None
    if operator is tf.Pow:
        return _product(a, _product(a, a)) if number == 3 else None
    sign = 1 if operator is tf.AddV2 else -1
    return {powers: a.get(powers, 0) + sign * b.get(powers, 0) for powers in {*a, *b}}


def _product(a: Polynomial, b: Polynomial) -> Polynomial:
    total: dict[tuple[int, int], float] = defaultdict(float)
    for (i, j), first in a.items():
        for (m, n), second in b.items():
            total[i + m, j + n] += first * second
    return total


def _is_close(found: Polynomial | None, wanted: Polynomial) -> bool:
    return found is not None and all(
        math.isclose(found.get(powers, 0), wanted.get(powers, 0), rel_tol=_TOLERANCE)
        for powers in {*found, *wanted}
    )
