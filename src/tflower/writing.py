"""Writing a converted model in the form that its path asks for, and saying what was written."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from tflower.dialects import func
from tflower.errors import Error, choices, quote, suggestion
from tflower.formats.files import temporary_file, write_atomically
from tflower.formats.tflite import write_tflite
from tflower.ir import Module, TensorType
from tflower.ir.types import QuantizedType
from tflower.loading import FORMATS_BY_SUFFIX
from tflower.naming import is_operator
from tflower.runtimes.entry import entry_for
from tflower.runtimes.inputs import describe

_FORMATS = ("tflite", "stablehlo", "tfl", "tf")
_C_SUFFIXES = (".cc", ".cpp", ".c")
_BY_SUFFIX = FORMATS_BY_SUFFIX | dict.fromkeys(_C_SUFFIXES, "tflite")
_MOST_SIGNATURES, _MOST_TENSORS = 4, 6


class Destination:
    """`format` tells the dialect, and `form` also how that is encoded."""

    def __init__(self, path: Path, to: str | None) -> None:
        self.path, suffix = path, path.suffix.lower()
        if to is not None and to not in _FORMATS:
            known = choices(str(to), _FORMATS, "formats")
            raise Error(f"there is no output format {quote(str(to))}{known}")
        if not (chosen := to or _BY_SUFFIX.get(suffix)):
            advice = f"use one of {', '.join(_BY_SUFFIX)}, or --to{suggestion(suffix, _BY_SUFFIX)}"
            raise Error(f"{path}: the suffix does not tell the format; {advice}")
        self.format = chosen
        self.form = "portable" if (chosen, suffix) == ("stablehlo", ".mlirbc") else chosen
        self.is_c_source = chosen == "tflite" and suffix in _C_SUFFIXES
        self.paths = [path]
        if self.is_c_source:
            from tflower.formats.c_source import check_headers, headers_of

            check_headers(path)
            self.paths += headers_of(path)

    @contextmanager
    def writing(self, module: Module) -> Iterator[Path]:
        """The path of the whole model in its `form`. It is kept if the block succeeds."""
        if self.is_c_source:
            from tflower.formats.c_source import write_c_source

            with temporary_file(partial(write_tflite, module)) as path:
                yield path
                write_c_source(path, module, self.path, list(_signatures(module, None)))
            return
        with write_atomically(self.path) as file:
            self._writer()(module, file)
            file.flush()
            yield Path(file.name)

    def _writer(self) -> Callable[[Module, BinaryIO], None]:
        """Each is imported only if it is used."""
        if self.form == "tflite":
            return write_tflite
        if self.form == "portable":
            from tflower.formats.portable import write_portable

            return write_portable
        from tflower.formats.mlir import write_mlir

        return write_mlir

    def summary(self, module: Module, size: int) -> str:
        count = sum(map(is_operator, module.body.walk()))
        files = ", ".join(map(str, self.paths))
        first = f"wrote {files}: {count:,} op{'s' * (count != 1)} in {size:,} bytes"
        return "\n  ".join([first, *_signatures(module, _MOST_TENSORS)])


def _signatures(module: Module, most_tensors: int | None) -> Iterator[str]:
    functions = func.entries(module)
    for function in functions[:_MOST_SIGNATURES]:
        entry = entry_for(function)
        if keys := function.attrs["signatures"][:_MOST_SIGNATURES]:
            yield f"signature {', '.join(map(quote, keys))}"
        for role, tensors in (("input", entry.inputs), ("output", entry.outputs)):
            for name, tensor in list(tensors.items())[:most_tensors]:
                yield f"  {role:6} {quote(name)}: {describe(tensor)}{_quantization(tensor)}"
            if most_tensors and (more := len(tensors) - most_tensors) > 0:
                yield f"  and {more:,} more"
    if (more := len(functions) - _MOST_SIGNATURES) > 0:
        yield f"and {more:,} more"


def _quantization(tensor: TensorType) -> str:
    if not isinstance(tensor.element, QuantizedType) or tensor.element.quantization.blocks:
        return ""
    parameters = tensor.element.quantization
    return f", scale {parameters.scales[0]:.9g}, zero point {parameters.zero_points[0]}"
