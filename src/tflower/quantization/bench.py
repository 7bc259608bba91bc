"""Running variants of one model on LiteRT."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from tflower import pipelines
from tflower.dialects import func
from tflower.formats.files import temporary_file
from tflower.formats.tflite import write_tflite
from tflower.ir import Array, ElementType, Module
from tflower.ir.types import F32, QuantizedType
from tflower.isolation import Worker
from tflower.passes.quantize.copies import Copy
from tflower.passes.quantize.parameters import to_floats, to_integers
from tflower.quantization.samples import Call
from tflower.rewrite import run_passes
from tflower.runtimes import litert_session
from tflower.runtimes.litert_session import Signature

_BATCH_BYTES = 1 << 24
_LONGEST_BATCH = 64
_LEAST_PATIENCE = 20
_SLOWEST = 300
"""How many times slower than float ones LiteRT's plainest integer kernels may be."""

Outputs = list[Array]


class Bench:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._patience: float | None = None
        self.threads = 1

    def expect_calls_to_take(self, seconds: float | None) -> None:
        """A loop may wait for what the quantized model never gives. With None, so do we."""
        self._patience = seconds and seconds * _SLOWEST

    def run(self, module: Module, calls: Sequence[Call], what: str) -> list[Outputs]:
        """Inputs and outputs are floats even where the model's are quantized."""
        (outputs,) = self.run_each([module], calls, what)
        return outputs

    def run_each(
        self, modules: Iterable[Module], calls: Sequence[Call], what: str
    ) -> Iterator[list[Outputs]]:
        """LiteRT runs one while the next is being made."""
        upcoming = iter(modules)
        module = next(upcoming, None)
        while module:
            bodies = [entry.regions[0] for entry in func.entries(module)]
            taken = [[value.element for value in body.arguments] for body in bodies]
            given = [[value.element for value in body.yielded] for body in bodies]
            with _written(module) as (path, signatures):
                stored = [(signatures[n], list(map(stored_values, x, taken[n]))) for n, x in calls]
                self._worker.start(litert_session.load_and_run, path, stored, self.threads)
                module = next(upcoming, None)
                pairs = zip(calls, self._finish(what, len(calls)), strict=True)
            yield [list(map(real_values, arrays, given[call.callee])) for call, arrays in pairs]

    def stream(
        self, module: Module, calls: Iterable[Call], what: str
    ) -> Iterator[list[tuple[Call, Outputs]]]:
        """Batches of results. LiteRT works on the next while the caller has one."""
        worker = self._worker
        with _written(module) as (path, signatures):
            worker.start(litert_session.load, path, self.threads)
            self._finish(what)
            remaining, size = iter(calls), 1
            done: list[tuple[Call, Outputs]] = []
            while batch := list(islice(remaining, size)):
                worker.start(litert_session.run, [(signatures[n], x) for n, x in batch])
                if done:
                    yield done
                done = list(zip(batch, self._finish(what, len(batch)), strict=True))
                each = sum(array.nbytes for array in (*batch[-1].arrays, *done[-1][1]))
                size = min(max(_BATCH_BYTES // max(each, 1), 1), _LONGEST_BATCH)
            worker.start(litert_session.load, None)
            self._finish(what)
            if done:
                yield done

    def _finish(self, what: str, calls: int = 0) -> Any:
        seconds = calls and self._patience and _LEAST_PATIENCE + calls * self._patience
        return self._worker.finish(f"LiteRT cannot run {what}", seconds)


@contextmanager
def _written(module: Module) -> Iterator[tuple[Path, list[Signature]]]:
    module = Copy(module).module
    signatures = _numbered(module)
    run_passes(module, pipelines.FINISH)
    with temporary_file(partial(write_tflite, module)) as path:
        yield path, signatures


def _numbered(module: Module) -> list[Signature]:
    """Give the entries keys and names that are sure to be there, and to differ."""
    module.attrs, signatures = {}, []
    for number, entry in enumerate(func.entries(module)):
        body, key = entry.regions[0], str(number)
        inputs = tuple(f"in{place}" for place in range(len(body.arguments)))
        outputs = tuple(f"out{place}" for place in range(len(body.yielded)))
        entry.extra = {}
        entry.attrs |= {"signatures": (key,), "input_names": inputs, "output_names": outputs}
        entry.attrs |= {"input_tensors": (), "output_tensors": ()}
        signatures.append(Signature(key, number, inputs, outputs))
    return signatures


def stored_values(array: Array, element: ElementType) -> Array:
    is_quantized = isinstance(element, QuantizedType) and array.dtype == F32.dtype
    return np.asarray(to_integers(array, element)) if is_quantized else array  # type: ignore[arg-type]


def real_values(array: Array, element: ElementType) -> Array:
    return to_floats(array, element) if isinstance(element, QuantizedType) else array
