"""Our kernels, and our files on LiteRT, against values that TensorFlow computed."""

import pytest

from tests.harness import LiteRT, assert_close, interpret, to_bytes
from tests.recorded import archive
from tflower import Error
from tflower.dialects import tf
from tflower.formats.tensorflow import Request, read_tensorflow
from tflower.pipelines import TO_TFLITE
from tflower.rewrite import run_passes

CASES = archive.load()
REFUSED = ("FakeQuant", "Conv2DBackpropFilter", "FusedBatchNormGradV3")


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
    if name.startswith(REFUSED):
        with pytest.raises(Error, match=rf"LiteRT:\n  {name.partition('-')[0]} \(1 node"):
            run_passes(module, TO_TFLITE)
        return
    run_passes(module, TO_TFLITE)
    converted = LiteRT(to_bytes(module))
    for inputs, outputs in calls:
        converted.check(named("in", inputs), named("out", outputs))


def test_every_op_with_a_kernel_has_a_case(tmp_path):
    recorded = {op.definition for name in CASES for op in imported(name, tmp_path).body.walk()}
    with_kernels = {op for op in tf.DIALECT.ops.values() if op.semantics.kernel}
    assert not with_kernels - recorded, "add cases to record.py, and run it"
