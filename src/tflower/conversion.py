"""One conversion, from a model's path to the output's."""

import operator
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from tflower.errors import Error, quote
from tflower.formats.files import would_replace, write_atomically
from tflower.formats.tensorflow import Request, model_files, read_tensorflow
from tflower.formats.tflite import write_tflite
from tflower.pipelines import TO_TFLITE
from tflower.rewrite import run_passes


def convert(
    model: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    to: str | None = None,
    signature: str | None = None,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    input_shapes: Mapping[str, Sequence[int | None]] | None = None,
) -> None:
    """Convert a SavedModel or a frozen GraphDef to a `.tflite` file.

    Args:
        model: A SavedModel's folder, or a `.pb` or `.pbtxt` file.
        output: The file to write. It is replaced only if the conversion succeeds.
        to: The output format, "tflite". By default the output's suffix tells.
        signature: The one signature of a SavedModel to convert. By default, all.
        inputs: A GraphDef's input tensors, in order. By default, its placeholders.
        outputs: A GraphDef's output tensors, in order. By default, those that nothing uses.
        input_shapes: Shapes by input name. None or -1 leaves a size dynamic.

    Raises:
        Error: The model or the request is refused; the message says why.
    """
    source, target = Path(model), Path(output)
    _check_format(target, to)
    shapes = {name: _checked_shape(name, shape) for name, shape in (input_shapes or {}).items()}
    request = Request(signature, _names(inputs), _names(outputs), shapes)
    try:
        _protect_model(source, target)
        module = read_tensorflow(source, request)
        run_passes(module, TO_TFLITE)
        with write_atomically(target) as file:
            write_tflite(module, file)
    except OSError as problem:
        unread = problem.filename or "it"
        raise Error(f"{source}: cannot read {unread}: {problem.strerror}") from None
    except Error as problem:
        raise Error(f"{source}: {problem}") from None


def _check_format(target: Path, to: str | None) -> None:
    if to is None and target.suffix.lower() != ".tflite":
        raise Error(f"{target}: the suffix does not tell the format; use .tflite, or --to tflite")
    if to not in (None, "tflite"):
        raise Error(f"there is no output format {quote(str(to))}; the only one is 'tflite'")


def _protect_model(source: Path, target: Path) -> None:
    if would_replace(target, model_files(source)):
        raise Error(f"the output {target} would replace one of the model's own files")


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
