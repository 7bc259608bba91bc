"""Reading parts of large files without copying them, and writing files atomically."""

import math
import mmap
import os
import signal
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import google_crc32c

from tflower.errors import Diagnosed, Error, Located
from tflower.ir import Array, Dense, ElementType, dense
from tflower.ir.dense import SMALL, Stored
from tflower.ir.reading import WORTH_MAPPING, read_range

_REGION, _MOST_REGIONS = 1 << 21, 8


class MappedFile:
    """An open file. Each part that is read is mapped alone, and unmapped with its last view."""

    def __init__(self, path: Path, opened: BinaryIO | None = None) -> None:
        self.path = path
        self._file = opened or path.open("rb", buffering=0)
        weakref.finalize(self, self._file.close)
        self.size = os.fstat(self.fileno()).st_size

    def fileno(self) -> int:
        return self._file.fileno()

    def check(self, offset: int, size: int) -> None:
        if not 0 <= offset <= offset + size <= self.size:
            raise Error(
                f"{self.path.name} is truncated: it has {self.size:,} bytes, "
                f"but a tensor ends at {offset + size:,}"
            )

    def read(self, offset: int, size: int) -> Array:
        """The bytes, read-only."""
        self.check(offset, size)
        return read_range(self.fileno(), offset, size)


class Skimmer:
    """A whole file, for a reader that jumps from one tensor's end to the next.

    Touching a byte maps its neighbours too, up to megabytes of weights that nobody reads.
    """

    def __init__(self, file: MappedFile) -> None:
        self.data: mmap.mmap | bytes = b""
        if file.size:
            self.data = mmap.mmap(file.fileno(), file.size, access=mmap.ACCESS_READ)
        self._regions: set[int] = set()

    def visit(self, offset: int) -> None:
        """Say where the reader is, so that the pages behind it are let go now and then."""
        self._regions.add(offset // _REGION)
        if len(self._regions) > _MOST_REGIONS:
            self._regions.clear()
            if isinstance(self.data, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
                with suppress(OSError):  # The program may have locked its pages.
                    self.data.madvise(mmap.MADV_DONTNEED)


def from_bytes(
    element: ElementType,
    shape: tuple[int, ...],
    origin: object,
    read: Callable[[], Array],
    checksum: Callable[[], int] | None = None,
) -> Dense:
    """A constant whose bytes `read` gives: read now if it is small, else whenever it is needed."""

    def load() -> Array:
        return read().view(element.dtype).reshape(shape)

    if math.prod(shape) <= SMALL:
        return dense(load().copy(), element)
    return Stored(element, shape, origin, load, checksum or (lambda: checksum_of(read())))


def checksum_of(data: Array) -> int:
    """CRC-32C. The library holds the GIL over a mapping, so numpy takes the page faults first."""
    if len(data) >= WORTH_MAPPING:
        data[:: mmap.PAGESIZE].max()
    return int(google_crc32c.value(data))


@contextmanager
def naming_the_input(name: object) -> Iterator[None]:
    """Start each error with the name of the file that it is about. A diagnostic has it already."""
    try:
        yield
    except OSError as problem:
        raise Error(f"{name}: cannot read {problem.filename or 'it'}: {problem.strerror}") from None
    except (Diagnosed, Located):
        raise
    except Error as problem:
        raise Error(f"{name}: {problem}") from None


def would_replace(path: Path, files: Iterable[Path]) -> bool:
    """Whether writing `path` would replace one of `files`, by whatever links either is reached."""
    try:
        existing = _destination(path).stat()
    except OSError:
        return False
    return any(file.exists() and os.path.samestat(existing, file.stat()) for file in files)


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete."""
    target = _destination(path)
    partial = target.parent / f".tflower-{os.urandom(8).hex()}.partial"
    with _cleaning_up_if_terminated():
        try:
            if (replaces := os.path.lexists(target)) and not target.is_file():
                raise Error(f"cannot write {path}: it is not a regular file")
            with partial.open("xb") as file:
                if replaces:
                    partial.chmod(target.stat().st_mode)
                yield file
                if replaces:  # Some errors show only now. It is slow, but a file is at stake.
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(target)
        except OSError as problem:
            raise Error(f"cannot write {path}: {problem.strerror}") from None
        finally:
            with suppress(OSError):
                partial.unlink()


@contextmanager
def temporary_file(write: Callable[[BinaryIO], object]) -> Iterator[Path]:
    """The path of a file that `write` has filled."""
    import tempfile  # A plain conversion does not need it.

    from tflower.isolation import needing_temporary_space

    with _cleaning_up_if_terminated(), ExitStack() as stack:
        with needing_temporary_space():
            path = Path(stack.enter_context(tempfile.TemporaryDirectory("", "tflower-")), "model")
            with path.open("xb") as file:
                write(file)
        yield path


class _Terminated(BaseException):
    pass


@contextmanager
def _cleaning_up_if_terminated() -> Iterator[None]:
    """SIGTERM ends the process as usual, but only after the block has been left."""

    def leave(*_: object) -> None:
        raise _Terminated

    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    try:
        signal.signal(signal.SIGTERM, leave)
        yield
    except _Terminated:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
        raise SystemExit(128 + signal.SIGTERM) from None  # A container's first process gets here.
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _destination(path: Path) -> Path:
    """Writing goes through links, as open() would. Unlike Path.resolve, this bears a loop."""
    return Path(os.path.realpath(path))
