from functools import partial

import numpy as np
import tensorflow as tf
from tensorflow.python.ops import list_ops as lists

from tests.recorded.recording import Fed, bools, case, floats, ints

F32 = tf.float32
ONLY_LITERT = {"StableHLO": "changes its shape|depends on data"}


def index(value):
    return Fed(value, np.int32)


def rows_of(x):
    return lists.tensor_list_from_tensor(x, tf.shape(x)[1:])


def stacked(items, dtype=F32):
    return lists.tensor_list_stack(items, dtype)


def record_single_ops():
    def set_and_get(x, item, at):
        items = lists.tensor_list_set_item(rows_of(x), at, item)
        return stacked(items, x.dtype), lists.tensor_list_get_item(items, at - 1, x.dtype)

    def unset(x):
        stated, open_ = (lists.tensor_list_reserve(s, 3, F32) for s in (tf.shape(x), None))
        open_ = lists.tensor_list_set_item(open_, 1, x)
        shape = lists.tensor_list_element_shape(stated, tf.int64)
        return stacked(stated), stacked(open_), lists.tensor_list_get_item(stated, 2, F32), shape

    def resized(x, size):
        smaller = tf.raw_ops.TensorListResize(input_handle=rows_of(x), size=size)
        return stacked(tf.raw_ops.TensorListResize(input_handle=smaller, size=5))

    def as_stack(x):
        items = lists.empty_tensor_list(None, F32)
        for factor in (1, 2, 3):
            items = lists.tensor_list_push_back(items, x * factor)
        items, last = lists.tensor_list_pop_back(items, F32)
        return stacked(items), last, lists.tensor_list_length(items)

    def scattered(x, places):
        items = lists.tensor_list_scatter(x, [3, 0], [2])
        items = lists.tensor_list_scatter(-x, [1, 4], input_handle=items)
        first = tf.raw_ops.TensorListScatter(tensor=x, indices=[0, 1], element_shape=[2])
        joined = tf.raw_ops.TensorListConcat(
            input_handle=first, element_dtype=F32, element_shape=[2]
        )
        return stacked(items), lists.tensor_list_gather(items, places, F32), *joined

    def split(x, lengths):
        items = lists.tensor_list_split(x, [-1, 2], lengths)
        joined = lists.tensor_list_concat(lists.tensor_list_set_item(items, 0, x[:1]), F32)
        return lists.tensor_list_get_item(items, 1, F32), joined

    for values in (floats, ints, bools):
        case("set_and_get", set_and_get, values(3, 2), values(2), index(1))
    case("unset", unset, floats(None, 2))
    case("resized", lambda x: resized(x, 2), floats(3, 2))
    case("resized", lambda x: resized(x, 0), floats(3, 2))
    case("as_stack", as_stack, floats(None))
    case("scattered", scattered, floats(2, 2), index([4, 2, 0]))
    case("concat", lambda x: lists.tensor_list_concat(rows_of(x), F32), floats(None, 2, 3))
    case(
        "split",
        lambda x: lists.tensor_list_concat(lists.tensor_list_split(x, [2, 2], [2, 2]), F32),
        floats(4, 2),
    )
    case("split", split, floats(6, 2), Fed([2, 3, 1], np.int64), refused=ONLY_LITERT)


