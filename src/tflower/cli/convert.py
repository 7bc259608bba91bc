"""`tflower convert`."""

from __future__ import annotations

import argparse

from tflower.cli.options import add_model_options, add_plugin_option, add_runtime_option
from tflower.errors import Error, quote

_EXAMPLES = """examples:
  tflower convert saved_model/ -o model.tflite
  tflower convert saved_model/ -o model.tflite --input-shape image=1,224,224,3
  tflower convert saved_model/ -o model.mlir     # StableHLO text
  tflower convert saved_model/ -o model.mlirbc   # a portable artifact of StableHLO; needs jax
  tflower convert frozen.pb -o model.tflite --inputs image --outputs boxes,scores
  tflower convert model.tflite -o model.mlir --to tfl
"""


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser(
        "convert",
        help="convert a model to .tflite or to StableHLO",
        description="Convert a model to a .tflite file, to StableHLO, or to other MLIR text.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # A later flag must not break a command that works today.
    )
    parser.set_defaults(command=_convert)
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="FILE", help="the file to write")
    add(
        "--to",
        choices=["tflite", "stablehlo", "tfl", "tf"],
        type=str.lower,
        help="the output format; tfl and tf are MLIR text "
        "(default: tflite for a .tflite FILE, stablehlo for a .mlir or .mlirbc)",
    )
    add_model_options(
        parser, "the one signature to convert (default: all, or for StableHLO serving_default)"
    )
    add(
        "--input-shape",
        type=_shape,
        action="append",
        default=[],
        metavar="NAME=SIZES",
        help="an input's shape, such as x=1,8; -1 is dynamic, and x= a scalar; repeatable",
    )
    add(
        "--tune-for",
        choices=["cpu", "accelerator"],
        type=str.lower,
        help="where StableHLO will run; accelerator keeps convolutions whole (default: cpu)",
    )
    add(
        "--allow-custom-ops",
        action="store_true",
        help="write an op that cannot be converted for LiteRT as a custom op",
    )
    add(
        "--fuse-rnn",
        action="store_true",
        help="use LiteRT's fused sequence ops for recurrent layers",
    )
    add_runtime_option(parser)
    add_plugin_option(parser)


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


def _convert(options: argparse.Namespace) -> None:
    from tflower.conversion import convert

    shapes = dict(options.input_shape)
    for name, shape in options.input_shape:
        if shapes[name] != shape:
            raise Error(f"--input-shape gives two shapes for {quote(name)}")
    convert(
        options.model,
        options.output,
        to=options.to,
        signature=options.signature,
        inputs=options.inputs,
        outputs=options.outputs,
        input_shapes=shapes,
        min_runtime_version=options.min_runtime_version,
        tune_for=options.tune_for,
        allow_custom_ops=options.allow_custom_ops,
        fuse_rnn=options.fuse_rnn,
        plugins=options.plugin,
    )
