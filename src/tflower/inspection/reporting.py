"""The file of `--report`, which appears only if all else has gone well."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tflower.errors import Error, Located
from tflower.formats.files import naming_the_input, would_replace, write_atomically
from tflower.inspection import weights
from tflower.inspection.findings import Findings, signatures_of
from tflower.inspection.lineage import Lineage, tracing
from tflower.inspection.page import page_of
from tflower.inspection.releases import oldest_release
from tflower.inspection.survey import survey
from tflower.ir import Module
from tflower.loading import files_of
from tflower.plugins import plugin_files
from tflower.quantization.report import Report


class Page:
    def __init__(self, path: Path, file: BinaryIO, source: Path, lineage: Lineage) -> None:
        self._path, self._file, self._source, self._lineage = path, file, source, lineage

    def describe_model(self, findings: Findings) -> None:
        self._write(page_of(findings))

    def describe_output(
        self, output: Path, form: str, size: int, module: Module, report: Report | None
    ) -> None:
        """`form` is "portable", or one of `--to`."""
        sharing = weights.by_bytes if form == "tflite" else weights.by_identity
        measured = survey(module, sharing, self._lineage)
        findings = Findings(
            str(output),
            {"tflite": "tflite", "portable": "mlirbc"}.get(form, "mlir"),
            size,
            signatures_of(measured, measured),
            measured.ops,
            measured.weights,
            oldest_release(module) if form in ("tflite", "tfl") else None,
            detail=measured,
        )
        self._write(page_of(findings, str(self._source), report))

    def _write(self, text: str) -> None:
        """All the way to the disk, so that a full one shows before the output is replaced."""
        try:
            self._file.write(text.encode())
            self._file.flush()
            os.fsync(self._file.fileno())
        except OSError as problem:
            raise Located(f"cannot write {self._path}: {problem.strerror}") from None


@contextmanager
def reporting(
    report: str | os.PathLike[str],
    source: Path,
    outputs: Iterable[Path] = (),
    data: Iterable[Path] = (),
) -> Iterator[Page]:
    """A path that cannot be written is refused at once, before any long work."""
    path = Path(report)
    with naming_the_input(source):
        replaces_model = would_replace(path, files_of(source))
    clashes = {
        "one of the model's own files": replaces_model,
        "a plugin": would_replace(path, plugin_files.get()),
        "the data": would_replace(path, data),
        "the output": any(_is_same(path, output) for output in outputs),
    }
    for what, is_replaced in clashes.items():
        if is_replaced:
            raise Error(f"the report {path} would replace {what}")
    if path.suffix.lower() not in (".html", ".htm"):  # It may be a model, typed in the wrong place.
        raise Error(f"the report {path} must be a .html file")
    with write_atomically(path) as file, tracing() as lineage:
        yield Page(path, file, source, lineage)


def _is_same(path: Path, output: Path) -> bool:
    """Neither need exist yet, and a file system may ignore case."""
    ours, theirs = (os.path.realpath(each).casefold() for each in (path, output))
    return ours == theirs or would_replace(path, [output])
