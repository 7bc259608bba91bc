"""Writes small models of the well-known branching kinds, as cases for `arena.py`.

    python benchmarks/branching_models.py FOLDER

It needs TensorFlow and Keras 3. The models have random weights, a batch of one, and sizes that suit
a microcontroller.
"""

import json
import sys
from pathlib import Path

import keras
import numpy as np
from keras import layers


def conv(x, width, size=1, stride=1, activation="relu"):
    x = layers.Conv2D(width, size, stride, "same", use_bias=False)(x)
    return layers.Activation(activation)(layers.BatchNormalization()(x))


def separable(x, width, size=3, stride=1, dilation=1):
    x = layers.SeparableConv2D(width, size, stride, "same", dilation_rate=dilation)(x)
    return layers.ReLU()(layers.BatchNormalization()(x))


def classes(x, count=10):
    return layers.Dense(count, "softmax")(layers.GlobalAveragePooling2D()(x))


def backbone(image):
    """The features at strides of 4, 8 and 16."""
    features = [conv(image, 8, 3, 2)]
    for width in (16, 32, 64):
        features.append(separable(separable(features[-1], width, stride=2), width))
    return features[1:]


def inception(image):
    """GoogLeNet's first three blocks, at an eighth of their width."""
    x = layers.MaxPool2D(3, 2, "same")(conv(image, 8, 3, 2))
    x = conv(x, 24, 3)
    for widths in ((8, 12, 16, 2, 4, 4), (16, 16, 24, 4, 12, 8), (24, 12, 26, 2, 6, 8)):
        one, to_three, three, to_five, five, pooled = widths
        branches = [
            conv(x, one),
            conv(conv(x, to_three), three, 3),
            conv(conv(x, to_five), five, 5),
            conv(layers.MaxPool2D(3, 1, "same")(x), pooled),
        ]
        x = layers.Concatenate()(branches)
    return classes(x)


def nasnet(image):
    """NASNet-A's normal cell, twice."""

    def twice(x, size):
        return separable(separable(x, 8, size), 8, size)

    def pool(x):
        return layers.AveragePooling2D(3, 1, "same")(x)

    before = last = conv(conv(image, 8, 3, 2), 16, 3, 2)
    for _ in range(2):
        p, h = conv(before, 8), conv(last, 8)
        sums = [twice(h, 5) + twice(p, 3), twice(p, 5) + twice(p, 3), pool(h) + p]
        sums += [pool(p) + pool(p), twice(h, 3) + h]
        before, last = last, layers.Concatenate()([p, *sums])
    return classes(last)


def randomly_wired(image):
    """A stage of RandWire: a ring of 16 nodes with 4 neighbours, most of its edges moved."""
    random, count, edges = np.random.default_rng(0), 16, set()
    for node in range(count):
        for step in (1, 2):
            other = node + (random.integers(1, count) if random.random() < 0.75 else step)
            edges.add(tuple(sorted((node, int(other) % count))))
    stem, nodes = conv(image, 8, 3, 2), []
    for node in range(count):
        sources = [nodes[a] for a, b in sorted(edges) if b == node]
        x = sum(sources[1:], sources[0]) if sources else stem
        nodes.append(separable(x, 16, stride=1 if sources else 2))
    ends = [x for node, x in enumerate(nodes) if all(a != node for a, _ in edges)]
    return classes(sum(ends[1:], ends[0]))


def u_net(image):
    """With residual blocks, as in Keras's example of segmentation."""

    def block(x, width):
        return conv(conv(x, width, 3), width, 3) + conv(x, width, activation=None)

    x, skips = conv(image, 8, 3, 2), []
    for width in (8, 16):
        skips.append(block(x, width))
        x = layers.MaxPool2D()(skips[-1])
    x = block(x, 32)
    for width in (16, 8):
        x = layers.Conv2DTranspose(width, 2, 2)(x)
        x = block(layers.Concatenate()([x, skips.pop()]), width)
    return layers.Conv2D(2, 1)(x)


def detection_heads(image):
    """SSDLite: boxes and scores from each level."""
    features = backbone(image)

    def head(size):
        levels = [layers.SeparableConv2D(3 * size, 3, padding="same")(x) for x in features]
        return layers.Concatenate(1)([layers.Reshape((-1, size))(x) for x in levels])

    return [head(4), layers.Activation("sigmoid")(head(3))]


def feature_pyramid(image):
    """CenterNet's three heads on a top-down pyramid."""
    *laterals, x = [conv(x, 24, activation=None) for x in backbone(image)]
    for lateral in reversed(laterals):
        x = separable(layers.UpSampling2D(interpolation="bilinear")(x) + lateral, 24)
    return [layers.Conv2D(size, 1)(separable(x, 24)) for size in (4, 2, 2)]


def squeeze_excite(image):
    """SE-ResNet's bottlenecks, each with a projection for its shortcut."""
    x = conv(image, 16, 3, 2)
    for width in (32, 64, 96):
        shortcut = conv(x, width, stride=2, activation=None)
        x = conv(conv(conv(x, width // 4), width // 4, 3, 2), width, activation=None)
        gate = layers.GlobalAveragePooling2D(keepdims=True)(x)
        gate = layers.Conv2D(width, 1, activation="sigmoid")(conv(gate, width // 8))
        x = layers.ReLU()(shortcut + x * gate)
    return classes(x)


def high_resolution(image):
    """HRNet: three resolutions side by side, which exchange their features twice."""

    def moved(x, source, target):
        for _ in range(source, target):
            x = conv(x, 8 << target, 3, 2)
        if source > target:
            grow = layers.UpSampling2D(1 << (source - target), interpolation="bilinear")
            x = grow(conv(x, 8 << target))
        return x

    stem = conv(conv(image, 8, 3, 2), 8, 3, 2)
    streams = [moved(stem, 0, level) for level in range(3)]
    for targets in (3, 1):
        streams = [x + conv(conv(x, x.shape[-1], 3), x.shape[-1], 3) for x in streams]
        parts = [[moved(x, s, t) for s, x in enumerate(streams)] for t in range(targets)]
        streams = [layers.ReLU()(a + b + c) for a, b, c in parts]
    return layers.Conv2D(8, 1)(streams[0])


MODELS = (
    inception,
    nasnet,
    randomly_wired,
    u_net,
    detection_heads,
    feature_pyramid,
    squeeze_excite,
    high_resolution,
)
SHAPE = (1, 64, 64, 3)


def main(parent):
    for build in MODELS:
        keras.utils.set_random_seed(0)
        folder = Path(parent, build.__name__)
        image = keras.Input(batch_shape=SHAPE, name="image")
        keras.Model(image, build(image)).export(folder / "saved_model", verbose=False)
        np.savez(folder / "io.npz", in0=np.random.default_rng(0).random(SHAPE, np.float32))
        case = {"model": "saved_model", "signature": "serving_default", "inputs": ["image"]}
        (folder / "case.json").write_text(json.dumps(case))


if __name__ == "__main__":
    main(*sys.argv[1:])
