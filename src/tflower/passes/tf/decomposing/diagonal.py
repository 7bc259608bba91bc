"""Reading and writing diagonals, by gathering and selecting."""

from typing import NamedTuple

from tflower.dialects import tf
from tflower.dialects.tf.sizes import as_value, multiply, ranked_shape, reshape_to, sizes_of
from tflower.ir import Operation, Value
from tflower.passes.tf.positions import as_scalar, clipped, count_up_to
from tflower.rewrite import Replacement, RuleSet, Unsupported

rules = RuleSet(tf.DIALECT)
fallbacks = RuleSet(tf.DIALECT)


@rules(tf.Diag)
def make_one_matrix(diagonal: Value) -> Replacement:
    sizes = sizes_of(diagonal)
    return reshape_to(tf.MatrixDiag(reshape_to(diagonal, [multiply(sizes)])), sizes * 2)


@rules(tf.DiagPart)
def read_one_matrix(x: Value) -> Replacement:
    half = sizes_of(x)[: len(ranked_shape(x)) // 2]
    return reshape_to(tf.MatrixDiagPart(reshape_to(x, [multiply(half)] * 2)), half)


class _Band(NamedTuple):
    """The diagonals from `low` to `high` of matrices of these sizes."""

    low: Value
    high: Value
    rows: Value
    columns: Value
    align: str

    def length(self, low: Value, high: Value) -> Value:
        """That of the longest diagonal between these."""
        return tf.Minimum(self.rows + tf.Minimum(high, 0), self.columns - tf.Maximum(low, 0))

    def indent(self, d: Value) -> Value:
        """Where each of the diagonals `d` begins in its packed row."""
        slack = self.length(self.low, self.high) - self.length(d, d)
        above, below = (slack if side == "RIGHT" else as_value(0) for side in self.align.split("_"))
        return above if above is below else tf.SelectV2(tf.Less(d, 0), below, above)


def _ends(k: Value) -> list[Value]:
    entries = k.entries()
    if entries is None:
        raise Unsupported("the length of its k is not known")
    return [tf.GatherV2(tf.Reshape(k, [len(entries)]), at, 0) for at in (0, len(entries) - 1)]


def _rank_of_result(op: Operation) -> int:
    if op.result.rank is None:
        raise Unsupported("its k is not a constant, so the rank of its result is not known")
    return op.result.rank


def _with_last_two_merged(x: Value) -> Value:
    sizes = sizes_of(x)
    return reshape_to(x, [*sizes[:-2], multiply(sizes[-2:])])


def _write_band(band: _Band, diagonal: Value, is_single: bool, others: Value) -> Value:
    down, across = tf.ExpandDims(count_up_to(band.rows), 1), count_up_to(band.columns)
    d, (*batch, length) = across - down, sizes_of(diagonal)
    if is_single:
        by_column = tf.GatherV2(diagonal, clipped(across - tf.Maximum(band.low, 0), length), -1)
        return tf.SelectV2(tf.Equal(d, band.low), tf.ExpandDims(by_column, len(batch)), others)
    is_in_band = tf.LogicalAnd(tf.GreaterEqual(d, band.low), tf.LessEqual(d, band.high))
    places = (band.high - d) * length + tf.Minimum(down, across) + band.indent(d)
    spread = tf.GatherV2(_with_last_two_merged(diagonal), tf.SelectV2(is_in_band, places, 0), -1)
    return tf.SelectV2(is_in_band, spread, others)


@fallbacks(tf.MatrixSetDiagV3)
def select_the_band(x: Value, diagonal: Value, k: Value, align: str) -> Replacement:
    (low, high), (rows, columns) = _ends(k), map(as_value, sizes_of(x)[-2:])
    is_single = len(ranked_shape(diagonal)) < len(ranked_shape(x))
    return _write_band(_Band(low, high, rows, columns, align), diagonal, is_single, x)


@fallbacks(tf.MatrixDiagV3)
def select_the_band_or_padding(
    op: Operation,
    diagonal: Value,
    k: Value,
    rows: Value,
    columns: Value,
    padding: Value,
    align: str,
) -> Replacement:
    (low, high), length = _ends(k), as_value(sizes_of(diagonal)[-1])
    fewest = length - tf.Minimum(high, 0), length + tf.Maximum(low, 0)
    given = as_scalar(rows), as_scalar(columns)
    side = tf.SelectV2(tf.Less(tf.Maximum(*given), 0), tf.Maximum(*fewest), 0)
    height, width = (tf.Maximum(tf.Maximum(a, b), side) for a, b in zip(given, fewest, strict=True))
    is_single = len(ranked_shape(diagonal)) < _rank_of_result(op)
    return _write_band(_Band(low, high, height, width, align), diagonal, is_single, padding)


@rules(tf.MatrixDiagPartV3)
def gather_the_band(op: Operation, x: Value, k: Value, padding: Value, align: str) -> Replacement:
    (low, high), (rows, columns) = _ends(k), map(as_value, sizes_of(x)[-2:])
    band, flat = _Band(low, high, rows, columns, align), _with_last_two_merged(x)
    along = count_up_to(band.length(low, high))

    def places(d: Value, steps: Value) -> Value:
        return (steps - tf.Minimum(d, 0)) * columns + steps + tf.Maximum(d, 0)

    if _rank_of_result(op) < len(ranked_shape(x)):
        return tf.GatherV2(flat, places(low, along), -1)
    d = tf.ExpandDims(tf.Range(high, low - 1, -1), 1)
    steps = along - band.indent(d)
    exists = tf.LogicalAnd(tf.GreaterEqual(steps, 0), tf.Less(steps, band.length(d, d)))
    return tf.SelectV2(
        exists, tf.GatherV2(flat, tf.SelectV2(exists, places(d, steps), 0), -1), padding
    )
