"""`tflower inspect`."""

from __future__ import annotations

import argparse

from tflower.cli.options import (
    add_model_options,
    add_parser,
    add_plugin_option,
    add_quiet_option,
    add_report_option,
    add_shape_option,
    add_target_option,
    input_shapes,
    path,
)

_EXAMPLES = """examples:
  tflower inspect saved_model/
  tflower inspect model.keras --target micro
  tflower inspect frozen.pb --inputs image --outputs boxes,scores
  tflower inspect model.tflite --json
  tflower inspect model.tflite --report report.html
"""


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = add_parser(
        commands,
        "inspect",
        _inspect,
        help="show what a model holds and costs, and whether it converts",
        description="Show a model's signatures, ops, weights and costs, and what stands in the way "
        "of converting it. The exit status is 0 whether it converts or not.",
        epilog=_EXAMPLES,
    )
    parser.add_argument(
        "--json", action="store_true", help="print everything, in a format for programs"
    )
    add_report_option(parser)
    add_target_option(
        parser, "try the conversion for LiteRT for Microcontrollers, or for the GPU delegate"
    )
    add_model_options(parser, "the one signature to inspect (default: all)")
    add_shape_option(parser)
    add_plugin_option(parser)
    add_quiet_option(parser)


def _inspect(options: argparse.Namespace) -> None:
    from contextlib import nullcontext

    from tflower.inspection.as_json import as_json
    from tflower.inspection.as_text import as_text
    from tflower.inspection.inspecting import inspect_model
    from tflower.inspection.reporting import reporting
    from tflower.loading import make_request
    from tflower.plugins import using_plugins
    from tflower.telling import inform

    source, shapes = path(options.model), input_shapes(options)
    request = make_request(options.signature, options.inputs, options.outputs, shapes)
    with (
        using_plugins(options.plugin),
        nullcontext() if options.report is None else reporting(options.report, source) as page,
    ):
        findings = inspect_model(source, request, options.target)
        if page:
            page.describe_model(findings)
    if options.json:
        print(as_json(findings))
    else:
        inform(as_text(findings))
