"""LiteRT's interpreter, with its default kernels."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tflower.formats.files import temporary_file
from tflower.formats.tflite import write_tflite
from tflower.ir import Array, Module
from tflower.isolation import isolated
from tflower.runtimes.entry import Entry, entry_of
from tflower.runtimes.litert_session import Signature, load_and_run

FORMAT = "tflite"


def run(module: Module, calls: Sequence[Sequence[Array]]) -> list[list[Array]]:
    with temporary_file(partial(write_tflite, module)) as path:
        return run_file(path, entry_of(module), calls)


def run_file(path: Path, entry: Entry, calls: Sequence[Sequence[Array]]) -> list[list[Array]]:
    key = entry.key if entry.subgraph else None
    signature = Signature(key, entry.subgraph, list(entry.inputs), list(entry.outputs))
    return isolated("LiteRT cannot run it", load_and_run, path, [(signature, c) for c in calls])
