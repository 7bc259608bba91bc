"""One comparison of two models: their outputs, ops and sizes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tflower import pipelines
from tflower.analysis.calls import Call, Results, Runner, entries_of
from tflower.analysis.evaluation import NoReference, on_reference
from tflower.analysis.pairing import Pair, as_first, paired
from tflower.analysis.planning import accepted_by, calls_for, inlined
from tflower.analysis.randomness import random_outputs
from tflower.analysis.runners import LITERT, XLA, Runtimes
from tflower.analysis.standards import Standard, all_of, described, label, spread_for, worst_of
from tflower.analysis.telling import unlogged, warn
from tflower.dialects import func, tfl
from tflower.errors import Error, inert, quote
from tflower.formats.files import naming_the_input
from tflower.formats.tensorflow import Request
from tflower.loading import (
    dialects_of,
    files_of,
    is_graph_def,
    is_saved_model,
    load,
    own_suffix,
    read_as_declared,
)
from tflower.rewrite import run_passes
from tflower.runtimes.entry import Entry


class _Model:
    """Of the request, it takes what applies to it."""

    def __init__(self, path: Path, request: Request, runtimes: Runtimes) -> None:
        self.path, self._runtimes = path, runtimes
        with naming_the_input(path):
            self._request = Request()
            if is_graph_def(path):
                self._request = Request(inputs=request.inputs, outputs=request.outputs)
            self.module = read_as_declared(path, self._request)
            self.entries = entries_of(self.module)
            self.size = sum(file.stat().st_size for file in files_of(path))
            self.flat = inlined(self.module)
        self.runtime = (
            LITERT
            if own_suffix(path) == ".tflite"
            else XLA
            if own_suffix(path) == ".mlirbc"
            else ""
        )

    def run(self, calls: Sequence[Call]) -> Results:
        """As `tflower run` does, but on a real runtime what the reference interpreter cannot."""
        with naming_the_input(self.path):
            if own_suffix(self.path) == ".tflite":
                return self._runtimes.litert(self.path).run(calls)
            if own_suffix(self.path) == ".mlirbc":
                return self._runtimes.xla(self.path, is_portable=True).run(calls)
            try:
                self.runtime = on_reference(self.module).name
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
        return Counter(
            op.definition.code if isinstance(op.definition, tfl.BuiltinOp) else op.definition.name
            for op in module.body.walk()
            if op.definition is not func.func
            and not op.definition.semantics.is_terminator
            and (op.operands or op.regions or op.definition.is_builtin)
        )


def compare(
    first: Path, second: Path, request: Request, data: str | None, max_error: float | None
) -> tuple[list[str], bool]:
    """The lines to show, and whether the outputs are the same."""
    if max_error is not None and not 0 < max_error < 1:
        raise Error("--max-error must be a number between 0 and 1, such as 0.02 for 2%")
    with Runtimes() as runtimes:
        a, b = (_Model(path, request, runtimes) for path in (first, second))
        if (request.inputs, request.outputs) != (None, None) and not any(
            map(is_graph_def, (first, second))
        ):
            raise Error("--inputs and --outputs are for a GraphDef; here use --signature")
        pairs = _pairs(a, b, request)
        entries = {key: pair.common() for key, pair in pairs.items()}
        request.check_shape_names({name for entry in entries.values() for name in entry.inputs})
        for key, entry in entries.items():
            shaped = {
                n: request.input_type(n, t)
                for n, t in entry.inputs.items()
                if n in request.input_shapes
            }
            entries[key] = entry._replace(inputs={**entry.inputs, **shaped})
        with naming_the_input(first):
            calls = calls_for(a.module, entries, data, has_order=not is_saved_model(first))
            if own_suffix(first) == ".tflite":
                calls = accepted_by(runtimes.litert(first), calls)
        wanted, results = a.run(calls), as_first(Runner("B", b.run), pairs).run(calls)
        theirs = random_outputs(b.flat)
        random = random_outputs(a.flat) | {
            (key, place)
            for key, pair in pairs.items()
            for place, other in enumerate(pair.outputs)
            if (pair.second.key, other) in theirs
        }
        spread = spread_for(a.module, Runner("A", a.run), calls)
        standard = Standard("A", calls, all_of(wanted), spread, random)
        findings = {output: m.finding for output, m in worst_of(standard.measure(results)).items()}
    errors = standard.errors(results, is_data_only=False)
    is_same = not any(
        finding.is_fault and not (max_error and finding.is_measured and errors[output] <= max_error)
        for output, finding in findings.items()
    )
    lines = [
        *(f"{letter}: {m.path}, on {m.runtime}" for letter, m in (("A", a), ("B", b))),
        "",
        *_table(a, b),
        "",
        f"B against A, in {described(calls, entries)}:",
        *(
            f"  {label(output, entries)}: {finding._replace(error=errors.get(output, 0))}"
            for output, finding in findings.items()
        ),
    ]
    return list(map(inert, lines)), is_same


def _pairs(a: _Model, b: _Model, request: Request) -> Mapping[str | None, Pair]:
    """A model with one signature is taken to have the one that is asked for."""
    first, second, key = a.entries, b.entries, request.signature
    if key is not None:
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
