"""Running what a conversion has written, with the inputs and outputs of its source."""

from pathlib import Path

from tflower.analysis.calls import Entries, Runner, entries_of
from tflower.analysis.evaluation import on_reference
from tflower.analysis.pairing import as_first, paired
from tflower.analysis.runners import LITERT, PLAIN_LITERT, Runtimes
from tflower.errors import Error
from tflower.formats.tflite import read_tflite
from tflower.ir import Module


def runners_for(
    path: Path, form: str, module: Module, entries: Entries, runtimes: Runtimes
) -> list[Runner]:
    """They run what the file holds, not the `module` that it was written from."""
    try:
        if form in ("stablehlo", "portable"):
            runners = [runtimes.xla(path, form == "portable")]
        elif form == "tflite":
            module = read_tflite(path)
            runners = [runtimes.litert(path, name) for name in (LITERT, PLAIN_LITERT)]
        else:
            from tflower.formats.mlir import read_mlir

            module = read_mlir(path)
            runners = [on_reference(module) if form == "tf" else runtimes.of_module(module, LITERT)]
        pairs = paired(entries, entries_of(module), _refuse_other_names)
    except Error as problem:
        raise Error(f"--verify: the written file is faulty: {problem}") from None
    return [as_first(runner, pairs) for runner in runners]


def _refuse_other_names(note: str) -> None:
    raise Error(f"its names are not the model's; {note.removeprefix('note: ')}")
