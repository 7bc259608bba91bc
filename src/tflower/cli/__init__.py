"""The command line."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from tflower import __version__
from tflower.cli import convert
from tflower.errors import Error

REFUSED = 1
INTERNAL_ERROR = 70
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="tflower", description="Convert TensorFlow models for LiteRT, without TensorFlow."
    )
    parser.add_argument("--version", action="version", version=f"tflower {__version__}")
    convert.add_command(parser.add_subparsers(required=True, metavar="COMMAND"))
    options = parser.parse_args(arguments)
    try:
        options.command(options)
    except Error as problem:
        return _fail(f"error: {problem}", REFUSED)
    except MemoryError:
        return _fail("error: there is not enough memory for this model", REFUSED)
    except KeyboardInterrupt:
        return _fail("interrupted", INTERRUPTED)
    except Exception as problem:
        advice = "This is a bug in tflower. Calling tflower.convert from Python shows where."
        return _fail(f"internal error: {problem!r:.500}\n{advice}", INTERNAL_ERROR)
    return 0


def run() -> NoReturn:
    """The whole process, tuned for a short life."""
    # Starting BLAS's threads takes longer than any matrix product that a conversion does.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The IR is many small linked objects, which the collector would scan over and over.
    gc.disable()
    status = main()
    gc.freeze()
    sys.exit(status)


def _fail(message: str, status: int) -> int:
    inert = "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in message)
    print(f"tflower: {inert}", file=sys.stderr)
    return status
