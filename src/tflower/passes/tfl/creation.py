"""Giving constants one form."""

from tflower.dialects import tfl
from tflower.ir import Dense, Operation
from tflower.rewrite import Replacement, RuleSet

canonical = RuleSet(tfl.DIALECT)


@canonical(tfl.pseudo_const)
def use_plain_constant(op: Operation, value: Dense) -> Replacement:
    """Only `tfl.pseudo_const` can have a type that says less than its value's."""
    plain = tfl.DIALECT.make_constant(value)
    return plain if plain.type == op.result.written_type else None
