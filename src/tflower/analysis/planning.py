"""Choosing the calls on which a model is checked."""

from collections.abc import Sequence

from tflower import pipelines
from tflower.analysis.calls import Call, Entries, Runner
from tflower.analysis.data import Data, calls_from
from tflower.analysis.evaluation import is_compound
from tflower.analysis.inventing import made_up_calls
from tflower.analysis.probing import Probe
from tflower.errors import Error
from tflower.ir import Effect, Module
from tflower.rewrite import observing, run_passes
from tflower.runtimes.entry import Entry


def inlined(module: Module) -> Module:
    copy = module.clone()
    with observing(None):
        run_passes(copy, pipelines.INLINE)
    return copy


def calls_for(module: Module, entries: Entries, data: Data | None, has_order: bool) -> list[Call]:
    """Those of the data, and made-up ones for the signatures that it says nothing of.

    A signature with the same inputs and outputs as one that the data has gets the same inputs.
    """
    given = [] if data is None else calls_from(data, module, entries, has_order)
    calls, others = list(given), []
    if len(given) == 1 and _takes_twice(module, given[0]):
        calls.append(Call(given[0].key, given[0].inputs))  # It shows what the first left behind.
    for key in [key for key in entries if all(call.key != key for call in given)]:
        alike = [
            Call(key, c.inputs) for c in given if _edges(entries[c.key]) == _edges(entries[key])
        ]
        calls += alike
        others += [] if alike else [entries[key]]
    return calls + (made_up_calls(inlined(module), others, calls) if others else [])


def accepted_by(runner: Runner, calls: Sequence[Call]) -> list[Call]:
    """Without those made-up calls that fail, for a model that the reference cannot try whole."""
    try:
        runner.run(calls)
        return list(calls)
    except Error as problem:
        accepted: list[Call] = []
        for call in calls:
            try:
                runner.run([*accepted, call])
                accepted.append(call)
            except Error:
                if not call.is_made_up:
                    raise
        if {call.key for call in accepted} != {call.key for call in calls}:
            raise Error(f"on made-up inputs, {problem}; give some in a .npz file") from None
        return accepted


def _edges(entry: Entry) -> object:
    return list(entry.inputs.items()), list(entry.outputs.items())


def has_state(module: Module) -> bool:
    ops = (op for op in module.body.walk() if not is_compound(op))
    return any(op.definition.semantics.effects & Effect.WRITES for op in ops)


def _takes_twice(module: Module, call: Call) -> bool:
    """A cache may be full after the first."""
    if not has_state(module):
        return True
    probe = Probe(module)
    return not any(probe.attempt(call, is_strict=False) for _ in range(2))
