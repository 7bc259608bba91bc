"""The builtins that move, pick or reduce elements, against LiteRT's own kernels."""

import numpy as np
import pytest

from tests.harness import LiteRT, body_of, build, check_conversion, random, tensor, to_bytes
from tflower.dialects import tfl
from tflower.dialects.tfl import creation, scatter, search
from tflower.dialects.tfl.runtime import targeting
from tflower.dialects.tfl.shape import rank, reverse_sequence
from tflower.formats.tflite import read_tflite
from tflower.ir import InvalidOp, TensorType, Value, dense
from tflower.ir import types as t

NUMBERS = [t.BOOL, t.I8, t.I16, t.I32, t.I64, t.U8, t.U32, t.F16, t.F32, t.F64, t.C64]


def like(x, *shape):
    return dense(values_of(x.element, *shape))


def values_of(element, *shape):
    """Small enough to repeat, and never the start value of a reduction."""
    low = 0 if element is t.BOOL else 1
    return random(*shape, dtype=np.int32, low=low, high=5 * low + 2).astype(element.dtype)


def results(op, *operands, **attrs):
    return op.build(operands, attrs).results


def unsorted(op):
    return lambda x: op(x, [2, -1, 0, 2], 4)


# Each takes a 4x3 input.
EXAMPLES = {
    rank: rank,
    creation.zeros_like: creation.zeros_like,
    reverse_sequence: lambda x: reverse_sequence(x, [4, 0, 2], seq_dim=0, batch_dim=1),
    tfl.matrix_diag: tfl.matrix_diag,
    tfl.matrix_set_diag: lambda x: tfl.matrix_set_diag(x, like(x, 3)),
    scatter.dynamic_update_slice: lambda x: scatter.dynamic_update_slice(x, like(x, 2, 2), [-1, 9]),
    scatter.sparse_to_dense: lambda x: scatter.sparse_to_dense(
        [[i, 2 * i % 5] for i in range(12)], [12, 5], tfl.reshape(x, [12]), like(x)
    ),
    scatter.scatter_nd: lambda x: scatter.scatter_nd([[4], [0], [4], [1]], x, [5, 3]),
    tfl.segment_sum: lambda x: tfl.segment_sum(x, [0, 0, 1, 2]),
    tfl.unsorted_segment_sum: unsorted(tfl.unsorted_segment_sum),
    tfl.unsorted_segment_prod: unsorted(tfl.unsorted_segment_prod),
    tfl.unsorted_segment_max: unsorted(tfl.unsorted_segment_max),
    tfl.unsorted_segment_min: unsorted(tfl.unsorted_segment_min),
    tfl.topk_v2: lambda x: results(tfl.topk_v2, tfl.reshape(x, [1, 12]), 9),
    search.where: lambda x: search.where(tfl.tile(x, [1, 1])),
    search.unique: lambda x: results(search.unique, tfl.reshape(x, [12]), idx_out_type=t.I64),
    search.bucketize: lambda x: search.bucketize(x, boundaries=(2.0, 2.0, 4.5)),
    tfl.concatenation: lambda x: tfl.concatenation(x, x, axis=1),
    tfl.pack: lambda x: tfl.pack(x, x, values_count=2),
    tfl.unpack: lambda x: results(tfl.unpack, x, num=4),
    tfl.split: lambda x: results(tfl.split, 0, x, num_splits=2),
    tfl.split_v: lambda x: results(tfl.split_v, x, np.int64([1, -1]), 0, num_splits=2),
    tfl.slice_: lambda x: tfl.slice_(x, np.int64([1, 0]), np.int64([2, -1])),
    tfl.strided_slice: lambda x: tfl.strided_slice(x, [1, 1], [3, 1], [2, 1], offset=True),
    tfl.gather: lambda x: tfl.gather(x, np.int16([3, 0])),
    tfl.gather_nd: lambda x: tfl.gather_nd(x, np.int16([[3, 0]])),
    tfl.expand_dims: lambda x: tfl.expand_dims(x, np.array(1, np.int64)),
    tfl.broadcast_to: lambda x: tfl.broadcast_to(x, [2, 4, 3]),
    tfl.reverse_v2: lambda x: tfl.reverse_v2(x, [0]),
    tfl.tile: lambda x: tfl.tile(x, [1, 2]),
    tfl.transpose: lambda x: tfl.transpose(x, [-1, 0]),
    tfl.arg_max: lambda x: tfl.arg_max(x, np.array(0, np.int64)),
    tfl.cumsum: lambda x: tfl.cumsum(x, 0),
}


