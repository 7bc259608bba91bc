import operator

from hypothesis import given
from hypothesis import strategies as st

from tflower.ir.sizes import UNKNOWN, Symbolic, ceil_div, compatible, fresh_symbol, most_precise

BATCH, LENGTH = fresh_symbol(), fresh_symbol()


def test_products_cancel():
    assert (BATCH * 12 * LENGTH) // (LENGTH * 4) == 3 * BATCH
    assert (BATCH * 6) // BATCH == 6
    assert BATCH + BATCH == BATCH * 2
    assert ceil_div(BATCH * 4, 2) == BATCH * 2


def test_what_leaves_the_form_is_unknown():
    for size in (BATCH + 1, BATCH - LENGTH, BATCH // 2, BATCH * -1, 3 - BATCH, BATCH // LENGTH):
        assert size is UNKNOWN


def test_only_the_same_symbol_is_equal():
    assert BATCH != LENGTH
    assert not operator.eq(UNKNOWN, UNKNOWN)
    assert compatible((BATCH, 2), (3, LENGTH))
    assert not compatible((BATCH, 2), (BATCH, 3))
    assert [most_precise(BATCH, 4), most_precise(UNKNOWN, BATCH)] == [4, BATCH]


OPERATORS = st.sampled_from([operator.add, operator.sub, operator.mul, operator.floordiv])
EXPRESSIONS = st.recursive(
    st.sampled_from([BATCH, LENGTH, -2, 0, 1, 2, 6]),
    lambda parts: st.tuples(OPERATORS, parts, parts),
    max_leaves=6,
)


@given(EXPRESSIONS, st.integers(1, 9), st.integers(1, 9))
def test_symbolic_arithmetic_agrees_with_numbers(expression, batch, length):
    sizes = {BATCH.symbols[0]: batch, LENGTH.symbols[0]: length}

    def number(size):
        if not isinstance(size, Symbolic):
            return size
        total = size.scale
        for symbol in size.symbols:
            total *= sizes[symbol]
        return total

    def evaluate(node, leaf):
        if not isinstance(node, tuple):
            return leaf(node)
        return node[0](evaluate(node[1], leaf), evaluate(node[2], leaf))

    try:
        expected = evaluate(expression, number)
    except ZeroDivisionError:
        return
    symbolic = evaluate(expression, lambda size: size)
    assert symbolic is UNKNOWN or number(symbolic) == expected
