"""The `tf` dialect itself, and stand-ins for the ops that it does not declare."""

from functools import cache

from tflower.ir import Dialect, Effect, OpDef, Semantics

DIALECT = Dialect("tf")
declare = DIALECT.declare


class UndeclaredOp(OpDef):
    """An op whose meaning is not known. `why` is for one that is declared, but not in this form."""

    why = ""


@cache
def undeclared(name: str, stateful: bool, why: str = "") -> UndeclaredOp:
    effects = Effect.STATEFUL if stateful else Effect.RANDOM  # Either way, never merged or folded.
    definition = UndeclaredOp(DIALECT, name, "inputs*", Semantics(None, effects=effects), {})
    definition.why = why
    return definition
