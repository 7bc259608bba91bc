"""Putting what was measured into words."""

from collections.abc import Iterable, Sequence

from tflower.analysis.calls import Call, Entries
from tflower.analysis.judging import Finding, Verdict
from tflower.analysis.standards import Measure, Output
from tflower.errors import quote
from tflower.runtimes.entry import Entry


def by_output(measures: Iterable[Measure]) -> dict[Output, list[Finding]]:
    findings: dict[Output, list[Finding]] = {}
    for measure in measures:
        findings.setdefault(measure.output, []).append(measure.finding)
    return findings


def summary(findings: Sequence[Finding]) -> str:
    """Of one output: the worst call, and the others too if that needs a remark and they do not."""
    worst = max(findings)
    plain = [finding.error for finding in findings if not finding.remark]
    if worst.is_fault or not (plain and worst.remark):
        return str(worst)
    return f"{worst}; in other calls, error {max(plain):.2g}"


def is_compared(
    output: Output, findings: Sequence[Finding], calls: Sequence[Call], entry: Entry
) -> bool:
    """That an output is empty tells something only if the model or the data say that it is."""
    if any(finding.has_error or finding.is_fault for finding in findings):
        return True
    is_always_empty = 0 in (list(entry.outputs.values())[output[1]].shape or ())
    has_data = any(call.key == output[0] and not call.is_made_up for call in calls)
    return max(findings).verdict is Verdict.VACUOUS and (is_always_empty or has_data)


def label(output: Output, entries: Entries) -> str:
    key, place = output
    name = quote(list(entries[key].outputs)[place])
    return f"output {name}" + (f" of {quote(key or '')}" if len(entries) > 1 else "")


def described(calls: Sequence[Call], entries: Entries) -> str:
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
