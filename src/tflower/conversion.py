"""One conversion, from a model's path to the output's."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

from tflower import pipelines
from tflower.dialects.tfl.runtime import targeting
from tflower.errors import Error, quote, quote_all
from tflower.formats.files import naming_the_input, would_replace, write_atomically
from tflower.formats.selection import apply_request
from tflower.formats.tensorflow import Request, model_files, read_tensorflow
from tflower.formats.tflite import read_tflite, write_tflite
from tflower.ir import Module
from tflower.plugins import PluginSource, using_plugins
from tflower.rewrite import run_passes

_FORMATS = ("tflite", "stablehlo", "tfl", "tf")
_DEVICES = ("cpu", "accelerator")
_FORMATS_BY_SUFFIX = {".tflite": "tflite", ".mlir": "stablehlo", ".mlirbc": "stablehlo"}
_FROM_TENSORFLOW = {
    "tflite": pipelines.TO_TFLITE,
    "tfl": pipelines.TO_TFLITE,
    "stablehlo": pipelines.TO_STABLEHLO,
}
_FROM_TEXT = {
    "tflite": pipelines.TEXT_TO_TFLITE,
    "tfl": pipelines.TEXT_TO_TFLITE,
    "stablehlo": pipelines.TEXT_TO_STABLEHLO,
}


def convert(
    model: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    to: str | None = None,
    signature: str | None = None,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    input_shapes: Mapping[str, Sequence[int | None]] | None = None,
    min_runtime_version: str | None = None,
    tune_for: str | None = None,
    plugins: Sequence[PluginSource] = (),
) -> None:
    """Convert a model to a `.tflite` file, to StableHLO, or to MLIR text.

    Args:
        model: A SavedModel's folder, or a `.pb`, `.pbtxt`, `.tflite`, `.mlir` or `.mlirbc` file.
        output: The file to write. It is replaced only if the conversion succeeds.
        to: "tflite", "stablehlo", or for text in that dialect "tfl" or "tf". By default the
            output's suffix tells: `.mlir` is StableHLO, and `.mlirbc` its portable artifact.
        signature: The one signature to convert. By default all, or for StableHLO the default one.
        inputs: A GraphDef's input tensors, in order. By default, its placeholders.
        outputs: A GraphDef's output tensors, in order. By default, those that nothing uses.
        input_shapes: Shapes by input name. None or -1 leaves a size dynamic.
        min_runtime_version: The oldest TensorFlow Lite release that must run the result, such as
            "2.14". By default, current LiteRT.
        tune_for: For StableHLO: "cpu", the default for a TensorFlow model, or "accelerator",
            which keeps convolutions whole.
        plugins: Python files to run, or `tflower.experimental.Plugin` objects.

    Raises:
        Error: The model or the request is refused; the message says why.
    """
    source, target = Path(model), Path(output)
    to = _output_format(target, to)
    if min_runtime_version is not None and to == "stablehlo":
        raise Error("--min-runtime-version is about LiteRT, and means nothing for StableHLO")
    if tune_for is not None and (to != "stablehlo" or tune_for not in _DEVICES):
        raise Error(f"--tune-for is for StableHLO, and takes one of {quote_all(_DEVICES)}")
    request = make_request(signature, inputs, outputs, input_shapes)
    with using_plugins(plugins), targeting(min_runtime_version), naming_the_input(source):
        refuse_to_replace(source, target)
        write = _writer(to, target)
        module = load(source, request, to, tune_for)
        with write_atomically(target) as file:
            write(module, file)


def _writer(to: str, target: Path) -> Callable[[Module, BinaryIO], None]:
    """Each is imported only if it is used."""
    if to == "tflite":
        return write_tflite
    if to == "stablehlo" and target.suffix.lower() == ".mlirbc":
        from tflower.formats.portable import write_portable

        return write_portable
    from tflower.formats.mlir import write_mlir

    return write_mlir


def make_request(
    signature: str | None,
    inputs: Sequence[str] | None,
    outputs: Sequence[str] | None,
    input_shapes: Mapping[str, Sequence[int | None]] | None,
) -> Request:
    shapes = {name: _checked_shape(name, shape) for name, shape in (input_shapes or {}).items()}
    return Request(signature, _names(inputs), _names(outputs), shapes)


def own_suffix(source: Path) -> str:
    """That of a file in a format that we write too. It is empty for a TensorFlow model."""
    suffix = source.suffix.lower()
    return suffix if suffix in _FORMATS_BY_SUFFIX and source.is_file() else ""


def refuse_to_replace(source: Path, target: Path) -> None:
    if would_replace(target, [source] if own_suffix(source) else model_files(source)):
        raise Error(f"the output {target} would replace one of the model's own files")


def load(source: Path, request: Request, to: str | None, tune_for: str | None = None) -> Module:
    """The model, in the ops of the format `to`. With None, in those that it has."""
    request = request._replace(has_one_entry=to == "stablehlo")
    if suffix := own_suffix(source):
        module = read_own_format(source)
        apply_request(module, request)
        passes = _passes_for(module, suffix, request, to)
    else:
        module = read_tensorflow(source, request)
        passes = _FROM_TENSORFLOW.get(to or "", pipelines.FRONT_END)
    for_cpu = tune_for == "cpu" if tune_for else not suffix or "tf" in _dialects(module)
    steps = pipelines.with_plugin_passes(passes)
    run_passes(module, [step for step in steps if for_cpu or step != pipelines.TUNE_FOR_CPU])
    return module


def read_own_format(source: Path) -> Module:
    if own_suffix(source) == ".tflite":
        return read_tflite(source)
    if own_suffix(source) == ".mlirbc":
        from tflower.formats.portable import read_portable

        return read_portable(source)
    from tflower.formats.mlir import read_mlir

    return read_mlir(source)


def _dialects(module: Module) -> set[str]:
    return {op.definition.dialect.name for op in module.body.walk()}


def _passes_for(module: Module, suffix: str, request: Request, to: str | None) -> Sequence[str]:
    dialects = _dialects(module)
    if (suffix == ".tflite" or "tfl" in dialects) and to in ("tf", "stablehlo"):
        wanted = "TensorFlow's" if to == "tf" else "StableHLO's"
        raise Error(f"LiteRT's ops cannot be turned back into {wanted}; use --to tfl")
    if "stablehlo" in dialects and "tf" not in dialects and to not in (None, "stablehlo"):
        raise Error("StableHLO converts only to StableHLO; write a .mlir or .mlirbc file")
    if suffix == ".tflite":
        narrowing = pipelines.NARROW if request.input_shapes or request.signature else ()
        return (*narrowing, *(pipelines.REOPTIMIZE if to == "tflite" else ()))
    if to in ("tflite", "tfl") and dialects <= {"tfl", "func", "arith"}:
        return pipelines.ASSEMBLE
    if to is None and "tf" not in dialects:
        return pipelines.NARROW
    return _FROM_TEXT.get(to or "", pipelines.TEXT_TO_TF)


def _output_format(target: Path, to: str | None) -> str:
    if to not in (None, *_FORMATS):
        raise Error(f"there is no output format {quote(str(to))}; there are {quote_all(_FORMATS)}")
    if chosen := to or _FORMATS_BY_SUFFIX.get(target.suffix.lower()):
        return chosen
    advice = f"use one of {', '.join(_FORMATS_BY_SUFFIX)}, or --to"
    raise Error(f"{target}: the suffix does not tell the format; {advice}")


def _names(names: Sequence[str] | None) -> Sequence[str] | None:
    return [names] if isinstance(names, str) else names


def _checked_shape(name: str, shape: Sequence[int | None]) -> list[int | None]:
    try:
        sizes = [None if size is None else operator.index(size) for size in shape]
        if all(size is None or -1 <= size < 2**31 for size in sizes):
            return sizes
    except TypeError:
        pass
    raise Error(f"the shape of {quote(name)} must be a list of sizes, with -1 for a dynamic one")
