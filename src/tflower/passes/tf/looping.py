"""Building a loop in a rule."""

from collections.abc import Callable, Sequence

from tflower.dialects import tf
from tflower.ir import Location, Region, Value


def build_loop(
    condition: Callable[..., Value],
    body: Callable[..., Sequence[Value]],
    initial: Sequence[Value],
    fixed: Sequence[Value],
    location: Location,
) -> list[Value]:
    """The last values of `initial`. Both functions take those values, and then `fixed`.

    They may use no other value from outside: it is in no region yet, and theirs would take it.
    """
    operands = [*initial, *(value for value in fixed if value.constant is None)]
    regions = [Region(value.type for value in operands) for _ in range(2)]

    def arguments(region: Region) -> list[Value]:
        given = iter(region.arguments)
        return [next(given) for _ in initial] + [
            next(given) if value.constant is None else tf.DIALECT.make_constant(value.constant)
            for value in fixed
        ]

    test, turn = regions
    test.add(tf.Yield.build([condition(*arguments(test))], location=location))
    following = [*body(*arguments(turn)), *turn.arguments[len(initial) :]]
    turn.add(tf.Yield.build(following, location=location))
    return tf.WhileRegion.build(operands, {}, regions).results[: len(initial)]
