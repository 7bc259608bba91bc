"""The command line."""

from __future__ import annotations

import argparse
import gc
import os
import sys

from tflower import __version__
from tflower.cli import convert, diff, inspect, opt, tflite_convert
from tflower.cli.options import flags_of
from tflower.cli.run import add_command as add_run_command  # `run` is the entry point below.
from tflower.errors import Diagnosed, Error, choices, inert, quote, suggestion

TYPE_CHECKING = False  # As in `tflower`, so that `--help` need not import `typing`.
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NoReturn

REFUSED = 1
INTERNAL_ERROR = 70
INTERRUPTED = 130

_EXAMPLES = """examples:
  tflower convert model.keras -o model.tflite --verify
  tflower convert saved_model/ -o model.mlir
  tflower inspect model.tflite

Each command has a --help of its own.
"""
_COMMANDS = {
    "convert": convert.add_command,
    "inspect": inspect.add_command,
    "run": add_run_command,
    "diff": diff.add_command,
    "opt": opt.add_command,
}


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parse(list(sys.argv[1:] if arguments is None else arguments))
    from tflower.cli.terminal import drop, on_the_terminal

    try:
        with on_the_terminal(options.quiet):
            options.command(options)
        sys.stdout.flush()
    except BrokenPipeError:  # Its reader, such as `head`, has seen enough.
        drop(sys.stdout)
    except OSError as problem:  # Files are named where they are used, so this is a stream.
        drop(sys.stdout)
        return _fail(f"error: cannot write the output: {problem.strerror}", REFUSED)
    except Diagnosed as problem:
        return _fail(str(problem), REFUSED, prefix="")
    except Error as problem:
        return _fail(f"error: {problem}", REFUSED)
    except MemoryError:
        return _fail("error: there is not enough memory for this model", REFUSED)
    except KeyboardInterrupt:
        return _fail("interrupted", INTERRUPTED)
    except Exception as problem:
        advice = "This is a bug in tflower. Please report it, with the command and the model."
        return _fail(f"internal error: {problem!r:.500}\n{advice}", INTERNAL_ERROR)
    return 0


def _parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tflower",
        description="Convert TensorFlow models for LiteRT and XLA, without TensorFlow.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"tflower {__version__}")
    parser.set_defaults(quiet=False)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    first = words[0] if words else "-"
    for name in [first] if first in _COMMANDS else _COMMANDS:
        _COMMANDS[name](commands)
    if first not in _COMMANDS and not first.startswith("-"):
        parser.error(f"there is no command {quote(first)}{choices(first, _COMMANDS, 'commands')}")
    if first == "convert":
        options, unknown = tflite_convert.parse_known_args(commands.choices[first], words[1:])
    else:
        words = opt.normalized(words) if first == "opt" else words
        options, unknown = parser.parse_known_args(words)
    if unknown and first != "opt":
        advice = suggestion(unknown[0].partition("=")[0], flags_of(options.parser))
        options.parser.error(f"unrecognized arguments: {inert(' '.join(unknown))}{advice}")
    options.passes = unknown
    return options


def run() -> NoReturn:
    """The whole process, tuned for a short life."""
    # Starting BLAS's threads takes longer than any matrix product that a conversion does.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The IR is many small linked objects, which the collector would scan over and over.
    gc.disable()
    _prepare_streams()
    status = main()
    gc.freeze()  # Python would else collect it all as it exits.
    sys.exit(status)


def _prepare_streams() -> None:
    """A closed one is None. One in another encoding than UTF-8 cannot spell every name."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115, PTH123
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]


def _fail(message: str, status: int, prefix: str = "tflower: ") -> int:
    from tflower.cli.terminal import show

    show(prefix + inert(message), sys.stderr)
    return status