def built(op, body, *inputs):
    module = build(body, *inputs, dialect=tfl.DIALECT)
    return module, next(found for found in module.body.walk() if found.definition is op)


def runs(body, *inputs):
    return check_conversion(body, *inputs, passes=["tfl-runtime-verify"], dialect=tfl.DIALECT)


# Only XNNPACK splits f16.
TYPED = [(op, e) for op in EXAMPLES for e in NUMBERS if (op, e) != (tfl.split, t.F16)]


@pytest.mark.parametrize(("op", "element"), TYPED, ids=str)
def test_a_type_gives_litert_s_values_or_is_rejected_by_both(op, element):
    x = values_of(element, 4, 3)
    module, found = built(op, EXAMPLES[op], x)
    if not op.rejection(found):
        assert op.code in runs(EXAMPLES[op], x).ops
    elif op not in (tfl.matrix_diag, tfl.matrix_set_diag):  # These run past their buffers.
        with pytest.raises((RuntimeError, ValueError)):
            LiteRT(to_bytes(module)).interpreters[1].get_signature_runner()(in0=x)


@pytest.mark.parametrize("op", EXAMPLES, ids=str)
def test_attributes_survive_a_file(op, tmp_path):
    module, found = built(op, EXAMPLES[op], tensor(4, 3))
    (tmp_path / "model.tflite").write_bytes(to_bytes(module))
    (again,) = (o for o in body_of(read_tflite(tmp_path / "model.tflite")) if o.definition is op)
    assert again.attrs == found.attrs


def test_a_float_range_drifts_as_litert_s_does():
    def body(start):
        return tfl.range_(start, 16777220.0, 1.0)

    assert runs(body, np.array(16777216, np.float32)).ops == ["RANGE"]


def test_a_scalar_is_its_own_reduction():
    assert runs(lambda x: tfl.sum_(x, [0]), random()).ops == ["SUM"]


@pytest.mark.parametrize(
    ("op", "limits"),
    [(tfl.non_max_suppression_v4, (0.5, 0.0)), (tfl.non_max_suppression_v5, (0.5, 0.0, 0.1))],
)
def test_suppression_has_the_types_that_litert_gives(op, limits):
    inputs = random(5, 4), random(5)
    module, found = built(op, lambda boxes, scores: results(op, boxes, scores, 3, *limits), *inputs)
    run = LiteRT(to_bytes(module)).interpreters[1].get_signature_runner()
    got = run(in0=inputs[0], in1=inputs[1])
    for index, result in enumerate(found.results):
        array = got[f"out{index}"]
        assert (array.dtype, array.shape) == (result.element.dtype, result.shape)


def value(*shape, element=t.F32):
    return Value.of_type(TensorType(element, shape))


UNRANKED = Value(t.F32, None)


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: [tfl.gather(value(2, 3, 4), value(5, 6, element=t.I32), axis=-2)], "2x5x6x4xf32"),
        (lambda: [tfl.gather(value(2, 3), 0, axis=1)], "2xf32"),
        (lambda: [tfl.gather(UNRANKED, [0])], "*xf32"),
        (lambda: results(tfl.topk_v2, value(2, 5), 3), "2x3xf32 2x3xi32"),
        (lambda: results(tfl.topk_v2, value(2, 5), value(element=t.I32)), "2x?xf32 2x?xi32"),
        (lambda: results(tfl.topk_v2, UNRANKED, 3), "*xf32 *xi32"),
        (lambda: results(tfl.unpack, value(None, 2), num=2, axis=-1), "?xf32 ?xf32"),
        (lambda: results(tfl.unpack, UNRANKED, num=2), "*xf32 *xf32"),
        (lambda: [tfl.concatenation(value(2, None), value(3, 4), axis=0)], "5x4xf32"),
        (lambda: [tfl.pack(value(None, 4), value(3, 4), values_count=2, axis=-1)], "3x4x2xf32"),
        (lambda: [tfl.mean(value(2, 3, 4), [-1, 0])], "3xf32"),
        (lambda: [tfl.mean(value(2, 3, 4), [1], keep_dims=True)], "2x1x4xf32"),
    ],
)
def test_builders_infer_their_results(make, expected):
    assert [repr(result.type) for result in make()] == [f"tensor<{e}>" for e in expected.split()]


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda: tfl.gather(value(2, 3), [0], axis=2), "axis 2 is outside"),
        (lambda: tfl.gather(value(2, 3), [0], axis=-3), "axis -3 is outside"),
        (lambda: tfl.topk_v2(value(), 1), "is a scalar"),
    ],
)
def test_builders_refuse(make, problem):
    with pytest.raises(InvalidOp, match=problem):
        make()


