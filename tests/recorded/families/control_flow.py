import numpy as np
import tensorflow as tf

from tests.recorded.recording import Fed, case, floats


def record():
    def branches(x, y, count):
        return tf.cond(count > 0, lambda: (x + y, x), lambda: (y, tf.ones_like(x)))

    def loops(x, y, count):
        def step(turn, a, b):
            return turn + 1, b, tf.cond(tf.equal(turn % 2, 0), lambda: a + y, lambda: a)

        return tf.while_loop(lambda turn, *_: turn < count, step, (0, x, y))

    def choices(x, y, index):
        return tf.switch_case(index, [lambda: x, lambda: x - y, lambda: y * 2, lambda: x * y])

    for function, counts in ((branches, (0, 3)), (loops, (0, 3)), (choices, (-1, 0, 1, 2, 4))):
        for count in counts:
            case(function.__name__, function, floats(None), floats(None), Fed(count, np.int32))