def record_loops():
    def loop(count, step, *first):
        return tf.while_loop(
            lambda i, *_: i < count, lambda i, *xs: (i + 1, *step(i, *xs)), (0, *first)
        )[1:]

    def nested(x):
        return tf.map_fn(lambda rows: tf.scan(lambda a, b: a * 0.5 + b, rows), x)

    def some_set(x):
        def step(i, array):
            return [tf.cond(x[i, 0] > 0, lambda: array.write(i, x[i]), lambda: array)]

        count = tf.shape(x)[0]
        return loop(count, step, tf.TensorArray(F32, count, element_shape=[2]))[0].stack()

    def recurrence(x):
        def step(i, array):
            return [array.write(i, tf.cond(i > 0, lambda: array.read(i - 1) * 2 + x, lambda: x))]

        return loop(4, step, tf.TensorArray(F32, 4, clear_after_read=False))[0].stack()

    def pooled(images):
        return tf.map_fn(lambda image: tf.nn.max_pool1d(image[None], 2, 2, "VALID")[0], images)

    def growing(x, count):
        def step(i, array):
            return [array.write(array.size(), x * tf.cast(i, F32))]

        (array,) = loop(count, step, tf.TensorArray(F32, 0, dynamic_size=True))
        return array.stack(), array.size()

    def ragged(x):
        first = tf.TensorArray(F32, 3, infer_shape=False)
        (array,) = loop(3, lambda i, array: [array.write(i, x[i:])], first)
        return array.concat(), array.read(2), array.gather([1, 1])

    def appending(first, x, count):
        def step(i, rows):
            return i + 1, tf.concat([rows, x], 0)

        shapes = tf.TensorShape([]), tf.TensorShape([None, 2])
        return tf.while_loop(lambda i, _: i < count, step, (0, first), shapes)[1]

    def from_empty(x, count):
        return appending(tf.zeros([0, 2]), x, count), appending(x[x.shape[0] * count :], x, count)

    def beside_a_gradient(x):
        y = loop(3, lambda _, a: [tf.tanh(a) * x], x)[0]
        tf.gradients(y, x)
        return y

    def joined(make, x):
        first = tf.TensorArray(F32, 3, infer_shape=False)
        return loop(3, lambda i, array: [array.write(i, make(i, x))], first)[0].concat()

    def never_set(x, count):
        def step(i, items):
            return [lists.tensor_list_set_item(items, i, x[i:])]

        (items,) = loop(count, step, lists.tensor_list_reserve(tf.shape(x), 2, F32))
        return stacked(items), lists.tensor_list_get_item(items, 1, F32)

    def unranked(x):
        def repeated(step, first):
            shapes = tf.TensorShape([]), tf.TensorShape(None)
            return tf.while_loop(
                lambda i, _: i < 2, lambda i, a: (i + 1, step(a)), (0, first), shapes
            )[1]

        return repeated(lambda a: repeated(lambda b: b[:, ::-1] * x, a) + x, x)

    for make in (lambda i, x: x[:i], lambda i, x: tf.fill([i + 1], x[0])):
        case("joined", partial(joined, make), floats(None), refused=ONLY_LITERT)
    case("never_set", never_set, floats(None, 2), index(0), refused=ONLY_LITERT)
    case("unranked", unranked, floats(None, 2))
    case("nested", nested, floats(None, None, 2))
    case("mapped", lambda x: tf.map_fn(lambda row: tf.stack([row, -row]), x), floats(3, None))
    case("pooled", pooled, floats(None, None, 2))
    case("beside_a_gradient", beside_a_gradient, floats(2))
    case("some_set", some_set, floats(None, 2))
    case("recurrence", recurrence, floats(None))
    case("ragged", ragged, floats(None, 2), refused=ONLY_LITERT)
    for count in (1, 3):
        case("growing", growing, floats(2), index(count), refused=ONLY_LITERT)
        case("from_empty", from_empty, floats(1, 2), index(count), refused=ONLY_LITERT)


def record_tensor_arrays():
    def unstacked(x, item):
        array = tf.TensorArray(F32, tf.shape(x)[0], clear_after_read=False).unstack(x)
        return array.stack(), array.read(1) + item, array.size(), array.concat()

    def grown(x, item):
        array = tf.TensorArray(F32, 1, dynamic_size=True, clear_after_read=False)
        array = array.scatter([2, 0], x).write(1, item)
        return array.gather([1, 2]), array.stack()

    def split(x):
        return tf.TensorArray(F32, 2).split(x, [2, 2]).stack()

    tf.compat.v1.disable_control_flow_v2()
    case("array", unstacked, floats(None, 2, 2), floats(2))
    case("array", grown, floats(2, 3), floats(3))
    case("array", split, floats(4, 2))
    tf.compat.v1.enable_control_flow_v2()


def record():
    record_tensor_arrays()
    record_single_ops()
    record_loops()
