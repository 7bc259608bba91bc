"""One comparison of two models: their outputs, ops and sizes."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tflower import pipelines
from tflower.analysis.calls import Call, Entries, Results, Runner, entries_of
from tflower.analysis.evaluation import REFERENCE, NoReference, on_reference
from tflower.analysis.judging import Finding
from tflower.analysis.pairing import Pair, as_first, paired
from tflower.analysis.planning import accepted_by, calls_for
from tflower.analysis.randomness import random_results
from tflower.analysis.runners import LITERT, XLA, Runtimes
from tflower.analysis.standards import Output, Standard, all_of, spread_for
from tflower.analysis.summary import by_output, described, is_compared, label, summary
from tflower.errors import Error, inert, quote
from tflower.formats.files import naming_the_input
from tflower.formats.request import ONLY_FOR_TENSORFLOW, Request
from tflower.loading import (
    dialects_of,
    files_of,
    is_graph_def,
    is_saved_model,
    load,
    own_suffix,
    read_as_declared,
)
from tflower.naming import is_operator, kind_of
from tflower.rewrite import run_passes
from tflower.runtimes.entry import Entry
from tflower.telling import unlogged, warn


class _Model:
    """Of the request, it takes what applies to it."""

    def __init__(self, path: Path, request: Request, is_cut: bool, runtimes: Runtimes) -> None:
        self.path, self._runtimes = path, runtimes
        with naming_the_input(path):
            self._request = Request()
            if is_cut:
                key = request.signature if is_saved_model(path) else None
                self._request = Request(key, request.inputs, request.outputs)
            self.module = read_as_declared(path, self._request)
            self.entries = entries_of(self.module)
            self.size = sum(file.stat().st_size for file in files_of(path))
        self.runtime = {".tflite": LITERT, ".mlirbc": XLA}.get(own_suffix(path), REFERENCE)

    def run(self, calls: Sequence[Call]) -> Results:
        """As `tflower run` does, but on a real runtime what the reference interpreter cannot."""
        with naming_the_input(self.path):
            if own_suffix(self.path) == ".tflite":
                return self._runtimes.litert(self.path).run(calls)
            if own_suffix(self.path) == ".mlirbc":
                return self._runtimes.xla(self.path, is_portable=True).run(calls)
            try:
                return on_reference(self.module).run(calls)
            except NoReference:
                is_xla = "stablehlo" in dialects_of(self.module)
                self.runtime = XLA if is_xla else LITERT
            with unlogged():
                lowered = load(self.path, self._request, "stablehlo" if is_xla else "tflite")
            return self._runtimes.of_module(lowered, self.runtime).run(calls)

    def ops(self) -> Counter[str]:
        """Those that compute, in all signatures. TensorFlow's are as `--to tf` shows them."""
        module = self.module.clone()
        if not own_suffix(self.path) or "tf" in dialects_of(module):
            with naming_the_input(self.path), unlogged():
                run_passes(module, pipelines.TEXT_TO_TF)
        return Counter(map(kind_of, filter(is_operator, module.body.walk())))


def compare(
    first: Path, second: Path, request: Request, data: str | None, max_error: float | None
) -> tuple[list[str], str | None]:
    """The lines to show, and why the outputs do not count as the same, if they do not."""
    if max_error is not None and not 0 < max_error < 1:
        raise Error("--max-error must be a number between 0 and 1, such as 0.02 for 2%")
    cut = _with_named_tensors((first, second), request)
    with Runtimes() as runtimes:
        a, b = (_Model(path, request, path in cut, runtimes) for path in (first, second))
        pairs = _pairs(a, b, request)
        entries = {key: _shaped(pair.common(), request) for key, pair in pairs.items()}
        request.check_shape_names({name for entry in entries.values() for name in entry.inputs})
        with naming_the_input(first):
            calls = calls_for(a.module, entries, data, has_order=not is_saved_model(first))
        with runtimes.setting_the_pace():
            if own_suffix(first) == ".tflite":
                with naming_the_input(first):
                    calls = accepted_by(runtimes.litert(first), calls)
            wanted = all_of(a.run(calls))
        results = as_first(Runner("B", b.run), pairs).run(calls)
        spread = spread_for(a.module, Runner("A", a.run), calls)
        standard = Standard("A", calls, wanted, spread, random_results(a.module, calls))
        findings = by_output(standard.measure(results))
    for output, error in standard.errors_on_data(results).items() if max_error else ():
        findings[output] = [_pooled(finding, error) for finding in findings[output]]
    problem = _problem(findings, calls, entries, max_error)
    lines = [
        *(f"{letter}: {m.path}, on {m.runtime}" for letter, m in (("A", a), ("B", b))),
        "",
        *_table(a, b),
        "",
        f"B against A, in {described(calls, entries)}:",
        *(f"  {label(output, entries)}: {summary(found)}" for output, found in findings.items()),
    ]
    return list(map(inert, lines)), problem


