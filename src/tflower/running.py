"""One run of a model, from its path and a file of inputs to its outputs."""

from collections.abc import Sequence
from pathlib import Path

from tflower.dialects import tfl
from tflower.errors import Error, quote
from tflower.formats.arrays import ArrayFile, write_npz
from tflower.formats.files import naming_the_input, would_replace, write_atomically
from tflower.formats.request import Request
from tflower.ir import Array, Module
from tflower.loading import (
    dialects_of,
    is_graph_def,
    load,
    own_suffix,
    read_as_declared,
    refuse_to_replace,
)
from tflower.runtimes import inputs, litert
from tflower.runtimes.entry import Entry, entry_of, require_arrays
from tflower.runtimes.registry import RUNTIMES
from tflower.telling import warn

_DEFAULT_RUNTIMES = {".tflite": "litert", ".mlirbc": "xla"}
_UNREACHABLE = {
    "tfl": ("xla", "it holds LiteRT's ops, which XLA cannot run; use --on litert or reference"),
    "stablehlo": ("litert", "it is StableHLO, which LiteRT cannot run; use --on xla or reference"),
}
_VALUES_SHOWN = 8
_LONGEST_VALUE = 60


def run_model(
    source: Path,
    request: Request,
    data: Path | None,
    runtime: str | None,
    target: Path | None,
) -> dict[str, Array]:
    """The outputs by name, which are written to `target` too."""
    with naming_the_input(source):
        if target:
            _check_target(source, data, target)
        runtime = runtime or _DEFAULT_RUNTIMES.get(own_suffix(source), "reference")
        module = read_as_declared(source, request._replace(has_one_entry=True))
        entry = _choose_entry(source, module, runtime)
    arrays = _read_inputs(data, entry)
    with naming_the_input(source):
        results = _run(source, module, request, entry, runtime, arrays)
    outputs = dict(zip(entry.outputs, results, strict=True))
    if target:
        with write_atomically(target) as file:
            write_npz(outputs, file)
    return outputs


def summary(name: str, array: Array) -> str:
    """One line, of bounded length."""
    values = [str(value)[:_LONGEST_VALUE] for value in array.flat[:_VALUES_SHOWN]]
    more = ["..."] if array.size > _VALUES_SHOWN else []
    kind = "string" if array.dtype.kind in "SO" else array.dtype.name
    return " ".join([f"{quote(name)[1:-1]}:", kind, str(list(array.shape)), *values, *more])


def _check_target(source: Path, data: Path | None, target: Path) -> None:
    refuse_to_replace(source, target)
    if data and would_replace(target, [data]):
        raise Error(f"the output {target} would replace the input data")
    if target.suffix.lower() != ".npz":
        raise Error(f"the output {target} must be a .npz file")


def _choose_entry(source: Path, module: Module, runtime: str) -> Entry:
    dialects = {tfl.DIALECT.name} if own_suffix(source) == ".tflite" else dialects_of(module)
    if dialects >= _UNREACHABLE.keys() and runtime != "reference":
        raise Error("it mixes LiteRT's ops with StableHLO's; use --on reference")
    for dialect, (unable, why) in _UNREACHABLE.items():
        if dialect in dialects and runtime == unable:
            raise Error(why)
    entry = entry_of(module)
    require_arrays(entry)
    return entry


def _read_inputs(data: Path | None, entry: Entry) -> list[Array]:
    if data is None:
        if entry.inputs:
            raise Error(f"give the model's inputs with --input: {inputs.listed(entry.inputs)}")
        return []
    with naming_the_input(data):
        file = ArrayFile(data)
        keys = inputs.keys_by_input(file.keys, file.is_npy, entry.inputs, warn)
        return [
            inputs.fitted(name, tensor, file.read(keys[name]), tensor.element.dtype)
            for name, tensor in entry.inputs.items()
        ]


def _run(
    source: Path,
    module: Module,
    request: Request,
    entry: Entry,
    runtime: str,
    arrays: Sequence[Array],
) -> list[Array]:
    is_tflite = own_suffix(source) == ".tflite"
    if is_tflite and runtime == "litert":
        return litert.run_file(source, entry, [arrays])[0]
    if not is_graph_def(source):
        request = request._replace(signature=entry.key)
    if not is_tflite:
        pairs = zip(entry.inputs.items(), arrays, strict=True)
        shapes = {name: a.shape for (name, tensor), a in pairs if tensor.shape != a.shape}
        request = request._replace(input_shapes=shapes)
    chosen = RUNTIMES[runtime]
    return chosen.run(load(source, request, chosen.FORMAT, already_read=module), [arrays])[0]
