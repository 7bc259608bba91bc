"""Our kernels, and our files on LiteRT and XLA, against values that TensorFlow computed."""

from contextlib import nullcontext

import pytest

from tests.harness import LiteRT, assert_close, body_of, interpret, to_bytes
from tests.harness.xla import check_export
from tests.recorded import archive
from tflower import Error
from tflower.dialects import tf
from tflower.formats.request import Request
from tflower.formats.tensorflow import read_tensorflow
from tflower.ir import is_static
from tflower.pipelines import FRONT_END, TO_TFLITE
from tflower.rewrite import observing, run_passes

CASES = archive.load()
DIFFERENT_ON_LITERT = ".nan_position"  # docs/ops.md lists such differences.


def named(prefix, arrays):
    return {f"{prefix}{i}": array for i, array in enumerate(arrays)}


def imported(name, folder):
    path = folder / f"{name}.pb"
    path.write_bytes(CASES[name].graph)
    inputs, outputs = CASES[name].calls[0]
    request = Request(inputs=list(named("in", inputs)), outputs=list(named("out", outputs)))
    return read_tensorflow(path, request)


@pytest.mark.parametrize("name", CASES)
def test_results_are_tensorflows(name, tmp_path, rewrite_checker):
    module, calls = imported(name, tmp_path), CASES[name].calls
    for inputs, outputs in calls:
        for got, expected in zip(interpret(module, *inputs), outputs, strict=True):
            assert_close(got, expected, "on the reference interpreter")
    rewrite_checker.expect_inputs_like(calls[0][0])
    if DIFFERENT_ON_LITERT in name:
        return
    if refusal := CASES[name].refused.get("LiteRT"):
        with pytest.raises(Error, match=refusal):
            run_passes(module, TO_TFLITE)
        return
    run_passes(module, TO_TFLITE)
    converted = LiteRT(to_bytes(module))
    for inputs, outputs in calls:
        converted.check(named("in", inputs), named("out", outputs))


@pytest.mark.parametrize("name", CASES)
def test_xla_gives_tensorflows_results_wherever_litert_does(name, tmp_path, rewrite_checker):
    module, calls = imported(name, tmp_path), CASES[name].calls
    rewrite_checker.expect_inputs_like(calls[0][0])
    if refusal := CASES[name].refused.get("StableHLO"):
        expectation = pytest.raises(Error, match=refusal)
    elif has_shapes_from_data(module, calls[0][0]):
        expectation = pytest.raises(Error, match="the shape of its result depends on data")
    else:
        expectation = nullcontext()
    with expectation:
        check_export(module, calls)


def has_shapes_from_data(module, inputs):
    """Whether the shapes of the inputs leave that of an output open."""
    module = module.clone()
    for argument, array in zip(body_of(module).arguments, inputs, strict=True):
        argument.refine(array.shape)
    with observing(None):
        run_passes(
            module,
            [*FRONT_END, "tf-lower-lists=fixed-shapes", "tf-shape-inference", "constant-fold"],
        )
    return not all(is_static(value.shape) for value in body_of(module).yielded)


def test_every_op_with_a_kernel_has_a_case(tmp_path):
    recorded = {op.definition for name in CASES for op in imported(name, tmp_path).body.walk()}
    with_kernels = {op for op in tf.DIALECT.ops.values() if op.semantics.kernel}
    assert not with_kernels - recorded, "add cases to a family, and record it"


def test_results_have_the_names_by_which_functions_tell_them_apart():
    outputs = archive.load_outputs()
    declared = {name: op.result_names for name, op in tf.DIALECT.ops.items() if name in outputs}
    expected = {name: [output for output, _ in outputs[name]] for name in declared}
    assert "TopKV2" in declared and declared == expected
    # The importer takes a name's place for that of its first result.
    assert not [name for name in declared if any(is_list for _, is_list in outputs[name][:-1])]
