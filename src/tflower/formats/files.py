"""Writing files atomically, and naming the input that an error is about."""

import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from tflower.errors import Diagnosed, Error, Located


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
