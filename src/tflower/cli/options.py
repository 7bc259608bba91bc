"""The options that commands share."""

import argparse


def add_model_options(parser: argparse.ArgumentParser, signature_help: str) -> None:
    """The model, and which part of it to take."""
    add = parser.add_argument
    add(
        "model",
        metavar="MODEL",
        help="a SavedModel folder, or a .keras, .h5, .pb, .pbtxt, .tflite, .mlir or .mlirbc file",
    )
    add("--signature", metavar="KEY", help=signature_help)
    add("--inputs", type=_names, metavar="A,B", help="a GraphDef's inputs (default: placeholders)")
    add(
        "--outputs",
        type=_names,
        metavar="C,D:1",
        help="a GraphDef's outputs (default: unused nodes)",
    )


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def add_runtime_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--min-runtime-version",
        metavar="X.Y",
        help="the oldest TensorFlow Lite release that must run the model (default: current LiteRT)",
    )


def add_plugin_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        metavar="FILE.py",
        help="run this Python file, and use the ops, rules and passes that it defines; repeatable",
    )
