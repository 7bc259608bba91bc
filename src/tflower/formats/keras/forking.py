"""Calling native code that may crash or hang, in a copy of this process.

A Worker would have to start Python and import numpy anew, which takes as long as a conversion.
"""

import faulthandler
import gc
import os
import pickle
import signal
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn, TypeAlias, TypeVar

from tflower.errors import Error

_Result = TypeVar("_Result")

Allow: TypeAlias = Callable[[float], object]
"""Ends the copy after so many more seconds of CPU time, unless it is called again."""


def forked(failure: str, function: Callable[[Allow], _Result]) -> _Result:
    """What `function` returns or raises. If its process ends, an Error with `failure` first."""
    if not hasattr(os, "fork"):
        return function(lambda _: None)
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as replies:
        with os.fdopen(writing, "wb"), warnings.catch_warnings():
            # Python and jax warn of other threads' locks. The copy takes only h5py's, which since
            # 3.14 is held across a fork.
            warnings.simplefilter("ignore")
            if not (child := os.fork()):
                _reply(function, writing)
        try:
            reply = pickle.load(replies)  # Only our own two processes see it.
        except (EOFError, pickle.UnpicklingError):
            reply = None
        except BaseException:
            os.kill(child, signal.SIGKILL)
            raise
        finally:
            status = 0
            with suppress(ChildProcessError):  # The program may not keep its children's statuses.
                _, status = os.waitpid(child, 0)
    if reply is None:
        is_late = os.waitstatus_to_exitcode(status) == -signal.SIGPROF
        raise Error(f"{failure} {'does not end' if is_late else 'crashes'}")
    problem, result = reply
    if problem:
        raise problem
    answer: _Result = result
    return answer


def _reply(function: Callable[[Allow], object], descriptor: int) -> NoReturn:
    try:
        gc.disable()  # The program's garbage, such as its open files, is not ours to finalise.
        faulthandler.disable()
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        reply: tuple[Exception | None, object]
        try:
            reply = None, function(lambda seconds: signal.setitimer(signal.ITIMER_PROF, seconds))
        except Exception as problem:
            reply = problem, None
        signal.setitimer(signal.ITIMER_PROF, 0)
        with os.fdopen(descriptor, "wb") as pipe:
            pickle.dump(reply, pipe, pickle.HIGHEST_PROTOCOL)
    finally:
        os._exit(0)
