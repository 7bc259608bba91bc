"""Normalising in fewer passes over the data."""

from itertools import islice

from tflower.dialects import tfl
from tflower.ir import Const, Dense, Operation, Val, Value, one_of
from tflower.passes.constants import is_ordinary
from tflower.passes.tfl.activation import PLAIN, is_plain
from tflower.passes.tfl.sizes import supposed_count
from tflower.rewrite import Replacement, RuleSet

rules = RuleSet(tfl.DIALECT)

_MOST_USERS = 8
_LEAST_REPEATS = 8


@rules(tfl.squared_difference(Val.values, Val.centre))
def square_the_known_difference(op: Operation, values: Value, centre: Value) -> Replacement:
    """The two differences become one, and XNNPACK sums squares without writing them."""
    for user in islice(centre.users, _MOST_USERS):
        is_same = user.definition is tfl.sub and user.operands == [values, centre]
        if is_same and user.parent is op.parent and is_plain(user):
            return tfl.square(user.rebuild(values, centre))
    return None


@rules(tfl.mul(tfl.mul(Val.centred, one_of(tfl.rsqrt)().named("root"), **PLAIN).once(), Const.k))
def scale_the_statistics(op: Operation, centred: Value, root: Operation, k: Dense) -> Replacement:
    """(x * r) * k = x * (r * k), where r * k is small, as it is across an image."""
    factors = tfl.mul(root.result, k)
    if supposed_count(factors.shape) * _LEAST_REPEATS > supposed_count(centred.shape):
        return None
    return op.rebuild(centred, factors) if is_ordinary(k.bound()) else None
