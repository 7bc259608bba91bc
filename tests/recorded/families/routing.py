"""TF1's branches and loops, which are made of Switch, Merge, Enter and Exit."""

import numpy as np
import tensorflow as tf

from tests.recorded.recording import Fed, case, floats

v1 = tf.compat.v1


def shared_work(x, count):
    def taken():
        y = tf.tanh(x)
        return y + 1, y * 2, tf.constant(1)

    return v1.cond(count > 0, taken, lambda: (x, -x, tf.constant(2)))


def one_predicate(x, count):
    flag = count > 0
    y = v1.cond(flag, lambda: v1.cond(flag, lambda: x + 1, lambda: x), lambda: x * 2)
    return v1.cond(flag, lambda: y * y, lambda: y - x)


def choices(x, count):
    return tf.switch_case(count, [lambda: x, lambda: x + 2, lambda: -x])


def merged_index(x, count):
    low, high = tf.raw_ops.Switch(data=x, pred=count > 0)
    return tf.raw_ops.Merge(inputs=[high * 2, low + 1])


def nested_loops(x, count):
    def step(turn, y, unused):
        inner = v1.while_loop(lambda j, _: j < turn, lambda j, z: (j + 1, tf.tanh(z) + x), (0, y))
        return turn + 1, v1.cond(turn > 1, lambda: inner[1] * 2, lambda: inner[1]), unused * y

    def loop():
        return v1.while_loop(lambda turn, *_: turn < count, step, (0, x, x))[1]

    return v1.cond(count > 0, loop, lambda: -x)


def work_of_the_condition(x, count):
    computed = []

    def goes_on(turn, y):
        computed.append(y * 2)
        return turn < count

    return v1.while_loop(goes_on, lambda turn, _: (turn + 1, computed[0] + 1), (0, x))


def growing(x, count):
    shapes = tf.TensorShape(()), tf.TensorShape((None,))
    return v1.while_loop(
        lambda turn, _: turn < count,
        lambda turn, y: (turn + 1, tf.concat([y, x], 0)),
        (0, x),
        shapes,
    )


def array_first(x):
    """The loop's constants wait for its first value, which here is a flow."""
    rows = tf.TensorArray(tf.float32, 3, clear_after_read=False).write(0, x)

    def step(rows, turn):
        return rows.write(turn, rows.read(turn - 1) * 2), turn + 1

    return v1.while_loop(lambda _, turn: turn < 3, step, (rows, 1))[0].stack()


def record():
    v1.disable_control_flow_v2()
    for count in (0, 3):
        given = Fed(count, np.int32)
        for function in (shared_work, one_predicate, choices, merged_index):
            case(function.__name__, function, floats(None), given)
        case("nested_loops", nested_loops, floats(3), given)
    case("work_of_the_condition", work_of_the_condition, floats(3), given)
    case("growing", growing, floats(2), given, refused={"StableHLO": "shape"})
    case("scan", lambda x: v1.scan(lambda total, row: total * 0.5 + row, x), floats(4, 2))
    case("array_first", array_first, floats(2))
    v1.enable_control_flow_v2()
