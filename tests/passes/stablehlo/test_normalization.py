import logging

import numpy as np
import pytest

from tests.harness import build, ops_of, random, tensor
from tests.harness.xla import XLA, exported
from tflower.cli import main
from tflower.dialects import stablehlo
from tflower.formats.mlir import print_module
from tflower.ir.types import F16
from tflower.rewrite import observing, run_passes

UNFUSE = ["stablehlo-unfuse-batch-norm"]


def training(epsilon=2**-10, axis=1):
    attrs = {"epsilon": epsilon, "feature_index": axis}
    return lambda x, v: stablehlo.batch_norm_training.build([x, v, v], attrs).results


def statistics_on_xla(x, *types):
    module = build(training(), *types)
    with observing(None):  # At these means, rounding the mean shows in the normalised values.
        run_passes(module, UNFUSE)
    return XLA(print_module(module))(x, np.ones(x.shape[1], x.dtype))


def test_the_variance_does_not_cancel():
    x = (1e4 + random(4096, 2) / 2).astype(np.float32)
    _, mean, variance = statistics_on_xla(x, tensor(4096, 2), tensor(2))
    np.testing.assert_allclose(mean, 1e4, rtol=1e-4)
    np.testing.assert_allclose(variance, x.astype(float).var(0), rtol=1e-3)


@pytest.mark.parametrize("rows", [70_000, None])
def test_half_precision_takes_more_values_than_it_can_count(rows):
    x = (3 + random(70_000, 2) / 2).astype(np.float16)
    y, mean, variance = statistics_on_xla(x, tensor(rows, 2, element=F16), tensor(2, element=F16))
    np.testing.assert_allclose([mean, variance], [[3, 3], [1, 1]], rtol=0.03)
    assert np.isfinite(y).all()


@pytest.mark.parametrize("shape, axis", [((None,), 0), ((None, None, 2), 1), ((2, 3, 4), 2)])
def test_unfused_training_runs_on_xla(shape, axis):
    assert "batch_norm" not in exported(training(axis=axis), tensor(*shape), tensor(shape[axis]))


def test_a_warning_is_logged_once(caplog):
    half = [tensor(4, 2, element=F16), tensor(2, element=F16)]
    module = build(lambda x, v: [*training(1e-8)(x, v), *training()(x, v)], *half)
    with caplog.at_level(logging.WARNING, "tflower"):
        run_passes(module, UNFUSE)
    (record,) = caplog.records
    assert "(batch_norm_training): its epsilon 1e-08 underflows in f16" in record.getMessage()
    assert ops_of(module).count("batch_norm_training") == 1


def test_a_warning_shows_a_files_name_as_text(tmp_path, capsys):
    path = tmp_path / "\x1b[31m.mlir"
    half = [tensor(4, 2, element=F16), tensor(2, element=F16)]
    path.write_text(print_module(build(training(0.1), *half)))
    assert main(["convert", str(path), "-o", str(tmp_path / "out.mlir")]) == 0
    assert "\\x1b[31m.mlir:3:12: warning" in capsys.readouterr().err


def test_opt_prints_a_warning_and_succeeds(tmp_path, capsys):
    path = tmp_path / "in.mlir"
    path.write_text(
        print_module(build(training(0.1), tensor(4, 2, element=F16), tensor(2, element=F16)))
    )
    assert main(["opt", str(path), "--stablehlo-unfuse-batch-norm"]) == 0
    assert f"{path}:3:12: warning: " in capsys.readouterr().err
    assert main(["opt", str(path), "--stablehlo-unfuse-batch-norm", "--verify-diagnostics"]) == 1
    assert "unexpected warning" in capsys.readouterr().err
