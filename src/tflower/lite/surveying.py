"""The choices that a converter makes by looking into the model."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tflower.dialects import func, tfl
from tflower.dialects.tf.quantization import FAKE_QUANTS
from tflower.formats.files import naming_the_input
from tflower.formats.request import DEFAULT_SIGNATURE, Request
from tflower.loading import is_saved_model, load, make_request, read_as_declared
from tflower.rewrite import run_passes
from tflower.rewrite.conversion import Unconverted
from tflower.telling import unlogged


def usual_signatures(path: Path, request: Request) -> list[str] | None:
    """All but the `serve` that Keras exports as a twin of the default. None stands for all.

    LiteRT runs a sole signature without being told its key, and callers rely on that.
    """
    with naming_the_input(path), unlogged():
        if not is_saved_model(path):
            return None
        module = read_as_declared(path, request)
        run_passes(module, ["merge-functions"])
    groups = [entry.attrs["signatures"] for entry in func.entries(module)]
    if not any({"serve", DEFAULT_SIGNATURE} <= set(keys) for keys in groups):
        return None
    return [key for keys in groups for key in keys if key != "serve"]


def own_order(
    path: Path, request: Request, inputs: Sequence[str], outputs: Sequence[str]
) -> dict[str, list[str]]:
    """The arguments of `convert` that give the one signature the order of a live model.

    Where the signature does not have the model's names, TensorFlow has numbered them in order.
    """
    with naming_the_input(path), unlogged():
        (entry,) = func.entries(read_as_declared(path, request))
    order = {}
    for role, own in (("input", inputs), ("output", outputs)):
        names = entry.attrs[f"{role}_names"]
        order[f"{role}s"] = (
            list(own) if sorted(own) == sorted(names) else sorted(names, key=_padded)
        )
    return order


def _padded(name: str) -> str:
    """So that `output_2` comes before `output_10`."""
    return re.sub("[0-9]+", lambda number: number[0].zfill(12), name)


def has_trained_ranges(path: Path, request: Request) -> bool:
    """Whether training has quantized activations, and not only weights."""
    with naming_the_input(path), unlogged():
        module = read_as_declared(path, request)
        if not any(op.definition in FAKE_QUANTS for op in module.body.walk()):
            return False
        customs = request.allow_custom_ops
        try:
            module = load(path, request, "tflite", allow_custom_ops=customs, for_integers=True)
        except Unconverted:
            return True  # The conversion itself will say so, with its advice.
    return any(op.definition is tfl.quantize for op in module.body.walk())


def request_for(arguments: Mapping[str, Any]) -> Request:
    """What `convert` would read, given these of its arguments."""
    names = ("signature", "inputs", "outputs", "input_shapes", "tags")
    request = make_request(*map(arguments.get, names))
    return request._replace(allow_custom_ops=bool(arguments.get("allow_custom_ops")))
