"""What a model should give for some calls, and how far another's results are from that."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tflower.analysis.calls import Call, Results, Runner
from tflower.analysis.evaluation import NoReference
from tflower.analysis.judging import Finding, error_of, judge, unlike_in_type
from tflower.analysis.rounding import Runs, Spread, runs_with_noisy_inputs, runs_with_noisy_ops
from tflower.errors import quote
from tflower.ir import Array, Module
from tflower.runtimes.entry import Entry

Output = tuple[str | None, int]
"""A signature's key, and a position among its outputs."""

_RANDOM = Finding(0.0, "not compared, since it depends on random numbers", is_measured=False)


class Measure(NamedTuple):
    call: int
    output: Output
    finding: Finding


class Standard(NamedTuple):
    """`wanted` has, for each call, some of its outputs by position."""

    name: str
    calls: Sequence[Call]
    wanted: Sequence[Mapping[int, Array]]
    spread: Spread
    random: Collection[Output] = ()

    def measure(self, results: Results) -> Iterator[Measure]:
        """`results` may end early."""
        for number, outputs in enumerate(results):
            for place, expected in self.wanted[number].items():
                output, got = (self.calls[number].key, place), outputs[place]
                if output in self.random:
                    finding = unlike_in_type(expected, got) or _RANDOM
                else:
                    finding = judge(expected, got, self.spread.variants(number, place))
                yield Measure(number, output, finding)

    def errors(self, results: Results, is_data_only: bool) -> dict[Output, float]:
        """Over all calls together, and with no regard to rounding."""
        pairs: dict[Output, list[tuple[Array, Array]]] = {}
        for call, wanted, outputs in zip(self.calls, self.wanted, results, strict=True):
            for place, expected in () if is_data_only and call.is_made_up else wanted.items():
                if (call.key, place) not in self.random:
                    pairs.setdefault((call.key, place), []).append((expected, outputs[place]))
        return {output: error_of(several) for output, several in pairs.items()}

    def accepts(self, results: Results) -> bool:
        return not any(measure.finding.is_fault for measure in self.measure(results))

    def narrowed_to(self, measure: Measure) -> "Standard":
        """The calls before it stay, for the state that they leave."""
        place = measure.output[1]
        wanted = [*[{}] * measure.call, {place: self.wanted[measure.call][place]}]
        return self._replace(calls=self.calls[: measure.call + 1], wanted=wanted)


def all_of(results: Results) -> list[Mapping[int, Array]]:
    return [dict(enumerate(outputs)) for outputs in results]


def spread_for(module: Module, runner: Runner, calls: Sequence[Call]) -> Spread:
    """For a module that `runner` runs. It costs nothing until a difference needs explaining."""

    def make() -> Runs:
        try:
            return runs_with_noisy_ops(module, calls)
        except NoReference:
            return runs_with_noisy_inputs(runner, calls)

    return Spread(make)


def worst_of(measures: Iterable[Measure]) -> dict[Output, Measure]:
    def badness(measure: Measure) -> tuple[bool, bool, float]:
        return measure.finding.is_fault, not measure.finding.is_measured, measure.finding.error

    worst: dict[Output, Measure] = {}
    for measure in measures:
        worst[measure.output] = max(worst.get(measure.output, measure), measure, key=badness)
    return worst


def summary(measures: Sequence[Measure]) -> str:
    """Of one output: the worst call, and the others too if that needs a remark and they do not."""
    (worst,) = worst_of(measures).values()
    plain = [measure.finding.error for measure in measures if not measure.finding.remark]
    if not (plain and worst.finding.remark):
        return str(worst.finding)
    return f"{worst.finding}; in other calls, error {max(plain):.2g}"


def label(output: Output, entries: Mapping[str | None, Entry]) -> str:
    key, place = output
    name = quote(list(entries[key].outputs)[place])
    return f"output {name}" + (f" of {quote(key or '')}" if len(entries) > 1 else "")


def described(calls: Sequence[Call], entries: Mapping[str | None, Entry]) -> str:
    given = sum(not call.is_made_up for call in calls)
    parts = [f"{given} call{'s' * (given > 1)} with the data"] * bool(given)
    if made_up := [call for call in calls if call.is_made_up]:
        sizes = {
            str(list(array.shape)): None
            for call in made_up
            for tensor, array in zip(entries[call.key].inputs.values(), call.inputs, strict=True)
            if tensor.shape != array.shape
        }
        shown = f", of the shapes {', '.join(list(sizes)[:8])}" * bool(sizes)
        parts.append(f"{len(made_up)} calls with made-up inputs{shown}")
    return " and ".join(parts)
