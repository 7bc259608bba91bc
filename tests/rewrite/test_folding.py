import numpy as np
import pytest

from tests.harness import assert_close, body_of, build, ops_of, random, rewritten, tensor
from tflower import Error
from tflower.dialects import tf, tfl
from tflower.ir import Effect, OpDef, Semantics, dense
from tflower.ir.dense import SMALL, Deferred, Stored
from tflower.ir.types import F32
from tflower.rewrite import observing, run_passes


def folded(body, *inputs):
    module = build(body, *inputs)
    with observing(None):  # The checker would compute what these tests leave uncomputed.
        run_passes(module, ["constant-fold"])
    return module, body_of(module).yielded[0].constant


def test_constant_arithmetic_folds():
    def body(x):
        return x + tf.Sum(tf.Square(random(3, 2)), [0])

    assert rewritten("constant-fold", body, tensor(2)) == ["AddV2"]


def test_the_static_part_of_a_dynamic_shape_folds():
    def body(x):
        return tf.Prod(tf.StridedSlice(tf.Shape(x), [1], [3], [1]), [0])

    assert folded(body, tensor(None, 4, 5))[1].array() == 20


def test_an_empty_result_folds():
    assert folded(tf.Exp, tensor(0, 3))[1].shape == (0, 3)


def test_a_large_result_is_deferred():
    weights = random(SMALL, 2)
    _, constant = folded(lambda: tf.Exp(tf.Transpose(weights, [1, 0])))
    assert isinstance(constant, Deferred)
    assert_close(constant.array(), np.exp(weights.T))


def test_a_deferred_fold_that_fails_names_its_node():
    _, constant = folded(lambda: tf.GatherV2(random(2, 2 * SMALL), [0, 9], 0))
    with pytest.raises(Error, match=r"\(GatherV2\): index 9"):
        constant.array()


def test_splats_stay_splats():
    _, constant = folded(lambda: tf.Fill([1000, 1000], 2.0) * tf.Fill([1000], 3.0))
    assert (constant.splat(), constant.array().strides) == (6, (0, 0))


@pytest.mark.parametrize(
    "body",
    [
        lambda: tf.Fill([1 << 15, 1 << 15], 1.0),
        lambda: tf.Sum(dense(np.broadcast_to(np.float32(1), (1 << 20, 1 << 20))), [0, 1]),
        lambda: tf.FloorDiv(np.int32([1]), np.int32([0])),
        lambda: tf.RandomUniform([2], dtype=F32),
    ],
    ids=["huge result", "huge operand", "fails", "random"],
)
def test_what_must_not_fold_stays(body):
    module, constant = folded(body)
    assert (len(ops_of(module)), constant) == (1, None)


@pytest.mark.parametrize(
    "rows",
    [
        lambda table: [tf.GatherV2(table, row, 0) for row in range(8)],
        lambda table: tf.Unpack.build([table], {"num": 8}).results,
    ],
)
def test_a_computed_table_is_computed_once_for_all_its_rows(rows):
    values, reads = random(8, SMALL), []
    stored = Stored(F32, values.shape, "here", lambda: reads.append(1) or values, int)
    _, first = folded(lambda: rows(tf.Tanh(stored)))
    assert len(reads) == 1
    assert_close(first.array(), np.tanh(values[0]))


def test_huge_splats_fold_element_by_element():
    ones = dense(np.broadcast_to(np.float32(1), (1 << 20, 1 << 20)))
    assert folded(lambda: tf.Neg(ones))[1].splat() == -1


def shared_weights():
    weights = tfl.DIALECT.make_constant(dense(random(256, 256)))
    return tfl.transpose(weights, [1, 0]), weights


@pytest.mark.parametrize(
    ("body", "folds"),
    [
        (lambda: tfl.fill([64, 64], 1.0), True),
        (lambda: tfl.fill([512, 512], 1.0), False),
        (lambda: tfl.cast(random(8).astype(np.float16), element=F32), True),
        (lambda: tfl.cast(random(64, 64).astype(np.float16), element=F32), False),
        (lambda: tfl.transpose(random(256, 256), [1, 0]), True),
        (shared_weights, False),
    ],
)
def test_a_builtin_folds_only_if_the_file_stays_about_as_small(body, folds):
    assert (folded(body)[1] is not None) == folds


@pytest.mark.parametrize("size", [0, 2])
@pytest.mark.parametrize(
    ("effects", "stateful_operands"), [(Effect.READS, ()), (Effect.RANDOM, ()), (Effect.NONE, (0,))]
)
def test_state_is_never_folded(size, effects, stateful_operands):
    semantics = Semantics(lambda x: (x.element, x.shape), np.negative, effects=effects)
    definition = OpDef(tfl.DIALECT, "update", "x", semantics, {})
    definition.stateful_operands = stateful_operands
    assert folded(lambda: definition(random(size)))[1] is None


def test_a_large_op_in_a_form_that_the_kernel_lacks_stays():
    weights = random(200, 200)
    assert folded(lambda: tfl.add(weights, 1.0))[1] is not None
    assert folded(lambda: tfl.add(weights, 1.0, fused_activation_function="TANH"))[1] is None
    narrow = np.ones((200, 200), np.int8)
    assert folded(lambda: tfl.batch_matmul(weights, narrow))[1] is None
    assert folded(lambda: tfl.fully_connected(weights, narrow, random(200)))[1] is None


def test_a_long_chain_of_large_folds_is_cut():
    """Reading each link would otherwise take quadratic time."""

    def body():
        value = tf.Sin(random(SMALL + 1))
        for _ in range(129):
            value = tf.Sin(value)
        return value

    assert ops_of(folded(body)[0]) == ["Sin", "Sin"]


def test_weights_fold_however_large_they_are():
    weights = Stored(F32, (1 << 14, 1 << 14), "here", None, int)

    def body():
        w = tf.DIALECT.make_constant(weights)
        return tf.MatMul(w * tf.Abs(w), tf.Transpose(w, [1, 0]))

    assert isinstance(folded(body)[1], Deferred)
