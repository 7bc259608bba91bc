"""One conversion, from a model's path to the output's."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tflower import pipelines
from tflower.dialects.tfl.runtime import TARGETS, chosen_target, restricted_to, targeting
from tflower.errors import Error, quote_all
from tflower.formats.files import naming_the_input, would_replace
from tflower.formats.request import Request
from tflower.ir import Module
from tflower.loading import load, make_request, refuse_to_replace
from tflower.plugins import PluginSource, using_plugins
from tflower.quantization.options import Options, checked_options
from tflower.rewrite import run_passes
from tflower.rewrite.conversion import Unconverted
from tflower.telling import inform
from tflower.writing import Destination

if TYPE_CHECKING:
    from tflower.analysis.verifying import Check
    from tflower.inspection.reporting import Page
    from tflower.quantization.report import Report

    _Finish = Callable[[Module], tuple[Module, Report | None]]

_DEVICES = ("cpu", "accelerator")
_LITERT = "ai_edge_litert.interpreter"
_ADVICE = " (with kernels of your own, see --allow-custom-ops)"


def convert(
    model: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    to: str | None = None,
    signature: str | Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    input_shapes: Mapping[str, Sequence[int | None]] | None = None,
    min_runtime_version: str | None = None,
    target: str | None = None,
    tune_for: str | None = None,
    allow_custom_ops: bool = False,
    fuse_rnn: bool = False,
    plugins: Sequence[PluginSource] = (),
    quantize: str | None = None,
    calibration: Any = None,
    io_type: str | tuple[str, str] | None = None,
    keep_float: Sequence[str] = (),
    max_error: float | None = None,
    integer_only: bool = False,
    verify: bool | str | os.PathLike[str] | Mapping[str, Any] = False,
    report: str | os.PathLike[str] | None = None,
) -> Report | None:
    """Convert a model to a `.tflite` file, to StableHLO, or to MLIR text.

    Args:
        model: A SavedModel's folder, or a `.keras`, `.h5`, `.pb`, `.pbtxt`, `.tflite`, `.mlir` or
            `.mlirbc` file.
        output: The file to write. It is replaced only if the conversion succeeds. A `.cc`, `.cpp`
            or `.c` file is C source for a microcontroller, with two headers beside it.
        to: "tflite", "stablehlo", or for text in that dialect "tfl" or "tf". By default the
            output's suffix tells: `.mlir` is StableHLO, and `.mlirbc` its portable artifact.
        signature: The key of the signature to convert, or a list of keys. By default all, or for
            StableHLO the default one.
        tags: Those of the graph to take from a SavedModel. By default, just "serve".
        inputs: A GraphDef's input tensors, in order. By default, its placeholders. For a
            SavedModel, all the signature's inputs, in the order that they are to have.
        outputs: A GraphDef's output tensors, in order. By default, those that nothing uses. For a
            SavedModel, the signature's outputs to keep, in order.
        input_shapes: Shapes by input name. None or -1 leaves a size dynamic.
        min_runtime_version: The oldest TensorFlow Lite release that must run the result, such as
            "2.14". By default, current LiteRT.
        target: "micro" or "gpu": write only what LiteRT for Microcontrollers, or the GPU delegate,
            runs. A dynamic batch becomes 1.
        tune_for: "cpu", the default for a TensorFlow model, or "accelerator", which keeps
            convolutions whole. Without it, a `.tflite` file is not tuned, and StableHLO is not
            optimised again.
        allow_custom_ops: For LiteRT: write an op that cannot be converted as a custom op.
        fuse_rnn: For LiteRT: use its fused sequence ops for recurrent layers.
        plugins: Python files to run, or `tflower.experimental.Plugin` objects.
        quantize: For LiteRT: "dynamic", "float16", "int8", "int16x8", "weight-only-int8" or
            "weight-only-int4".
        calibration: Samples of the inputs: a `.npz` or `.npy` file, arrays, or an iterable.
        io_type: Of the float inputs and outputs: "float32", "int8", "uint8" or "int16".
            A pair gives the inputs' type, and then the outputs'.
        keep_float: Patterns of the names or kinds of ops that are not to be quantized.
        max_error: The greatest relative error of an output. Layers are spared until it is met.
        integer_only: Refuse the model if an op would stay in float.
        verify: Run the file on its runtime, and write it only if it gives the model's values. True
            makes inputs up; a `.npz` file or a dict gives them, and any expected outputs.
        report: An HTML page to write too, with charts and a table of the output's ops.

    Returns:
        With `quantize`, a report of what it did. Otherwise None.

    Raises:
        Error: The model or the request is refused; the message says why.
    """
    to, target, tune_for = (x if x is None else str(x).lower() for x in (to, target, tune_for))
    source, destination = Path(model), Destination(Path(output), to)
    target = _checked_target(target, destination)
    for_litert = {
        "--min-runtime-version": min_runtime_version is not None,
        "--allow-custom-ops": allow_custom_ops,
        "--fuse-rnn": fuse_rnn,
        "--quantize": quantize is not None,
    }
    for flag, is_given in for_litert.items():
        if is_given and destination.format == "stablehlo":
            raise Error(f"{flag} is about LiteRT, and means nothing for StableHLO")
    options = checked_options(quantize, calibration, io_type, keep_float, max_error, integer_only)
    if options and destination.format == "tf":
        raise Error("--quantize gives LiteRT's ops; for their text, use --to tfl")
    if options and target == "micro" and not options.bits:
        raise Error(f"micro has no kernels for --quantize {options.mode}; use int8 or int16x8")
    device = _checked_device(tune_for, destination, target, options)
    given = {"calibration": calibration, "verification": verify}
    data = {role: Path(x) for role, x in given.items() if isinstance(x, str | os.PathLike)}
    for role, path in data.items():
        if would_replace(destination.path, [path]):
            raise Error(f"the output {output} would replace the {role} data")
    request = make_request(signature, inputs, outputs, input_shapes, tags)._replace(
        has_one_entry=destination.format == "stablehlo",
        allow_custom_ops=allow_custom_ops,
        has_fixed_shapes=target is not None,
    )
    conversion = _Conversion(source, request, destination, device, fuse_rnn, options, verify)
    reported: AbstractContextManager[Page | None] = nullcontext()
    if report is not None:
        from tflower.inspection.reporting import reporting

        reported = reporting(report, source, destination.paths, data.values())
    with (
        using_plugins(plugins),
        targeting(min_runtime_version),
        restricted_to(target),
        reported as page,
        naming_the_input(source),
        _quantizer(options) as finish,
    ):
        refuse_to_replace(source, destination.path)
        quantized, summary = conversion.write(finish, page)
    inform(f"{quantized}\n{summary}" if quantized else summary)
    if gc.isenabled():  # The IR has cycles, which would hold the model's files for many more calls.
        gc.collect(1)
    return quantized


def _checked_target(target: str | None, destination: Destination) -> str | None:
    if target is None:
        return "micro" if destination.is_c_source else None
    if destination.format not in ("tflite", "tfl") or target not in TARGETS:
        raise Error(f"--target is for LiteRT, and takes one of {quote_all(TARGETS)}")
    if destination.is_c_source and target != "micro":
        raise Error(f"{destination.path}: C source has an op resolver, so it is for --target micro")
    return target


def _checked_device(
    tune_for: str | None, destination: Destination, target: str | None, options: Options | None
) -> str | None:
    if tune_for is not None and (destination.format == "tf" or tune_for not in _DEVICES):
        raise Error(
            f"--tune-for is for LiteRT and StableHLO, and takes one of {quote_all(_DEVICES)}"
        )
    if target and tune_for == "cpu":
        raise Error(f"--tune-for cpu gives forms for XNNPACK, which --target {target} does not use")
    # In integers, the forms for XNNPACK's float kernels would round more often.
    return "accelerator" if target or (options and options.mode != "float16") else tune_for


class _Conversion(NamedTuple):
    source: Path
    request: Request
    destination: Destination
    device: str | None
    fuse_rnn: bool
    options: Options | None
    verify: bool | str | os.PathLike[str] | Mapping[str, Any]

    def write(self, finish: _Finish, page: Page | None) -> tuple[Report | None, str]:
        """The report of any quantization, and the summary."""
        destination = self.destination
        for_integers = bool(self.options and self.options.bits)
        # A target's forms would hide tables from the quantizer, which fits its result anyway.
        with restricted_to(None) if self.options and not for_integers else nullcontext():
            module = self._lowered(for_integers)
        with self._checking(module) as check, ExitStack() as stack:
            module, report = finish(module)
            run_passes(module, pipelines.CHECK_TARGET if chosen_target.get() else ())
            with _without_collecting():
                path = stack.enter_context(destination.writing(module))
            if check:
                check(path, module, report)
            size = path.stat().st_size
            if page:
                page.describe_output(destination.path, destination.form, size, module, report)
            return report, destination.summary(module, size)

    def _lowered(self, for_integers: bool = False) -> Module:
        to = "tflite" if self.options else self.destination.format
        allows_custom_ops = self.request.allow_custom_ops
        try:
            with _without_collecting():
                return load(
                    self.source,
                    self.request,
                    to,
                    self.device,
                    allow_custom_ops=allows_custom_ops,
                    fuse_rnn=self.fuse_rnn,
                    for_integers=for_integers,
                )
        except Unconverted as error:
            advice = "" if allows_custom_ops or to == "stablehlo" else _ADVICE
            raise Unconverted(error.target + advice, error.lines) from None

    def _checking(self, module: Module) -> AbstractContextManager[Check | None]:
        if self.verify is False or self.verify is None:
            return nullcontext()
        from tflower.analysis.verifying import verifying

        return verifying(
            self.source,
            self.request,
            self.verify,
            self.destination.form,
            module,
            self._lowered,
            self.options,
            self.fuse_rnn,
        )


@contextmanager
def _without_collecting() -> Iterator[None]:
    """The IR is many small linked objects, which the garbage collector would scan over and over."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def _quantizer(
    options: Options | None,
) -> Iterator[_Finish]:
    if options is None:
        yield lambda module: (module, None)
        return
    from tflower.isolation import Worker

    with nullcontext() if options.calibration is None else Worker(_LITERT) as worker:
        from tflower.quantization.bench import Bench
        from tflower.quantization.driver import quantize

        bench = Bench(worker) if worker else None
        yield lambda module: quantize(module, options, bench)