def _with_named_tensors(paths: Sequence[Path], request: Request) -> list[Path]:
    """The models that `--inputs` and `--outputs` are about: GraphDefs, or else SavedModels."""
    if request.inputs is None and request.outputs is None:
        return []
    for has_format in (is_graph_def, is_saved_model):
        found = []
        for path in paths:
            with naming_the_input(path):
                found += [path] * has_format(path)
        if found:
            return found
    raise Error(ONLY_FOR_TENSORFLOW)


def _shaped(entry: Entry, request: Request) -> Entry:
    inputs = {
        name: request.input_type(name, tensor) if name in request.input_shapes else tensor
        for name, tensor in entry.inputs.items()
    }
    return entry._replace(inputs=inputs)


def _pooled(finding: Finding, error: float) -> Finding:
    """A bound holds over all samples together, as it does for quantization."""
    return finding._replace(error=error) if math.isfinite(finding.error) else finding


def _problem(
    findings: Mapping[Output, Sequence[Finding]],
    calls: Sequence[Call],
    entries: Entries,
    max_error: float | None,
) -> str | None:
    faults = [finding for found in findings.values() for finding in found if finding.is_fault]
    if faults and max_error is None:
        return "the outputs differ by more than rounding"
    if any(not fault.has_error or fault.error > (max_error or 0) for fault in faults):
        advice = "; a quantized model needs typical inputs, with --input" * calls[0].is_made_up
        return f"the outputs differ by more than --max-error{advice}"
    compared = (is_compared(o, found, calls, entries[o[0]]) for o, found in findings.items())
    return "no output could be compared" if findings and not any(compared) else None


def _pairs(a: _Model, b: _Model, request: Request) -> Mapping[str | None, Pair]:
    """A model with one signature is taken to have the one that is asked for."""
    first, second, key = a.entries, b.entries, request.signature
    if isinstance(key, str):
        if key not in first and key not in second:
            request.chosen_keys(list(filter(None, {**first, **second})))
        first, second = _only(key, a, request), _only(key, b, request)
    with naming_the_input(f"{a.path} and {b.path}"):
        return paired(first, second, warn)


def _only(key: str, model: _Model, request: Request) -> dict[str | None, Entry]:
    if key in model.entries:
        return {key: model.entries[key]}
    if len(model.entries) > 1:
        with naming_the_input(model.path):
            request.chosen_keys(list(filter(None, model.entries)))
    return model.entries


def _table(a: _Model, b: _Model) -> Iterator[str]:
    ours, theirs = a.ops(), b.ops()
    rows = [("bytes", a.size, b.size), ("ops", ours.total(), theirs.total())]
    kinds = sorted(ours | theirs, key=lambda kind: (not ours[kind], kind))
    rows += [(f"  {quote(kind)[1:-1]}", ours[kind], theirs[kind]) for kind in kinds]
    width, digits = max(len(row[0]) for row in rows), len(f"{max(a.size, b.size):,}") + 2
    yield f"{'':{width}}{'A':>{digits}}{'B':>{digits}}"
    for name, *counts in rows:
        yield f"{name:{width}}" + "".join(f"{f'{n:,}' if n else '-':>{digits}}" for n in counts)
