"""Telling the user of the random numbers in a model."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from tflower.dialects.tf.random import STATEFUL
from tflower.dialects.tf.stateless import STATELESS
from tflower.errors import quote_all
from tflower.ir import Module, Operation, UndeclaredOp
from tflower.rewrite import warn

_DISTRIBUTION = re.compile("Random|Multinomial|TruncatedNormal|StatelessShuffle|CandidateSampler")
_ADVICE = "if a training-time layer such as dropout was left on, export without it"
_DRAWING = STATEFUL | STATELESS


def refusal(op: Operation) -> str:
    """Why a random op stays, if no rule has said. Empty for any other op."""
    definition = op.definition
    if definition in STATEFUL:
        return f"it draws other random numbers at each call, which only LiteRT can do; {_ADVICE}"
    is_unknown = isinstance(definition, UndeclaredOp) and not definition.why
    if is_unknown and _DISTRIBUTION.search(definition.short_name):
        return "its way of drawing random numbers is not supported, and another would give others"
    return ""


@contextmanager
def warning_of_draws(module: Module) -> Iterator[None]:
    """Around a lowering, which hides the ops. If it fails, there is nothing to warn of."""
    ops = [op for op in module.body.walk() if op.definition in _DRAWING]
    yield
    if ops:
        _, *others = dict.fromkeys(op.location.name for op in ops)
        too = f", like {quote_all(others)}" if others else ""
        warn(ops[0], f"it draws random numbers{too}; {_ADVICE}")
