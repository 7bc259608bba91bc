"""Importing a case, and holding the runtimes to what the reference interpreter gives for it."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.generated.comparing import Reference
from tests.generated.runtimes import RUNTIMES
from tflower import Error
from tflower.formats.request import Request
from tflower.formats.tensorflow import read_tensorflow
from tflower.rewrite import Observer, observing

FAULTS = ("wrong value", "internal error", "failure to run", "crash")


class Finding(NamedTuple):
    kind: str
    """One of the faults, "refusal" or "ill-conditioned"."""
    runtime: str
    detail: str = ""

    def __str__(self):
        return f"{self.kind} on {self.runtime}: {self.detail}"


class _RuleLog(Observer):
    def __init__(self):
        self.fired = set()

    def on_rewrite(self, rule, op, replacements):
        self.fired.add(rule)


def check(case, runtimes):
    """The findings, and the names of the rules that fired."""
    with tempfile.TemporaryDirectory() as folder, observing(log := _RuleLog()):
        request = Request(inputs=list(case.calls[0]), outputs=case.outputs)
        try:
            module = read_tensorflow(case.save(Path(folder)), request)
            references = [Reference(module, list(call.values())) for call in case.calls]
        except Exception as problem:
            return [_stopped("reference", problem)], log.fired
        findings = [x for name in runtimes for x in _check_on(name, case, module, references)]
    if any(reference.is_ill_conditioned for reference in references):
        findings.append(Finding("ill-conditioned", "reference"))
    return findings, log.fired


def _stopped(runtime, problem):
    # The driver's own check on a rule ends in an Error too, since the rule may be a plugin's.
    if isinstance(problem, Error) and "rule tflower." not in str(problem):
        return Finding("refusal", runtime, " ".join(str(problem).split()))
    return Finding("internal error", runtime, repr(problem))


def _check_on(runtime, case, module, references):
    try:
        runs = RUNTIMES[runtime](case, module.clone())
    except Exception as problem:
        yield _stopped(runtime, problem)
        return
    for name, run in runs.items():
        try:
            results = list(run())
        except Exception as problem:
            yield Finding("failure to run", name, " ".join(str(problem).split())[:400])
            continue
        differences = [
            f"{output} of call {call} {difference}"
            for call, (reference, arrays) in enumerate(zip(references, results, strict=True))
            for place, (output, got) in enumerate(zip(case.outputs, arrays, strict=True))
            if (difference := reference.difference(place, got))
        ]
        if differences:
            yield Finding("wrong value", name, differences[0])
