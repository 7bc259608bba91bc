"""A `.tflite` file as source code for LiteRT for Microcontrollers."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from tflower.dialects.tfl.custom import MICRO_CUSTOM_OPS
from tflower.errors import Error
from tflower.formats.files import write_atomically
from tflower.formats.tflite.subgraphs import flatten
from tflower.formats.tflite.tables import ALIGNMENT
from tflower.ir import Module

_MARK = "// Written by tflower, which will write it again. Do not edit."
_BYTES_IN_A_LINE = 16
_ODD_METHODS = {
    "BATCH_MATMUL": "BatchMatMul",
    "CUMSUM": "CumSum",
    "PADV2": "PadV2",
    "UNIDIRECTIONAL_SEQUENCE_LSTM": "UnidirectionalSequenceLSTM",
}
"""The resolver's methods that are not named as their builtins are."""


def headers_of(source: Path) -> tuple[Path, Path]:
    """That of the array, and that of the op resolver."""
    return source.with_suffix(".h"), source.with_name(f"{source.stem}_op_resolver.h")


def check_headers(source: Path) -> None:
    """The user names only the source, so a header of their own must not be lost."""
    if not source.stem.isprintable() or re.search(r'["\\]|\?\?', source.stem):
        raise Error(f"cannot write {source}: C cannot include a header of such a name")
    paths = (source, *headers_of(source))
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise Error(f"cannot write {source}: links make one file of it and its headers")
    for header in headers_of(source):
        try:
            if header.is_file() and not _is_ours(header):
                raise Error(f"{source} needs the header {header}, which tflower did not write")
        except OSError as problem:
            raise Error(f"cannot write {header}: {problem.strerror}") from None


def _is_ours(header: Path) -> bool:
    with header.open("rb") as file:
        return _MARK.encode() in file.readline(2 * len(_MARK))


def write_c_source(tflite: Path, module: Module, source: Path, remarks: Sequence[str]) -> None:
    """`tflite` holds `module`. No file takes its place until all are complete."""
    header, resolver = headers_of(source)
    name = _identifier(source.stem).strip("_")
    name = name if name[:1].isalpha() else f"model_{name}".rstrip("_")
    contents = {
        source: _array(name, header, tflite),
        header: _guarded(f"{name}_h", _declarations(name, tflite.stat().st_size, remarks)),
        resolver: _guarded(f"{name}_op_resolver_h", _resolver(name, module)),
    }
    with ExitStack() as stack:
        for path, lines in contents.items():
            file = stack.enter_context(write_atomically(path))
            file.writelines(f"{line}\n".encode() for line in lines)
            file.flush()


def _array(name: str, header: Path, tflite: Path) -> Iterator[str]:
    yield from (_MARK, f'#include "{header.name}"', "")
    yield from ("#ifndef __cplusplus", "#include <stdalign.h>", "#endif", "")
    yield f"alignas({ALIGNMENT}) const unsigned char {name}_data[] = {{"
    with tflite.open("rb") as file:
        for line in iter(partial(file.read, _BYTES_IN_A_LINE), b""):
            yield f"  0x{line.hex(',').replace(',', ', 0x')},"
    yield "};"


def _declarations(name: str, size: int, remarks: Sequence[str]) -> Iterator[str]:
    for remark in remarks:  # A line that ended in a backslash would swallow the next.
        yield f"// {remark.encode('ascii', 'backslashreplace').decode()}."
    yield from ("", f"static const unsigned long {name}_size = {size};", "")
    yield from ("#ifdef __cplusplus", 'extern "C"', "#else", "extern", "#endif")
    yield f"const unsigned char {name}_data[{size}];"


def _resolver(name: str, module: Module) -> Iterator[str]:
    operators = [operator for graph in flatten(module)[0] for operator in graph.operators]
    custom = {op.attrs["custom_code"] for op in operators if "custom_code" in op.attrs}
    builtins = {op.definition.code for op in operators if "custom_code" not in op.attrs}
    methods = [_ODD_METHODS.get(code, code.title().replace("_", "")) for code in builtins]
    methods += [MICRO_CUSTOM_OPS[code] for code in custom if code in MICRO_CUSTOM_OPS]
    kernels = {
        code: f"Register_{_identifier(code)}" for code in sorted(custom - {*MICRO_CUSTOM_OPS})
    }
    if len(set(kernels.values())) < len(kernels):
        raise Error("the names of two custom ops differ only where C has no such characters")
    calls = [f"Add{method}()" for method in sorted(methods)]
    calls += [f"AddCustom({_literal(code)}, {kernel}())" for code, kernel in kernels.items()]
    yield from ('#include "tensorflow/lite/micro/micro_mutable_op_resolver.h"', "")
    for kernel in kernels.values():
        yield from (f"TFLMRegistration* {kernel}();  // Yours to define.", "")
    yield from (
        f"using {name}_op_resolver = tflite::MicroMutableOpResolver<{len(calls) or 1}>;",
        "",
    )
    yield f"inline TfLiteStatus {name}_add_ops({name}_op_resolver&{' resolver' * bool(calls)}) {{"
    yield from (f"  TF_LITE_ENSURE_STATUS(resolver.{call});" for call in calls)
    yield from ("  return kTfLiteOk;", "}")


def _guarded(name: str, lines: Iterable[str]) -> list[str]:
    guard = f"TFLOWER_{name}"
    return [_MARK, f"#ifndef {guard}", f"#define {guard}", "", *lines, "", "#endif"]


def _identifier(text: str) -> str:
    """Letters beyond ASCII are given by their numbers, so that two such names stay apart."""
    letters = "".join(f"u{ord(c):04x}" if c.isalnum() and not c.isascii() else c for c in text)
    return re.sub(r"[^A-Za-z0-9]+", "_", letters)


def _literal(text: str) -> str:
    data = text.encode(errors="surrogateescape")
    escaped = re.sub(rb"[^\w -]", lambda found: b"\\%03o" % found[0][0], data)
    return f'"{escaped.decode()}"'
