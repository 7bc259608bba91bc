"""Checking a converted file against its source, before it takes the output's place."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path

from tflower.analysis.blame import Blame
from tflower.analysis.calls import Call, Results, Runner, entries_of
from tflower.analysis.evaluation import NoReference
from tflower.analysis.judging import Finding, Verdict, unlike_in_form
from tflower.analysis.planning import accepted_by
from tflower.analysis.randomness import random_results
from tflower.analysis.rounding import Spread, runs_with_noisy_ops
from tflower.analysis.runners import LITERT, PLAIN_LITERT, Runtimes
from tflower.analysis.standards import Measure, Output, Standard, all_of, of_reference, spread_for
from tflower.analysis.summary import by_output, described, is_compared, label, summary
from tflower.analysis.written import runners_for
from tflower.errors import Error
from tflower.ir import Module, TensorType
from tflower.quantization.report import percent
from tflower.telling import inform, unlogged, warn, with_progress

_EXPECTED = "the expected outputs"
_MOST_FAULTS = 5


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
        with runtimes.setting_the_pace():
            self._calls = accepted_by(runtimes.litert(original), calls) if original else calls
            self._sessions = [[call] for call in self._calls] if keeps_state else [self._calls]
            sessions = with_progress(self._sessions, "computing", len(self._sessions), "references")
            self._references = [None if original else self._reference(c) for c in sessions]
        self._random = [random_results(source, session) for session in self._sessions]

    def check(self, form: str, convert: Callable[[], Module], path: Path, module: Module) -> None:
        """Raise Error unless the file is right. It holds `module`, which `convert` gives anew."""
        runners = runners_for(path, form, module, self._entries, self._runtimes)
        measures: dict[str, list[Measure]] = {}
        runs = list(product(runners, range(len(self._sessions))))
        for runner, session in with_progress(runs, "verifying", len(runs), "runs"):
            for name, found in self._measure(runner, self._standards(session, runner), convert):
                measures.setdefault(name, []).extend(found)
        compared = set()
        for name, found in measures.items():
            for output, findings in by_output(found).items():
                line = f"{label(output, self._entries)} against {name}: {summary(findings)}"
                if max(findings).verdict is Verdict.AGREES:
                    inform(line)
                else:
                    warn(f"warning: {line}")
                if is_compared(output, findings, self._calls, self._entries[output[0]]):
                    compared.add(output)
        calls = described(self._calls, self._entries)
        count = sum(len(entry.outputs) for entry in self._entries.values())
        if count and not compared:
            raise Error(f"--verify could compare no output, in {calls}; other data may help")
        part = f" {len(compared)} of {count} outputs" * (len(compared) < count)
        on = f"{LITERT}, with and without XNNPACK" if len(runners) > 1 else runners[0].name
        inform(f"verified{part} on {on}, in {calls}")

    def check_quantized(self, form: str, limit: float, path: Path, module: Module) -> None:
        """Its error is no fault, unless it is above the limit on the user's own data."""
        runners = runners_for(path, form, module, self._entries, self._runtimes)
        errors: dict[Output, float] = {}
        for runner, session in product(runners, range(len(self._sessions))):
            standard = self._standards(session, runner)[-1]
            results = runner.run(standard.calls)
            self._check_forms(standard, results)
            for output, error in standard.errors_on_data(results).items():
                errors[output] = max(error, errors.get(output, 0))
        for output, error in errors.items():
            line = f"quantized {label(output, self._entries)}: error {percent(error)} on the data"
            if error > limit and self._type_of(output).element.is_float:
                raise Error(f"--verify: {line}, above {percent(limit)}; see --max-error")
            inform(line)
        inform("the quantized file runs; what is verified is the float model that it was made from")

    def _check_forms(self, standard: Standard, results: Results) -> None:
        for call, wanted, outputs in zip(standard.calls, standard.wanted, results, strict=True):
            for place, expected in wanted.items():
                output = call.key, place
                if fault := unlike_in_form(expected, outputs[place], self._type_of(output)):
                    raise Error(f"--verify: quantized {label(output, self._entries)}: {fault}")

    def _type_of(self, output: Output) -> TensorType:
        return list(self._entries[output[0]].outputs.values())[output[1]]

    def _reference(self, calls: Sequence[Call]) -> Standard | None:
        try:
            return of_reference(self._source, calls)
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

    def _standards(self, session: int, runner: Runner) -> list[Standard]:
        """The weightier one comes first."""
        calls, model = self._sessions[session], self._references[session]
        if self._original:
            name = PLAIN_LITERT if runner.name == PLAIN_LITERT else LITERT
            original = self._runtimes.litert(self._original, name)
            wanted = all_of(original.run(calls))
            model = Standard(
                "the original", calls, wanted, spread_for(self._source, original, calls)
            )
        spread = model.spread if model else spread_for(self._source, runner, calls)
        if model and self._source.halves:  # Keras has rounded far more than we do.
            spread = Spread(partial(runs_with_noisy_ops, self._source, calls, self._source.halves))
        # Without a model to go by, the noise is run through the very file that is in question.
        wanted = [call.expected for call in calls]
        standards = Standard(_EXPECTED, calls, wanted, spread, may_doubt=bool(model)), model
        return [each._replace(random=self._random[session]) for each in standards if each]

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
                    f"against {standard.name}: {max(findings)}"
                    for output, findings in list(by_output(faults).items())[:_MOST_FAULTS]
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
    return measure._replace(finding=Finding(Verdict.DOUBTFUL, measure.finding.error, remark))
