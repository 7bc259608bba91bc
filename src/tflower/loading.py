"""Reading a model of any format, and taking it to the ops of another."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tflower import pipelines
from tflower.errors import Error, quote
from tflower.formats.files import would_replace
from tflower.formats.keras import is_keras, keras_files, read_keras
from tflower.formats.request import Request
from tflower.formats.selection import apply_request
from tflower.formats.tensorflow import model_files, read_tensorflow
from tflower.formats.tensorflow.paths import find_graph_file, holds_saved_model
from tflower.formats.tflite import read_tflite
from tflower.ir import Module, TensorType
from tflower.plugins import described_layers, plugin_files
from tflower.rewrite import run_passes
from tflower.telling import with_progress

FORMATS_BY_SUFFIX = {".tflite": "tflite", ".mlir": "stablehlo", ".mlirbc": "stablehlo"}
LITERT_DIALECTS = {"tfl", "func", "arith"}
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


class _AsDeclared(Request):
    def input_type(self, name: str, declared: TensorType) -> TensorType:
        return super().input_type(name, declared) if name in self.input_shapes else declared


def make_request(
    signature: str | Sequence[str] | None,
    inputs: Sequence[str] | None,
    outputs: Sequence[str] | None,
    input_shapes: Mapping[str, Sequence[int | None]] | None,
    tags: Sequence[str] | None = None,
) -> Request:
    shapes = {name: _checked_shape(name, shape) for name, shape in (input_shapes or {}).items()}
    keys = signature if signature is None or isinstance(signature, str) else tuple(signature)
    wanted_tags = None if tags is None else frozenset(_names(tags) or ())
    return Request(keys, _names(inputs), _names(outputs), shapes, tags=wanted_tags)


def own_suffix(source: Path) -> str:
    """That of a file in a format that we write too. It is empty for TensorFlow and Keras."""
    suffix = source.suffix.lower()
    return suffix if suffix in FORMATS_BY_SUFFIX and source.is_file() else ""


def files_of(source: Path) -> Iterable[Path]:
    if own_suffix(source):
        return [source]
    return keras_files(source) if is_keras(source) else model_files(source)


def refuse_to_replace(source: Path, target: Path) -> None:
    if would_replace(target, files_of(source)):
        raise Error(f"the output {target} would replace one of the model's own files")
    if would_replace(target, plugin_files.get()):
        raise Error(f"the output {target} would replace a plugin")


def load(
    source: Path,
    request: Request,
    to: str | None,
    tune_for: str | None = None,
    usual_device: str = "cpu",
    already_read: Module | None = None,
    allow_custom_ops: bool = False,
    fuse_rnn: bool = False,
    for_integers: bool = False,
) -> Module:
    """The model, in the ops of the format `to`. With None, in those that it has.

    A model of TensorFlow's ops is tuned for `usual_device`, unless `tune_for` says otherwise.
    With `for_integers`, fake quantization is left for the quantizer, not spelled out.
    """
    request = request._replace(has_one_entry=to == "stablehlo", allow_custom_ops=allow_custom_ops)
    module = read(source, request, already_read)
    if suffix := own_suffix(source):
        dialects = dialects_of(module)
        passes = _passes_for(dialects, suffix, request, to)
    else:
        dialects, passes = {"tf"}, _FROM_TENSORFLOW.get(to or "", pipelines.FRONT_END)
    device = tune_for or (usual_device if "tf" in dialects else None)
    steps = pipelines.with_plugin_passes(passes)
    if allow_custom_ops:
        steps = pipelines.with_custom_ops(steps)
    if fuse_rnn:
        steps = pipelines.with_fused_rnn(steps)
    if for_integers:
        steps = pipelines.for_integers(steps)
    steps = [step for step in steps if step not in pipelines.LEFT_OUT_FOR[device]]
    run_passes(module, with_progress(steps, "converting", len(steps), "passes"))
    if to in ("tflite", "tfl") and "tf" in dialects and not for_integers:
        from tflower.passes.tf_to_tfl.trained_ranges import hint_at_integers

        hint_at_integers(module)
    return module


def read(source: Path, request: Request, already_read: Module | None = None) -> Module:
    """The part of the model that is asked for, before any pass."""
    if request.tags is not None and not is_saved_model(source):
        raise Error("only a SavedModel has tags")
    if own_suffix(source):
        module = already_read or _read_own_format(source)
        apply_request(module, request)
        return module
    if is_keras(source):
        return read_keras(source, request, described_layers())
    return read_tensorflow(source, request)


def read_as_declared(source: Path, request: Request) -> Module:
    """To learn its inputs, whose ranks need not be known yet."""
    return read(source, request if own_suffix(source) else _AsDeclared(*request))


def is_saved_model(source: Path) -> bool:
    return not (own_suffix(source) or is_keras(source)) and holds_saved_model(
        find_graph_file(source)
    )


def is_graph_def(source: Path) -> bool:
    return not (own_suffix(source) or is_keras(source) or is_saved_model(source))


def _read_own_format(source: Path) -> Module:
    if own_suffix(source) == ".tflite":
        return read_tflite(source)
    if own_suffix(source) == ".mlirbc":
        from tflower.formats.portable import read_portable

        return read_portable(source)
    from tflower.formats.mlir import read_mlir

    return read_mlir(source)


def dialects_of(module: Module) -> set[str]:
    return {op.definition.dialect.name for op in module.body.walk()}


def _passes_for(dialects: set[str], suffix: str, request: Request, to: str | None) -> Sequence[str]:
    if (suffix == ".tflite" or "tfl" in dialects) and to in ("tf", "stablehlo"):
        wanted = "TensorFlow's" if to == "tf" else "StableHLO's"
        raise Error(
            f"LiteRT's ops cannot be turned back into {wanted}; for their text, use --to tfl"
        )
    if dialects & {"stablehlo", "tf", "tfl"} == {"stablehlo"} and to in ("tflite", "tfl"):
        raise Error("StableHLO converts only to StableHLO; write a .mlir or .mlirbc file")
    if suffix == ".tflite":
        is_narrowed = request.input_shapes or request.signature or request.has_fixed_shapes
        is_rewritten = to == "tflite" or request.has_fixed_shapes  # A target's text is fitted too.
        narrowing = pipelines.NARROW if is_narrowed else ()
        return (*narrowing, *(pipelines.TFLITE_TO_TFLITE if is_rewritten else ()))
    if to in ("tflite", "tfl") and dialects <= LITERT_DIALECTS:
        return pipelines.ASSEMBLE
    if to is None and "tf" not in dialects:
        return pipelines.NARROW
    return _FROM_TEXT.get(to or "", pipelines.TEXT_TO_TF)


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
