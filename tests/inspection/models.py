"""Frozen graphs to inspect, written to the current folder."""

from pathlib import Path

import numpy as np

from tests.formats.tensorflow.graphs import const, graph, node, placeholder

WINDOW = {"padding": b"SAME", "strides": {"list": {"i": [1, 1, 1, 1]}}}


def weights(name, *shape):
    return const(name, np.random.default_rng(list(name.encode())).normal(size=shape) / 4)


def written(*nodes, path="model.pb"):
    Path(path).write_bytes(graph(*nodes).SerializeToString())
    return path


def classifier_nodes(prefix="", shape=(-1, 8, 8, 3)):
    conv, bias, relu, mean, dense = (prefix + x for x in "conv bias relu mean dense".split())
    return [
        placeholder(f"{prefix}image", *shape),
        *(weights("filter", 3, 3, 3, 4), weights("offsets", 4), weights("matrix", 4, 5)),
        const("axes", [1, 2], np.int32),
        node(conv, "Conv2D", f"{prefix}image", "filter", **WINDOW),
        node(bias, "BiasAdd", conv, "offsets"),
        node(relu, "Relu", bias),
        node(mean, "Mean", relu, "axes"),
        node(dense, "MatMul", mean, "matrix"),
    ]


CLASSIFIER_PRODUCTS = 8 * 8 * 4 * 27 + 4 * 5


def classifier(*more, **options):
    return written(*classifier_nodes(**options), *more)


def unconvertible():
    return classifier(node("a/svd", "Svd", "dense"), node("b/svd", "Svd", "mean"))


def chain(count):
    """Of ops that nothing fuses, the last of which has the most weights."""
    nodes, last = [placeholder("x", 1, 4)], "x"
    for number in range(count - 1):
        name = f"block_{number // 10}/op_{number}"
        nodes.append(node(name, ("Sin", "Cos")[number % 2], last))
        last = name
    return written(*nodes, weights("w", 4, 16), node("head", "MatMul", last, "w"))
