"""`--verify`, as a part of one conversion."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tflower.analysis.calls import entries_of
from tflower.analysis.data import Data
from tflower.analysis.planning import calls_for, has_state
from tflower.analysis.runners import Runtimes
from tflower.analysis.verifier import Verifier
from tflower.dialects import func, tfl
from tflower.errors import Error, quote
from tflower.extras import require_jax
from tflower.formats.files import temporary_file
from tflower.formats.request import Request
from tflower.formats.tflite import write_tflite
from tflower.ir import Module
from tflower.ir.declarations import mutable_values
from tflower.loading import is_saved_model, own_suffix, read
from tflower.quantization.options import Options
from tflower.quantization.report import ALARMING_ERROR, Report, percent
from tflower.quantization.reporting import names_of_outputs
from tflower.telling import unlogged, warn

_KNOWN_TO_LITERT = "TFLite_Detection_PostProcess"

Check = Callable[[Path, Module, Report | None], None]


@contextmanager
def verifying(
    source: Path,
    request: Request,
    data: Data | bool,
    form: str,
    converted: Module,
    convert: Callable[[], Module],
    quantization: Options | None,
    fuse_rnn: bool,
) -> Iterator[Check]:
    """Gives the check for the written file. `convert` gives `converted` anew, for floats."""
    if not isinstance(data, bool | str | os.PathLike | Mapping):
        raise Error("verify takes True, the path of a .npz file, or a dict of arrays")
    if form in ("stablehlo", "portable"):
        require_jax("--verify of StableHLO")
    with unlogged():
        module = read(source, request)
    given = None if isinstance(data, bool) else data
    calls = calls_for(module, entries_of(module), given, has_order=not is_saved_model(source))
    original = source if own_suffix(source) == ".tflite" else None
    if not original:
        _refuse_custom_ops(converted)
    keeps_state = fuse_rnn and bool(mutable_values(converted.body.walk()))
    if keeps_state and has_state(module):
        warn(
            "warning: with --fuse-rnn each call starts afresh, so the model's state is not checked"
        )
    with Runtimes() as runtimes:
        verifier = Verifier(module, original, calls, runtimes, keeps_state)
        if not quantization:
            yield lambda path, written, _: verifier.check(form, convert, path, written)
            return
        with unlogged():
            floats = convert()
        with temporary_file(partial(write_tflite, floats)) as path:
            verifier.check("tflite", convert, path, floats)
        limit = quantization.max_error or ALARMING_ERROR

        def check(path: Path, written: Module, report: Report | None) -> None:
            assert report
            _check_report(report, floats, limit)
            verifier.check_quantized(form, limit, path, written)

        yield check


def _refuse_custom_ops(module: Module) -> None:
    for op in module.body.walk():
        if op.definition is tfl.custom and op.attrs["custom_code"] != _KNOWN_TO_LITERT:
            raise op.location.error("--verify cannot run a custom op, for want of its kernel")


def _check_report(report: Report, floats: Module, limit: float) -> None:
    """It has the errors on the calibration data."""
    for names, entry in zip(names_of_outputs(floats), func.entries(floats), strict=True):
        for name, value in zip(names, entry.regions[0].yielded, strict=True):
            if (error := report.errors.get(name, 0)) > limit and value.element.is_float:
                problem = f"error {percent(error)} on the calibration data, above {percent(limit)}"
                raise Error(f"--verify: quantized output {quote(name)}: {problem}; see --max-error")