def scaled(scale, storage=t.I8):
    return t.quantized_type(t.Quantization(storage, t.F32, (scale,), (0,)))


def rescaled(op, storage, *more, **attrs):
    x = value(1, element=scaled(0.5, storage))
    return op.build([x, *more], attrs, results=[Value(scaled(0.25, storage), None)])


@pytest.mark.parametrize(
    ("op", "reason"),
    [
        (tfl.slice_.build([value(4), [1], np.int64([2])]), "i64 size beside another type"),
        (tfl.gather.build([value(4), np.int8([1])]), "does not take i8 positions"),
        (rescaled(tfl.concatenation, t.I8, axis=0), "cannot change the scale"),
        (rescaled(tfl.pack, t.U8, values_count=1), "cannot change the scale"),
        (rescaled(tfl.reduce_max, t.I8, [0]), "cannot change the scale"),
        (tfl.arg_max.build([value(4), 0], {"output_type": t.I16}), "does not give i16"),
        (tfl.transpose.build([value(*[1] * 9), list(range(9))]), "a rank above 8"),
        (scatter.sparse_to_dense.build([[[0] * 5], [1] * 5, 1.0, 0.0]), "a rank above 4"),
        (
            tfl.non_max_suppression_v4.build([value(1, 4), value(1), 1, 0.5, np.zeros(())]),
            "f64 scores or thresholds",
        ),
    ],
    ids=lambda given: given if isinstance(given, str) else given.definition.name,
)
def test_what_kernels_refuse_is_rejected(op, reason):
    assert reason in op.definition.rejection(op)


def test_only_unsigned_bytes_are_rescaled_in_a_concatenation():
    assert tfl.concatenation.rejection(rescaled(tfl.concatenation, t.U8, axis=0)) is None


def test_we_write_wide_bounds_only_if_all_are_wide():
    wide, mixed = (
        tfl.slice_.build([value(4), np.int64([1]), np.array([2], dtype)])
        for dtype in (np.int64, np.int32)
    )
    assert tfl.slice_.objection(wide) is None
    assert "does not take i64" in tfl.slice_.objection(mixed)


def test_older_runtimes_take_no_negative_permutation():
    negative, positive = (tfl.transpose.build([value(2, 3), order]) for order in ([-1, 0], [1, 0]))
    assert tfl.transpose.rejection(negative) is None
    with targeting("2.3"):
        assert "for a negative axis" in tfl.transpose.rejection(negative)
        assert tfl.transpose.rejection(positive) is None


@pytest.mark.parametrize(
    ("op", "element", "version"),
    [
        (tfl.strided_slice, t.F32, 8),
        (tfl.gather, t.F32, 6),
        (tfl.gather_nd, t.F32, 4),
        (tfl.concatenation, scaled(0.5), 2),
        (tfl.concatenation, t.F16, 6),
        (tfl.slice_, t.STRING, 3),
        (tfl.transpose, scaled(0.5, t.I4), 7),
        (search.where, t.BOOL, 1),
        (search.where, t.F32, 2),
        (tfl.topk_v2, t.I16, 3),
        (scatter.dynamic_update_slice, t.I16, 4),
    ],
    ids=str,
)
def test_versions(op, element, version):
    assert op.version(built(op, EXAMPLES[op], tensor(4, 3, element=element))[1]) == version
