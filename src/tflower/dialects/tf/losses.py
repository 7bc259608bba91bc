"""Cross entropy. Each op gives a loss for each row, and its gradient by the logits."""

from typing import Any

import numpy as np

from tflower.dialects.tf.type_checks import declare_real
from tflower.ir import Array, Effect, Inferred, Semantics, Value
from tflower.kernels.activation import log_softmax
from tflower.kernels.checks import equal_size, of_rank, require
from tflower.kernels.elementwise import infer_broadcast


def _infer_dense(logits: Value, labels: Value) -> list[Inferred]:
    element, shape = infer_broadcast(logits, labels)
    shape = of_rank(Value(element, shape), 2, "inputs' common shape")
    return [(element, shape[:1]), (element, shape)]


def _infer_sparse(logits: Value, labels: Value) -> list[Inferred]:
    require(labels.element.is_integer, f"its labels must be integers, not {labels.element}")
    rows, classes = of_rank(logits, 2, "logits")
    rows = equal_size(rows, of_rank(labels, 1, "labels")[0], "the rows and the labels")
    return [(logits.element, (rows,)), (logits.element, (rows, classes))]


def _dense(logits: Array, labels: Array) -> list[Any]:
    logs = log_softmax(np.broadcast_arrays(logits, labels)[0])
    return [-(labels * logs).sum(-1), np.exp(logs) - labels]


def _sparse(logits: Array, labels: Array) -> list[Any]:
    is_label = labels[:, None] == np.arange(logits.shape[1])
    require(is_label.any(-1).all(), "a label is not one of its classes")
    logs = log_softmax(logits)
    return [-logs[is_label], np.exp(logs) - is_label]


SoftmaxCrossEntropyWithLogits = declare_real(
    "SoftmaxCrossEntropyWithLogits",
    "logits labels",
    Semantics(_infer_dense, _dense),
    results="loss backprop",
)
SparseSoftmaxCrossEntropyWithLogits = declare_real(
    "SparseSoftmaxCrossEntropyWithLogits",
    "logits labels",
    Semantics(_infer_sparse, _sparse, effects=Effect.MAY_FAIL),
    results="loss backprop",
)
