"""All that `inspect` finds out."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tflower.inspection.figures import Figure
from tflower.inspection.obstacles import Obstacle
from tflower.inspection.survey import Survey
from tflower.inspection.weights import Amount
from tflower.ir import TensorType

FORMATS = {
    "saved_model": "SavedModel",
    "keras": "Keras model",
    "graph_def": "GraphDef",
    "tflite": "LiteRT model",
    "mlir": "MLIR text",
    "mlirbc": "StableHLO artifact",
}


class Signature(NamedTuple):
    key: str | None
    inputs: Mapping[str, TensorType]
    outputs: Mapping[str, TensorType] | None
    is_batch_assumed: bool
    products: Figure
    peak: Figure


class Conversion(NamedTuple):
    """One that has no obstacles has `ops`, and for LiteRT the `size` of its file."""

    obstacles: Sequence[Obstacle] = ()
    ops: Mapping[str, int] | None = None
    size: int | None = None


class Findings(NamedTuple):
    """`ops` and `weights` are None if the model cannot be read that far."""

    path: str
    format: str
    size: int
    signatures: Sequence[Signature]
    ops: Mapping[str, int] | None
    weights: Mapping[str, Amount] | None
    oldest_runtime: str | None = None
    target: str | None = None
    conversions: Mapping[str, Conversion] = {}
    """By the format, "tflite" or "stablehlo"."""
    detail: Survey | None = None
    """Of the ops on which memory was measured."""
    is_detail_converted: bool = False
    """Whether those are the ops of the conversion for LiteRT, and not the model's own."""


def signatures_of(own: Survey, for_memory: Survey) -> list[Signature]:
    """In the order of their keys in `own`. A function without a key is matched by its place."""
    peaks = {entry.key: call.peak for call in for_memory.calls for entry in call.entries}
    keyless = iter([call.peak for call in for_memory.calls if call.entries[0].key is None])
    return [
        Signature(
            entry.key,
            entry.inputs,
            entry.outputs,
            call.is_batch_assumed,
            call.products,
            next(keyless, call.peak) if entry.key is None else peaks.get(entry.key, call.peak),
        )
        for call in own.calls
        for entry in call.entries
    ]
