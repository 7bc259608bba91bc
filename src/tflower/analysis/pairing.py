"""Which inputs and outputs of one model stand for which of another."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tflower.analysis.calls import Call, Entries, Results, Runner
from tflower.errors import Error, quote, quote_all
from tflower.formats.request import DEFAULT_SIGNATURE
from tflower.ir import TensorType
from tflower.ir.graph import shape_of_type
from tflower.ir.sizes import compatible
from tflower.ir.types import F32, U8, ElementType, QuantizedType
from tflower.passes.quantize.parameters import with_parameters
from tflower.runtimes.entry import Entry
from tflower.runtimes.inputs import describe, listed

_NUMBERED = re.compile(r"(?:output|Identity|(?:Stateful)?PartitionedCall)(?:[_:](\d+))?")
"""How TensorFlow names outputs that have no names. A file may list them in any order."""


class Pair(NamedTuple):
    """`inputs` and `outputs` have the second's position for each of the first's."""

    first: Entry
    second: Entry
    inputs: Sequence[int]
    outputs: Sequence[int]

    def common(self) -> Entry:
        """The first, with the sizes that either fixes."""
        theirs = list(self.second.inputs.values())
        ours = zip(self.first.inputs.items(), self.inputs, strict=True)
        return self.first._replace(inputs={n: _both(t, theirs[place]) for (n, t), place in ours})


def paired(first: Entries, second: Entries, tell: Callable[[str], None]) -> dict[str | None, Pair]:
    """By the first's keys. Names are matched if all can be, and otherwise positions."""
    keys = {key: key for key in first if key in second} or {_main(first): _main(second)}
    if alone := [key for key in (*first, *second) if key not in (*keys, *keys.values())]:
        tell(f"note: only one of them has the signatures {quote_all(map(str, alone))}")
    return {ours: _pair(first[ours], second[theirs], tell) for ours, theirs in keys.items()}


def as_first(runner: Runner, pairs: Mapping[str | None, Pair]) -> Runner:
    """The second model's runner, taking and giving what the first's does."""

    def run(calls: Sequence[Call]) -> Results:
        used = [pairs[call.key] for call in calls]
        given = [
            Call(pair.second.key, [call.inputs[pair.inputs.index(n)] for n in sorted(pair.inputs)])
            for pair, call in zip(used, calls, strict=True)
        ]
        results = zip(used, runner.run(given), strict=True)
        return [[outputs[place] for place in pair.outputs] for pair, outputs in results]

    return Runner(runner.name, run)


def _main(entries: Entries) -> str | None:
    if len(entries) > 1 and DEFAULT_SIGNATURE not in entries:
        keys = quote_all(map(str, entries))
        raise Error(f"they have no signature in common; choose one of {keys} with --signature")
    return DEFAULT_SIGNATURE if DEFAULT_SIGNATURE in entries else next(iter(entries))


def _pair(first: Entry, second: Entry, tell: Callable[[str], None]) -> Pair:
    inputs = _places("inputs", first.inputs, second.inputs, tell)
    theirs = list(second.inputs.values())
    for (name, tensor), place in zip(first.inputs.items(), inputs, strict=True):
        other = theirs[place]
        fits = compatible(shape_of_type(tensor), shape_of_type(other))
        is_alike = _real(tensor.element) is _real(other.element) or _are_bytes(tensor, other)
        if not (fits and is_alike):
            raise Error(f"input {quote(name)} is {describe(tensor)} in one, but {describe(other)}")
    return Pair(first, second, inputs, _places("outputs", first.outputs, second.outputs, tell))


def _places(
    role: str,
    ours: Mapping[str, TensorType],
    theirs: Mapping[str, TensorType],
    tell: Callable[[str], None],
) -> list[int]:
    if len(ours) != len(theirs):
        raise Error(f"one has the {role} {listed(ours)}, but the other {listed(theirs)}")
    places = {_bare(name): place for place, name in enumerate(theirs)}
    if len(places) == len(ours) and places.keys() == set(map(_bare, ours)):
        return [places[_bare(name)] for name in ours]
    partners = dict(zip(_in_order(list(ours)), _in_order(list(theirs)), strict=True))
    if len(partners) > 1:
        shown = ", ".join(f"{quote(a)} with {quote(b)}" for a, b in partners.items())
        tell(f"note: the {role} have other names, so they are paired in order: {shown}")
    return [list(theirs).index(partners[name]) for name in ours]


def _bare(name: str) -> str:
    return name.removesuffix(":0").removeprefix(f"{DEFAULT_SIGNATURE}_")


def _in_order(names: list[str]) -> list[str]:
    numbers = {name: int(m[1] or 0) for name in names if (m := _NUMBERED.fullmatch(name))}
    return sorted(names, key=numbers.__getitem__) if len(numbers) == len(names) else names


def _real(element: ElementType) -> ElementType:
    return F32 if isinstance(element, QuantizedType) else element


def _are_bytes(ours: TensorType, theirs: TensorType) -> bool:
    """For micro, an input of ui8 gets a scale of 1."""
    return {ours.element, theirs.element} == {U8, with_parameters(U8, 1, 0)}


def _both(ours: TensorType, theirs: TensorType) -> TensorType:
    """Floats are made up within what a quantized input holds."""
    both = ours.both(theirs)
    if _are_bytes(ours, theirs):
        return both._replace(element=U8)
    return both if ours.element.is_opaque else both._replace(element=theirs.element)
