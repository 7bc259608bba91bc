"""`tflower diff`."""

from __future__ import annotations

import argparse

from tflower.cli.options import (
    MODELS,
    add_parser,
    add_part_options,
    add_plugin_option,
    add_quiet_option,
    add_shape_option,
    input_shapes,
    path,
    share,
)
from tflower.errors import Error

_EXAMPLES = """examples:
  tflower diff saved_model/ model.tflite
  tflower diff old.tflite new.tflite --input data.npz
  tflower diff model.keras int8.tflite --input samples.npz --max-error 2%
"""


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = add_parser(
        commands,
        "diff",
        _diff,
        help="compare two models' outputs, ops and sizes",
        description="Run two models on the same inputs, and compare their outputs, ops and sizes. "
        "The exit status is 1 if the outputs differ by more than rounding.",
        epilog=_EXAMPLES,
    )
    add = parser.add_argument
    add("first", type=path, metavar="A", help=MODELS)
    add("second", type=path, metavar="B", help="another such model")
    add("--input", metavar="FILE", help="a .npz of A's inputs, or a .npy of one (default: made up)")
    add(
        "--max-error",
        type=share,
        metavar="E",
        help="accept a relative error of up to E, such as 0.02 or 2%%, as for a quantized model",
    )
    add_part_options(parser, "the one signature to compare (default: all that both have)")
    add_shape_option(parser)
    add_plugin_option(parser)
    add_quiet_option(parser)


def _diff(options: argparse.Namespace) -> None:
    from tflower.comparison import compare
    from tflower.loading import make_request
    from tflower.plugins import using_plugins
    from tflower.telling import inform

    shapes = input_shapes(options)
    request = make_request(options.signature, options.inputs, options.outputs, shapes)
    with using_plugins(options.plugin):
        lines, problem = compare(
            options.first, options.second, request, options.input, options.max_error
        )
    inform("\n".join(lines))
    if problem:
        raise Error(problem)
