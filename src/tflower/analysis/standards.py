"""What a model should give for some calls, and how far another's results are from that."""

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from tflower.analysis.calls import Call, Results, Runner
from tflower.analysis.evaluation import REFERENCE, NoReference
from tflower.analysis.judging import Finding, Verdict, error_of, judge, unlike_in_form
from tflower.analysis.rounding import Runs, Spread, runs_with_noisy_inputs, runs_with_noisy_ops
from tflower.ir import Array, Module, TensorType

Output = tuple[str | None, int]
"""A signature's key, and a position among its outputs."""

_RANDOM = Finding(Verdict.NOT_COMPARED, remark="not compared, since it depends on random numbers")


class Measure(NamedTuple):
    call: int
    output: Output
    finding: Finding


class Standard(NamedTuple):
    """`wanted` has, for each call, some of its outputs by position.

    `random` has the declared types of those that depend on random numbers, by call and position.
    """

    name: str
    calls: Sequence[Call]
    wanted: Sequence[Mapping[int, Array]]
    spread: Spread
    random: Mapping[tuple[int, int], TensorType] = MappingProxyType({})
    may_doubt: bool = True
    """Whether rounding may explain an error that is large enough to hide a fault."""

    def measure(self, results: Results) -> Iterator[Measure]:
        for number, outputs in enumerate(results):
            for place, expected in self.wanted[number].items():
                if declared := self.random.get((number, place)):
                    finding = unlike_in_form(expected, outputs[place], declared) or _RANDOM
                else:
                    finding = judge(expected, outputs[place], self.spread.variants(number, place))
                if finding.verdict is Verdict.DOUBTFUL and not self.may_doubt:
                    finding = Finding(Verdict.DIFFERS, finding.error)
                yield Measure(number, (self.calls[number].key, place), finding)

    def errors_on_data(self, results: Results) -> dict[Output, float]:
        """Over all calls that are not made up, and with no regard to rounding."""
        pairs: dict[Output, list[tuple[Array, Array]]] = {}
        for number, (call, outputs) in enumerate(zip(self.calls, results, strict=True)):
            for place, expected in () if call.is_made_up else self.wanted[number].items():
                if (number, place) not in self.random:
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


def of_reference(module: Module, calls: Sequence[Call]) -> Standard:
    """Raises NoReference if the reference interpreter cannot run the module."""
    runs = runs_with_noisy_ops(module, calls)
    return Standard(REFERENCE, calls, all_of(runs[0]), Spread(lambda: runs))


def spread_for(module: Module, runner: Runner, calls: Sequence[Call]) -> Spread:
    """For a module that `runner` runs. It costs nothing until a difference needs explaining."""

    def make() -> Runs:
        try:
            return runs_with_noisy_ops(module, calls)
        except NoReference:
            return runs_with_noisy_inputs(runner, calls)

    return Spread(make)
