"""One conversion, from a model's path to the output's."""

from __future__ import annotations

import operator
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from tflower import pipelines
from tflower.dialects import arith, func, tfl
from tflower.dialects.tfl.runtime import targeting
from tflower.errors import Error, quote, quote_all
from tflower.formats.files import naming_the_input, would_replace, write_atomically
from tflower.formats.selection import apply_request
from tflower.formats.tensorflow import Request, model_files, read_tensorflow
from tflower.formats.tflite import read_tflite, write_tflite
from tflower.ir import Module
from tflower.plugins import PluginSource, using_plugins
from tflower.rewrite import run_passes

_FORMATS = ("tflite", "tfl", "tf")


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
    plugins: Sequence[PluginSource] = (),
) -> None:
    """Convert a model to a `.tflite` file, or to MLIR text.

    Args:
        model: A SavedModel's folder, or a `.pb`, `.pbtxt`, `.tflite` or `.mlir` file.
        output: The file to write. It is replaced only if the conversion succeeds.
        to: "tflite", or for text in that dialect "tfl" or "tf". By default the output's suffix
            tells.
        signature: The one signature to convert. By default, all.
        inputs: A GraphDef's input tensors, in order. By default, its placeholders.
        outputs: A GraphDef's output tensors, in order. By default, those that nothing uses.
        input_shapes: Shapes by input name. None or -1 leaves a size dynamic.
        min_runtime_version: The oldest TensorFlow Lite release that must run the result, such as
            "2.14". By default, current LiteRT.
        plugins: Python files to run, or `tflower.experimental.Plugin` objects.

    Raises:
        Error: The model or the request is refused; the message says why.
    """
    source, target = Path(model), Path(output)
    to = _output_format(target, to)
    request = make_request(signature, inputs, outputs, input_shapes)
    with using_plugins(plugins), targeting(min_runtime_version), naming_the_input(source):
        refuse_to_replace(source, target)
        module = load(source, request, to)
        with write_atomically(target) as file:
            if to == "tflite":
                write_tflite(module, file)
            else:
                from tflower.formats.mlir import write_mlir  # Most conversions need no text.

                write_mlir(module, file)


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
    return suffix if suffix in (".mlir", ".tflite") and source.is_file() else ""


def refuse_to_replace(source: Path, target: Path) -> None:
    if would_replace(target, [source] if own_suffix(source) else model_files(source)):
        raise Error(f"the output {target} would replace one of the model's own files")


def load(source: Path, request: Request, to: str) -> Module:
    """The model, in the ops of the format `to`."""
    module, passes = _read(source, request, to)
    run_passes(module, pipelines.with_plugin_passes(passes))
    return module


def _read(source: Path, request: Request, to: str) -> tuple[Module, Sequence[str]]:
    """The module, and the passes that take it to the output format."""
    suffix = own_suffix(source)
    if not suffix:
        passes = pipelines.FRONT_END if to == "tf" else pipelines.TO_TFLITE
        return read_tensorflow(source, request), passes
    if suffix == ".mlir":
        from tflower.formats.mlir import read_mlir

        module = read_mlir(source)
    else:
        module = read_tflite(source)
    apply_request(module, request)
    dialects = {op.definition.dialect for op in module.body.walk()}
    if to == "tf" and (suffix == ".tflite" or tfl.DIALECT in dialects):
        raise Error("LiteRT's ops cannot be turned back into TensorFlow's; use --to tfl")
    if suffix == ".tflite":
        narrowing = pipelines.NARROW if request.input_shapes or request.signature else ()
        return module, (*narrowing, *(pipelines.REOPTIMIZE if to == "tflite" else ()))
    if to == "tf":
        return module, pipelines.TEXT_TO_TF
    is_lowered = dialects <= {tfl.DIALECT, func.DIALECT, arith.DIALECT}
    return module, pipelines.ASSEMBLE if is_lowered else pipelines.TEXT_TO_TFLITE


def _output_format(target: Path, to: str | None) -> str:
    if to is None and target.suffix.lower() == ".mlir":
        raise Error(f"{target}: say which dialect the text is to be in, with --to tf or --to tfl")
    if to is None and target.suffix.lower() != ".tflite":
        raise Error(f"{target}: the suffix does not tell the format; use .tflite, or --to tflite")
    if to not in (None, *_FORMATS):
        raise Error(f"there is no output format {quote(str(to))}; there are {quote_all(_FORMATS)}")
    return to or "tflite"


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
