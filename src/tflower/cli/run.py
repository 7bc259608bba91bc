"""`tflower run`."""

from __future__ import annotations

import argparse

from tflower.cli.options import (
    add_model_options,
    add_parser,
    add_plugin_option,
    add_quiet_option,
    one_of,
    path,
)

_EXAMPLES = """examples:
  tflower run saved_model/ --input data.npz
  tflower run saved_model/ --input data.npz --on xla -o out.npz
  tflower run model.tflite --input image.npy
"""


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = add_parser(
        commands,
        "run",
        _run,
        help="run a model on the reference interpreter, LiteRT or XLA",
        description="Run a model once, converting it as the runtime needs, and show its outputs.",
        epilog=_EXAMPLES,
    )
    add = parser.add_argument
    add("--input", type=path, metavar="FILE", help="a .npz of the inputs by name, or a .npy of one")
    add(
        "--on",
        **one_of(["reference", "litert", "xla"]),
        help="the runtime (default: litert for a .tflite, xla for a .mlirbc, else reference)",
    )
    add("-o", "--output", type=path, metavar="FILE", help="a .npz to write the outputs to, by name")
    add_model_options(parser, "the signature to run (default: serving_default, or the only one)")
    add_plugin_option(parser)
    add_quiet_option(parser)


def _run(options: argparse.Namespace) -> None:
    from tflower.loading import make_request
    from tflower.plugins import using_plugins
    from tflower.running import run_model, summary
    from tflower.telling import inform

    request = make_request(options.signature, options.inputs, options.outputs, None)
    with using_plugins(options.plugin):
        outputs = run_model(path(options.model), request, options.input, options.on, options.output)
    for name, array in outputs.items():
        inform(summary(name, array))
