"""Checking a converted file against its source, before it takes the output's place."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from tflower.analysis.blame import Blame
from tflower.analysis.calls import Call, Runner, entries_of
from tflower.analysis.evaluation import REFERENCE, NoReference, on_reference
from tflower.analysis.judging import unlike_in_form
from tflower.analysis.pairing import as_first, paired
from tflower.analysis.randomness import random_outputs
from tflower.analysis.rounding import Spread, runs_with_noisy_ops
from tflower.analysis.runners import LITERT, PLAIN_LITERT, Runtimes
from tflower.analysis.standards import (
    Measure,
    Standard,
    all_of,
    described,
    label,
    spread_for,
    summary,
    worst_of,
)
from tflower.analysis.telling import inform, unlogged, warn
from tflower.errors import Error
from tflower.formats.tflite import read_tflite
from tflower.ir import Module
from tflower.quantization.report import ALARMING_ERROR, percent

_EXPECTED = "the expected outputs"
_MOST_FAULTS = 5
_LEAST_PATIENCE, _SLOWEST = 120, 100
"""A runtime gets so many seconds, and so many times as long as the source took."""


class Verifier:
    """`source` is the model as it was read. If it is a `.tflite` file, that is the `original`.

    With `keeps_state`, the file has state that the source lacks, so each call loads it anew.
    """

    def __init__(
        self,
        source: Module,
        original: Path | None,
        calls: Sequence[Call],
        runtimes: Runtimes,
        keeps_state: bool,
    ) -> None:
        self._source, self._original, self._runtimes = source, original, runtimes
        self._entries = entries_of(source)
        self._calls = calls
        self._sessions = [[call] for call in self._calls] if keeps_state else [self._calls]
        start = time.monotonic()
        self._references = [None if original else self._reference(c) for c in self._sessions]
        if not original:
            runtimes.patience = _LEAST_PATIENCE + _SLOWEST * (time.monotonic() - start)

    def check(self, form: str, convert: Callable[[], Module], path: Path, module: Module) -> None:
        """Raise Error unless the file is right. It holds `module`, which `convert` gives anew."""
        runners, random = self._runners(path, form, module), random_outputs(module)
        measures: dict[str, list[Measure]] = {}
        for runner in runners:
            for session in range(len(self._sessions)):
                standards = [s._replace(random=random) for s in self._standards(session, runner)]
                for name, found in self._measure(runner, standards, convert):
                    measures.setdefault(name, []).extend(found)
        for name, found in measures.items():
            for output, (_, _, finding) in worst_of(found).items():
                own = [measure for measure in found if measure.output == output]
                line = f"{label(output, self._entries)} against {name}: {summary(own)}"
                if finding.is_measured:
                    inform(line)
                else:
                    warn(f"warning: {line}")
        on = f"{LITERT}, with and without XNNPACK" if len(runners) > 1 else runners[0].name
        inform(f"verified on {on}, in {described(self._calls, self._entries)}")

    def check_quantized(self, form: str, limit: float | None, path: Path, module: Module) -> None:
        """Its error is no fault, unless it is above the limit on the user's own data."""
        runner, limit = self._runners(path, form, module)[0], limit or ALARMING_ERROR
        errors: dict[str, float] = {}
        for session, calls in enumerate(self._sessions):
            standard = self._standards(session, runner)[-1]._replace(random=random_outputs(module))
            results = runner.run(calls)
            for call, wanted, outputs in zip(calls, standard.wanted, results, strict=True):
                for place, expected in wanted.items():
                    name = label((call.key, place), self._entries)
                    declared = list(self._entries[call.key].outputs.values())[place]
                    if fault := unlike_in_form(expected, outputs[place], declared):
                        raise Error(f"--verify: quantized {name}: {fault.remark}")
            for output, error in standard.errors(results, is_data_only=True).items():
                name = label(output, self._entries)
                errors[name] = max(error, errors.get(name, 0))
                tensor = list(self._entries[output[0]].outputs.values())[output[1]]
                if error > limit and tensor.element.is_float:
                    problem = (
                        f"has an error of {percent(error)} on the data, above {percent(limit)}"
                    )
                    raise Error(f"--verify: quantized {name} {problem}; see --max-error")
        for name, error in errors.items():
            inform(f"quantized {name}: error {percent(error)} on the data")
        inform(f"the quantized file runs on {runner.name}; the checks above are of the float model")

    def _reference(self, calls: Sequence[Call]) -> Standard | None:
        try:
            made = runs_with_noisy_ops(self._source, calls)
        except NoReference as problem:
            checked = {(call.key, place) for call in self._calls for place in call.expected}
            if not checked:
                raise Error(f"--verify: {problem}; give data with the expected outputs") from None
            for key in dict.fromkeys(call.key for call in calls):
                for place in range(len(self._entries[key].outputs)):
                    if (key, place) not in checked:
                        name = label((key, place), self._entries)
                        warn(f"warning: {name} is not compared, since {problem}")
            return None
        except Error as problem:
            raise Error(f"--verify: the model itself fails on the data: {problem}") from None
        return Standard(REFERENCE, calls, all_of(made[0]), Spread(lambda: made))

    def _standards(self, session: int, runner: Runner) -> list[Standard]:
        """The weightier one comes first."""
        calls, model = self._sessions[session], self._references[session]
        if self._original:
            name = PLAIN_LITERT if runner.name == PLAIN_LITERT else LITERT
            original = self._runtimes.litert(self._original, name)
            try:
                wanted = all_of(original.run(calls))
            except Error as problem:
                raise Error(f"--verify: as for the original file, {problem}") from None
            model = Standard(
                "the original", calls, wanted, spread_for(self._source, original, calls)
            )
        spread = model.spread if model else spread_for(self._source, runner, calls)
        if model and self._source.halves:  # Keras has rounded far more than we do.
            spread = Spread(partial(runs_with_noisy_ops, self._source, calls, self._source.halves))
        expected = Standard(_EXPECTED, calls, [call.expected for call in calls], spread)
        return [expected, model] if model else [expected]

    def _runners(self, path: Path, form: str, module: Module) -> list[Runner]:
        """They run what the file holds, not `module`."""
        try:
            return self._open(path, form, module)
        except Error as problem:
            raise Error(f"--verify: the written file is faulty: {problem}") from None

    def _open(self, path: Path, form: str, module: Module) -> list[Runner]:
        if form in ("stablehlo", "portable"):
            runners = [self._runtimes.xla(path, form == "portable")]
        elif form == "tflite":
            module = read_tflite(path)
            runners = [self._runtimes.litert(path, name) for name in (LITERT, PLAIN_LITERT)]
        else:
            from tflower.formats.mlir import read_mlir

            module = read_mlir(path)
            if form == "tf":
                runners = [on_reference(module)]
            else:
                runners = [self._runtimes.of_module(module, LITERT)]
        notes: list[str] = []
        pairs = paired(self._entries, entries_of(module), notes.append)
        if notes:
            raise Error(f"its names are not the model's; {notes[0].removeprefix('note: ')}")
        return [as_first(runner, pairs) for runner in runners]

    def _measure(
        self, runner: Runner, standards: Sequence[Standard], convert: Callable[[], Module]
    ) -> Iterator[tuple[str, list[Measure]]]:
        try:
            results = runner.run(standards[0].calls)
        except Error as problem:
            raise self._mismatch([str(problem)], standards[-1], runner, convert) from None
        settled: set[tuple[int, object]] = set()
        for standard in standards:
            measures = [
                _overruled(measure) if measure[:2] in settled else measure
                for measure in standard.measure(results)
            ]
            if faults := [measure for measure in measures if measure.finding.is_fault]:
                lines = [
                    f"{label(output, self._entries)} on {runner.name}, "
                    f"against {standard.name}: {measure.finding}"
                    for output, measure in list(worst_of(faults).items())[:_MOST_FAULTS]
                ]
                raise self._mismatch(lines, standard.narrowed_to(faults[0]), runner, convert)
            settled |= {measure[:2] for measure in measures}
            yield standard.name, measures

    def _mismatch(
        self, lines: list[str], standard: Standard, runner: Runner, convert: Callable[[], Module]
    ) -> Error:
        with unlogged():
            cause = Blame(convert, standard, self._runtimes).explain(self._source, runner)
        calls = described(self._calls, self._entries)
        heading = f"--verify has failed, in {calls}, so nothing is written"
        return Error("\n  ".join([heading, *lines, cause]))


def _overruled(measure: Measure) -> Measure:
    """The file has given what the data expects, so it is the other side that is off."""
    if not measure.finding.is_fault:
        return measure
    remark = "the expected outputs differ as much, and they count"
    return measure._replace(finding=measure.finding._replace(remark=remark, is_fault=False))
