"""Randomly wired `tfl` graphs, which LiteRT and tflite-micro both run."""

from random import Random

import numpy as np

from tests.harness import random
from tests.harness.building import outside
from tflower.dialects import tfl


def projected(x, width):
    weights = random(width, x.shape[-1]) / np.float32(2 * np.sqrt(x.shape[-1]))
    return tfl.fully_connected(x, weights, np.zeros(width, np.float32))


def wired(seed, nodes=14):
    """Takes a row. The ops come in the order in which they are drawn, whatever that costs."""
    draw = Random(seed)

    def node(x, y):
        width = draw.choice([8, 16, 16, 32, 48, 64])
        return draw.choice(
            [
                lambda: [projected(x, width)],
                lambda: [projected(projected(x, 2 * width), width)],
                lambda: [projected(x, y.shape[-1]) + y],
                lambda: [tfl.concatenation(x, y, axis=1)],
                lambda: [tfl.reshape(tfl.reshape(x, [-1, 2]) * 0.5, [1, -1])],
                lambda: [tfl.cumsum(x, 1) * 0.1],  # XNNPACK does not take it.
                lambda: tfl.split.build([1, projected(x, width)], {"num_splits": 2}).results,
            ]
        )()

    def body(x):
        values = [x]
        for _ in range(nodes):
            values += map(once, node(*draw.choices(values[-6:], k=2)))
        ends = [value for value in values if not value.users]
        return ends[1:] or ends  # So that some results are not used.

    def once(value):
        return value if value.op.parent else outside(value)

    return body
