"""LiteRT's interpreter, with its default kernels."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tflower.formats.files import temporary_file
from tflower.formats.tflite import write_tflite
from tflower.ir import Array, Module
from tflower.isolation import isolated
from tflower.runtimes.entry import Entry, entry_of

FORMAT = "tflite"


def run(module: Module, calls: Sequence[Sequence[Array]]) -> list[list[Array]]:
    with temporary_file(partial(write_tflite, module)) as path:
        return run_file(path, entry_of(module), calls)


def run_file(path: Path, entry: Entry, calls: Sequence[Sequence[Array]]) -> list[list[Array]]:
    names = list(entry.inputs), list(entry.outputs)
    # A signature's runner cannot give an empty tensor, so it serves only where nothing else can.
    key = entry.key if entry.subgraph else None
    return isolated("LiteRT cannot run it", _run_here, path, key, *names, calls)


def _run_here(
    path: Path,
    key: str | None,
    inputs: Sequence[str],
    outputs: Sequence[str],
    calls: Sequence[Sequence[Array]],
) -> list[list[Array]]:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(path))
    calls = [list(map(_as_litert_reads_it, arrays)) for arrays in calls]
    if key is None:
        return [_by_position(interpreter, arrays) for arrays in calls]
    runner = interpreter.get_signature_runner(key)
    results = (runner(**dict(zip(inputs, arrays, strict=True))) for arrays in calls)
    return [[named[name] for name in outputs] for named in results]


def _as_litert_reads_it(array: Array) -> Array:
    """It takes the memory of a scalar for the string itself."""
    if array.ndim or array.dtype != object:
        return array
    return np.ndarray((), f"S{len(array.item())}", array.item())


def _by_position(interpreter: Any, arrays: Sequence[Array]) -> list[Array]:
    feeds = list(zip(interpreter.get_input_details(), arrays, strict=True))
    for details, array in feeds:
        if tuple(details["shape"]) != array.shape:
            interpreter.resize_tensor_input(details["index"], array.shape)
    interpreter.allocate_tensors()
    for details, array in feeds:
        interpreter.set_tensor(details["index"], array)
    interpreter.invoke()
    return [
        # LiteRT refuses to give a tensor that has no elements.
        np.empty(d["shape"], d["dtype"]) if 0 in d["shape"] else interpreter.get_tensor(d["index"])
        for d in interpreter.get_output_details()
    ]
