"""Calling native code that may abort, or log pages of text, in a process of its own."""

import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from subprocess import PIPE
from typing import Any, Self, TypeVar

from tflower.errors import Error, shortened

_Result = TypeVar("_Result")

_SERVE = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve()"
_SECONDS_BETWEEN_CHECKS = 0.25
_FAILED_CHECK = re.compile(r"(?:Check failed|LLVM ERROR|terminate called).*")


@contextmanager
def needing_temporary_space() -> Iterator[None]:
    try:
        yield
    except OSError as problem:
        advice = "TMPDIR names the folder for them"
        raise Error(f"cannot write a temporary file: {problem.strerror}; {advice}") from None


class Worker:
    """A process that calls functions for us, one at a time, and keeps their modules' state.

    Only our own two processes see these pickles. None is read from a user's file.
    """

    def __init__(self, needed: str = __name__) -> None:
        """It imports the `needed` module at once, while the caller does other work."""
        with needing_temporary_space():
            self._log = tempfile.TemporaryFile()  # noqa: SIM115  (Closed on exit.)
        command = [sys.executable, "-c", _SERVE, needed, *sys.path]
        self._process = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=self._log)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        with suppress(BrokenPipeError), self._log, self._process:
            pass

    def start(self, function: Callable[..., object], *arguments: Any) -> None:
        """`finish` must follow before the next start."""
        assert self._process.stdin
        with suppress(OSError):  # It has ended, and `finish` tells why.
            pickle.dump((function, arguments), self._process.stdin, pickle.HIGHEST_PROTOCOL)
            self._process.stdin.flush()

    def finish(self, failure: str, seconds: float | None = None) -> Any:
        """The function's result. However it fails, that is an Error that starts with `failure`.

        After `seconds`, the process is ended.
        """
        assert self._process.stdout
        timer, start = threading.Timer(seconds or 0, self._process.kill), time.monotonic()
        try:
            if seconds:
                timer.start()
            problem, result = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            is_late = seconds and time.monotonic() - start >= seconds
            problem = f"it has not ended after {seconds:.0f} s" if is_late else self._last_words()
        finally:
            timer.cancel()
        if problem is not None:
            raise Error(f"{failure}: {problem}")
        return result

    def _last_words(self) -> str:
        status = self._process.wait()
        self._log.seek(0)
        log = self._log.read().decode(errors="replace").strip()
        if status >= 0:
            return shortened(log.rpartition("\n")[2]) or f"it ended with status {status}"
        check = _FAILED_CHECK.search(log)
        return f"it crashed ({shortened(check[0]) if check else signal.strsignal(-status)})"


def isolated(failure: str, function: Callable[..., _Result], *arguments: Any) -> _Result:
    """`function(*arguments)`, in a Worker of its own."""
    with Worker() as worker:
        worker.start(function, *arguments)
        answer: _Result = worker.finish(failure)
        return answer


def _end_with_parent(parent: int) -> None:
    """A parent that is killed cannot end us, and a model's loop may never end by itself."""
    while os.getppid() == parent:
        time.sleep(_SECONDS_BETWEEN_CHECKS)
    os._exit(1)


def serve() -> None:
    threading.Thread(target=_end_with_parent, args=[os.getppid()], daemon=True).start()
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as replies:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # So that no log gets into a reply.
        import_module(sys.argv[1])
        while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
            function, arguments = pickle.load(sys.stdin.buffer)
            reply: tuple[str | None, object]
            try:
                reply = None, function(*arguments)
            except Error as problem:
                reply = str(problem), None
            except Exception as problem:
                reply = shortened(str(problem)) or type(problem).__name__, None
            pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()
