"""Running written files on their real runtimes, each of which stays loaded in one worker."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self

from tflower import pipelines
from tflower.analysis.calls import Call, Results, Runner, entries_of
from tflower.formats.files import temporary_file
from tflower.formats.tflite import read_tflite, write_tflite
from tflower.ir import Module
from tflower.isolation import Worker
from tflower.quantization.bench import real_values, stored_values
from tflower.rewrite import observing, run_passes
from tflower.runtimes import litert_session, xla
from tflower.runtimes.entry import Entry

LITERT, PLAIN_LITERT, XLA = "LiteRT", "LiteRT without XNNPACK", "XLA"
_LEAST_PATIENCE, _SLOWEST = 120, 100


class Runtimes:
    def __init__(self) -> None:
        self._patience: float | None = None
        self._resources = ExitStack()
        self._worker: Worker | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @contextmanager
    def setting_the_pace(self) -> Iterator[None]:
        """Later runs are taken for endless if they take far longer than this block."""
        start = time.monotonic()
        yield
        self._patience = _LEAST_PATIENCE + _SLOWEST * (time.monotonic() - start)

    def litert(self, path: Path, name: str = LITERT) -> Runner:
        entries = entries_of(read_tflite(path))

        def run(calls: Sequence[Call]) -> Results:
            called = [entries.get(call.key) or next(iter(entries.values())) for call in calls]
            given = list(map(_for_litert, called, calls))
            results = self._call(name, litert_session.load_and_run, path, given, 1, name == LITERT)
            return [
                list(map(real_values, outputs, (tensor.element for tensor in e.outputs.values())))
                for e, outputs in zip(called, results, strict=True)
            ]

        return Runner(name, run)

    def xla(self, path: Path, is_portable: bool = False) -> Runner:
        def run(calls: Sequence[Call]) -> Results:
            return self._call(XLA, xla.run_file, path, [call.inputs for call in calls], is_portable)

        return Runner(XLA, run)

    def of_module(self, module: Module, name: str) -> Runner:
        """For a module that has only the ops of the runtime `name`. It is changed."""
        if name == XLA:
            from tflower.formats.mlir import write_mlir

            write = write_mlir
        else:
            write = write_tflite
            with observing(None):
                run_passes(module, pipelines.FINISH)

        def run(calls: Sequence[Call]) -> Results:
            with temporary_file(partial(write, module)) as path:
                return (self.xla(path) if name == XLA else self.litert(path, name)).run(calls)

        return Runner(name, run)

    def _call(self, name: str, *work: Any) -> Results:
        # A worker that has failed may have crashed.
        worker, self._worker = self._worker or self._resources.enter_context(Worker()), None
        worker.start(*work)
        results: Results = worker.finish(f"{name} cannot run it", self._patience)
        self._worker = worker
        return results


def _for_litert(entry: Entry, call: Call) -> tuple[litert_session.Signature, list[Any]]:
    names = list(entry.inputs), list(entry.outputs)
    elements: Iterator[Any] = (tensor.element for tensor in entry.inputs.values())
    signature = litert_session.Signature(entry.key, entry.subgraph, *names)
    return signature, list(map(stored_values, call.inputs, elements))
