"""`--verify`, as a part of one conversion."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tflower.analysis.calls import entries_of
from tflower.analysis.data import Data
from tflower.analysis.planning import accepted_by, calls_for
from tflower.analysis.runners import Runtimes
from tflower.analysis.telling import unlogged
from tflower.analysis.verifier import Verifier
from tflower.errors import Error
from tflower.extras import require_jax
from tflower.formats.files import temporary_file
from tflower.formats.tensorflow import Request
from tflower.formats.tflite import write_tflite
from tflower.ir import Module
from tflower.loading import is_saved_model, own_suffix, read
from tflower.quantization.options import Options


@contextmanager
def verifying(
    source: Path,
    request: Request,
    data: Data | bool,
    form: str,
    convert: Callable[[], Module],
    quantization: Options | None,
    fuse_rnn: bool,
) -> Iterator[Callable[[Path, Module], None]]:
    """Gives the check for the written file and its module. `convert` does not quantize."""
    if not isinstance(data, bool | str | os.PathLike | Mapping):
        raise Error("verify takes True, the path of a .npz file, or a dict of arrays")
    if form in ("stablehlo", "portable"):
        require_jax("--verify of StableHLO")
    with unlogged():
        module = read(source, request)
    given = None if isinstance(data, bool) else data
    calls = calls_for(module, entries_of(module), given, has_order=not is_saved_model(source))
    original = source if own_suffix(source) == ".tflite" else None
    with Runtimes() as runtimes:
        if original:
            calls = accepted_by(runtimes.litert(original), calls)
        verifier = Verifier(module, original, calls, runtimes, keeps_state=fuse_rnn)
        if not quantization:
            yield partial(verifier.check, form, convert)
            return
        with unlogged():
            floats = convert()
        with temporary_file(partial(write_tflite, floats)) as path:
            verifier.check("tflite", convert, path, floats)
        yield partial(verifier.check_quantized, form, quantization.max_error)
