"""The options that commands share."""

from __future__ import annotations

import argparse
import re

from tflower.errors import Error, quote, suggestion

TYPE_CHECKING = False  # As in `tflower`, so that `--help` need not import `typing`.
if TYPE_CHECKING:
    from collections.abc import Callable, Collection
    from pathlib import Path
    from typing import Any

MODELS = "a SavedModel folder, or a .keras, .h5, .pb, .pbtxt, .tflite, .mlir or .mlirbc file"


def add_parser(
    commands: argparse._SubParsersAction[argparse.ArgumentParser],
    name: str,
    command: Callable[[argparse.Namespace], None],
    **texts: Any,
) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        name,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # A later flag must not break a command that works today.
        **texts,
    )
    parser.set_defaults(command=command, parser=parser)
    return parser


def flags_of(parser: argparse.ArgumentParser) -> list[str]:
    listed = re.findall(r"^  (-.*?)(?:  |$)", parser.format_help(), re.MULTILINE)
    return re.findall(r"--[\w-]+", " ".join(listed))


def one_of(words: Collection[str]) -> dict[str, Any]:
    """The arguments of an option that takes one of `words`, in any letter case."""

    def word(text: str) -> str:
        if text.lower() not in words:
            listed = f"{', '.join(words)}{suggestion(text, words)}"
            raise argparse.ArgumentTypeError(f"{quote(text)} is not one of {listed}")
        return text.lower()

    return {"choices": words, "type": word}


def add_quiet_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-q", "--quiet", action="store_true", help="print only warnings and errors")


def add_model_options(parser: argparse.ArgumentParser, signature_help: str) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODELS)
    add_part_options(parser, signature_help)


def add_part_options(parser: argparse.ArgumentParser, signature_help: str) -> None:
    """Which part of a model to take."""
    add = parser.add_argument
    add("--signature", metavar="KEY", help=signature_help)
    for flag, example, usual in (
        ("--inputs", "A,B", "placeholders"),
        ("--outputs", "C,D:1", "unused nodes"),
    ):
        meaning = f"a GraphDef's {flag[2:]} (default: {usual}), or a signature's in this order"
        add(flag, type=_names, metavar=example, help=meaning)


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def add_runtime_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--min-runtime-version",
        metavar="X.Y",
        help="the oldest TensorFlow Lite release that must run the model (default: current LiteRT)",
    )


def add_target_option(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument("--target", **one_of(["micro", "gpu"]), help=meaning)


def add_report_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--report", metavar="FILE.html", help="also write a page with charts and a table of ops"
    )


def add_plugin_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        metavar="FILE.py",
        help="run this Python file, and use the ops, rules and passes that it defines; repeatable",
    )


def add_shape_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--input-shape",
        type=_shape,
        action="append",
        default=[],
        metavar="NAME=SIZES",
        help="an input's shape, such as x=1,8; -1 is dynamic, and x= a scalar; repeatable",
    )


def input_shapes(options: argparse.Namespace) -> dict[str, list[int]]:
    shapes = dict(options.input_shape)
    for name, shape in options.input_shape:
        if shapes[name] != shape:
            raise Error(f"--input-shape gives two shapes for {quote(name)}")
    return shapes


def path(text: str) -> Path:
    from pathlib import Path  # Slow to import, and `--help` does not need it.

    return Path(text)


def share(text: str) -> float:
    try:
        return float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not like 0.02 or 2%") from None


def _shape(text: str) -> tuple[str, list[int]]:
    name, equals, sizes = text.rpartition("=")
    listed = sizes.strip().strip("[]()").strip().removesuffix(",")
    try:
        shape = [int(size) for size in listed.split(",")] if listed else []
    except ValueError:
        equals = ""
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not like NAME=1,224,224,3 (-1 is dynamic)")
    return name.strip(), shape
