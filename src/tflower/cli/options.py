"""The options that commands share."""

import argparse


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
