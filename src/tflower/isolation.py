"""Calling native code that may abort, or log pages of text, in a process of its own."""

import os
import pickle
import re
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from tflower.errors import Error, shortened

_Result = TypeVar("_Result")

_SERVE = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_FAILED_CHECK = re.compile(r"(?:Check failed|LLVM ERROR|terminate called).*")


def isolated(failure: str, function: Callable[..., _Result], *arguments: Any) -> _Result:
    """`function(*arguments)`. However it fails, the result is an Error that starts with `failure`.

    Only our own two processes see these pickles. None is read from a user's file.
    """
    done = subprocess.run(
        [sys.executable, "-c", _SERVE, *sys.path],
        input=pickle.dumps((function, arguments)),
        capture_output=True,
    )
    if done.returncode:
        raise Error(f"{failure}: {_last_words(done)}")
    problem, result = pickle.loads(done.stdout)
    if problem is not None:
        raise Error(f"{failure}: {problem}")
    answer: _Result = result
    return answer


def serve() -> None:
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as reply:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # So that no log gets into the reply.
        function, arguments = pickle.load(sys.stdin.buffer)
        try:
            pickle.dump((None, function(*arguments)), reply)
        except Error as problem:
            pickle.dump((str(problem), None), reply)
        except Exception as problem:
            pickle.dump((shortened(str(problem)) or type(problem).__name__, None), reply)


def _last_words(done: subprocess.CompletedProcess[bytes]) -> str:
    log = done.stderr.decode(errors="replace").strip()
    if done.returncode > 0:
        return shortened(log.rpartition("\n")[2]) or f"it ended with status {done.returncode}"
    check = _FAILED_CHECK.search(log)
    return f"it crashed ({shortened(check[0]) if check else signal.strsignal(-done.returncode)})"
