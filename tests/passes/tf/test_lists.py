import numpy as np
import pytest

from tests.harness import build, check_conversion, random, tensor
from tests.harness.building import outside
from tests.harness.regions import branch, loop
from tflower import Error
from tflower.dialects import tf
from tflower.ir.types import F32, I32, VARIANT
from tflower.pipelines import TO_TFLITE
from tflower.rewrite import observing, run_passes

OPEN = np.array(-1, np.int32)


def stacked(items, element=F32):
    return tf.TensorListStack(items, OPEN, element_dtype=element)


def mapped(function, x):
    count = outside(tf.GatherV2(tf.Shape(x), 0, 0))
    rows = outside(tf.TensorListFromTensor(x, OPEN))

    def step(turn, results):
        row = tf.TensorListGetItem(rows, turn, OPEN, element_dtype=F32)
        return turn + 1, tf.TensorListSetItem(results, turn, function(row))

    first = tf.TensorListReserve(OPEN, count)
    return stacked(loop(lambda turn, _: tf.Less(turn, count), step, np.int32(0), first)[1])


def test_rows_for_a_dynamic_batch_are_made_once_and_never_padded():
    calls = [[random(2, 3, 4)], [random(1, 5, 4)]]
    converted = check_conversion(lambda x: mapped(tf.Tanh, x), tensor(None, None, 4), calls=calls)
    assert converted.ops.count("FILL") == converted.ops.count("DYNAMIC_UPDATE_SLICE") == 1
    assert "PAD" not in converted.ops


def test_branches_may_give_lists_of_different_lengths():
    def body(x, flag):
        def longer():
            return tf.TensorListPushBack(tf.TensorListFromTensor(x, OPEN), np.ones(2, np.float32))

        return stacked(branch(flag, longer, lambda: tf.TensorListReserve([2], 2)))

    calls = [[random(3, 2), np.array(flag)] for flag in (True, False)]
    check_conversion(body, *calls[0], calls=calls)


def written(*items):
    held = tf.TensorListReserve(OPEN, 3)
    for index, item in enumerate(items):
        held = tf.TensorListSetItem(held, index, item)
    return held


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (written, "an output is a list"),
        (lambda x: stacked(written(x, tf.Sum(x, [0]))), "different ranks"),
        (lambda x: stacked(written(x, tf.Cast(x, DstT=I32))), "holds f32, not i32"),
        (lambda x: stacked(written(x), I32), "holds f32, not i32"),
        (lambda x: stacked(written(written(x))), "lists of lists"),
        (lambda x: stacked(written()), "no item yet"),
        (lambda x: tf.Shape(written(x)), "cannot take a list"),
        (lambda x: stacked(tf.TensorListReserve([2], tf.Sum(x, [0]))), "must be of integers"),
        (stacked, "first input must be a list"),
        (lambda x: stacked(tf.TensorListFromTensor(written(x), OPEN)), "must be a tensor"),
        (lambda x: stacked(tf.TensorListFromTensor(tf.Sum(x, [0]), OPEN)), "scalar has no rows"),
    ],
)
def test_what_tensors_cannot_hold_is_refused(body, message):
    with pytest.raises(Error, match=message):
        run_passes(build(body, tensor(2)), ["tf-lower-lists"])


def test_a_list_that_is_an_input_is_refused():
    with pytest.raises(Error, match=r"TensorListStack.*not made in this model"):
        run_passes(build(stacked, tensor(element=VARIANT)), ["tf-lower-lists"])


def test_the_work_on_nested_loops_is_bounded():
    def nested(x, depth):
        def step(turn, items):
            item = nested(x, depth - 1) if depth else x
            return turn + 1, tf.TensorListSetItem(items, turn, item)

        results = loop(lambda turn, _: tf.Less(turn, 2), step, np.int32(0), written())
        return tf.TensorListGetItem(results[1], 0, OPEN, element_dtype=F32)

    with observing(None):
        run_passes(build(lambda x: nested(x, 3), tensor(2)), ["tf-lower-lists"])
        with pytest.raises(Error, match="nested too deep"):
            run_passes(build(lambda x: nested(x, 12), tensor(2)), ["tf-lower-lists"])


def test_beside_an_unknown_op_only_that_is_named():
    def body(x):
        unknown = tf.undeclared("Mystery", stateful=False).build([x])
        return mapped(tf.Tanh, x), unknown.add_untyped_result()

    with observing(None), pytest.raises(Error, match=r"LiteRT:\n  Mystery \(1 node, '\w+'\)$"):
        run_passes(build(body, tensor(2, 2)), TO_TFLITE)
