"""Generated graphs give the reference's values, and the checks would tell if they did not."""

import os
import random
import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, note, settings
from hypothesis import strategies as st

from tests.generated import run
from tests.generated.cases import Case, generate
from tests.generated.checking import check
from tests.generated.comparing import Reference
from tests.generated.graph import ops
from tests.generated.steps import activation, convolution, elementwise, matmul
from tests.harness import build
from tflower import Error
from tflower.dialects import tf, tfl
from tflower.experimental import Const, Plugin, Val
from tflower.passes.stablehlo import weights as stablehlo_weights
from tflower.passes.tf_to_tfl import long_activations
from tflower.passes.tfl import activation as tfl_activation
from tflower.plugins import using_plugins

CASES = st.randoms(use_true_random=False).map(generate)
DOCUMENTED = {
    "xla": "depends on data|from turn to turn|is not static|only sizes are taken",
    "litert": "is not static",
    "reoptimized": "is not static",
    "older-litert": "is not static|needs runtime",
}


def findings(case, runtime):
    return [finding for finding in check(case, [runtime])[0] if finding.detail]


def is_documented(finding):
    phrases = DOCUMENTED.get(finding.runtime)
    return finding.kind == "refusal" and phrases and re.search(phrases, finding.detail)


def problems(case, runtime):
    return [finding for finding in findings(case, runtime) if not is_documented(finding)]


@pytest.mark.parametrize(
    ("runtime", "count"), [("litert", 200), ("older-litert", 30), ("reoptimized", 30), ("xla", 50)]
)
def test_generated_graphs_give_the_reference_values(runtime, count, tmp_path):
    @settings(max_examples=count, suppress_health_check=list(HealthCheck))
    @given(CASES)
    def agrees(case):
        found = findings(case, runtime)
        is_compared.append(not found)
        if not all(map(is_documented, found)):
            note(f"python -m tests.generated.run {case.save(tmp_path)}")
            pytest.fail("\n".join(map(str, found)))

    is_compared = []
    agrees()
    assert np.mean(is_compared) > 0.6


def first_problem(runtime, *steps):
    """Among graphs of only these steps, which meet a planted fault sooner."""
    numbers = random.Random(0)
    for _ in range(300):
        if found := problems(generate(numbers, steps), runtime):
            return found[0].kind
    return None


def with_rule(pattern, function):
    plugin = Plugin()
    plugin.rule(pattern)(function)
    return using_plugins([plugin])


def test_finds_a_rule_that_loses_a_broadcast(monkeypatch):
    monkeypatch.setattr(tfl_activation, "keeps_shape", lambda *_: True)
    assert first_problem("litert", activation.clamp) == "internal error"


def test_finds_a_near_miss_that_is_taken_for_gelu(monkeypatch):
    monkeypatch.setattr(long_activations, "_TOLERANCE", 0.002)
    assert first_problem("litert", activation.gelu) == "wrong value"


def test_finds_weights_that_are_off_by_one_part_in_20000(monkeypatch):
    def divided_product(draw, x):
        return ops.RealDiv(matmul.dense(draw, x), 3.0)

    monkeypatch.setattr(stablehlo_weights, "reciprocal", lambda x: np.float32(1.00005) / x)
    assert first_problem("xla", divided_product) == "wrong value"


def test_finds_a_rule_that_takes_any_border_for_same():
    def fuse(op, image, weights, bias):
        fused = op.rebuild(image, weights, bias, padding="SAME")
        return fused if fused.shape == op.result.shape else None

    with with_rule(tfl.conv_2d(tfl.pad(Val.image, Const.amounts), Val.weights, Val.bias), fuse):
        assert first_problem("litert", convolution.convolution) == "wrong value"


def test_finds_a_rule_that_is_wrong_only_for_negative_integers():
    with with_rule(tf.FloorDiv, lambda x, y: tf.TruncateDiv(x, y)):
        assert first_problem("litert", elementwise.integer_binary) == "wrong value"


@pytest.mark.parametrize(("problem", "kind"), [(KeyError, "internal error"), (Error, "refusal")])
def test_tells_a_refusal_from_an_internal_error(monkeypatch, problem, kind):
    def fail(*_):
        raise problem("planted")

    monkeypatch.setattr(tfl_activation, "scalar", fail)
    assert first_problem("litert", activation.clamp) == kind


def test_only_the_elements_at_a_discontinuity_may_differ():
    x = np.float32([3, 4])
    reference = Reference(build(lambda x: tf.Floor(x / 3), x), [x])
    assert reference.difference(0, np.float32([1, 0]))
    assert not reference.is_ill_conditioned
    assert not reference.difference(0, np.float32([0, 1]))
    assert reference.is_ill_conditioned


def test_only_a_sum_that_cancels_may_be_off_by_much_of_itself():
    x = np.float32([[100, -100, 0.01], [0.005, 0.005, 0]])
    reference = Reference(build(lambda x: tf.Sum(x, [1]), x), [x])
    assert not reference.difference(0, np.float32([0.01001, 0.01]))
    assert reference.difference(0, np.float32([0.01, 0.0100002]))


class EndsItsReader:
    def __reduce__(self):
        return os._exit, (1,)


def test_a_long_run_goes_on_after_a_crash():
    case = next(run.distinct_cases(0, 1))
    results = run.checked([case._replace(calls=EndsItsReader()), case], ["litert"])
    assert [[finding.kind for finding in found] for _, found, _ in results] == [["crash"], []]


def test_a_failing_graph_is_counted_saved_and_run_again(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("XLA_FLAGS", "")
    good, other = run.distinct_cases(0, 2)
    bad = other._replace(outputs=["missing"])
    paths = [str(case.save(tmp_path)) for case in (good, bad)]
    run.main([*paths, "--on", "litert", "--save", str(tmp_path / "failures")])
    assert "1 refusal on reference" in capsys.readouterr().out
    assert [Case.load(path).name for path in tmp_path.glob("failures/*.pb")] == [bad.name]
