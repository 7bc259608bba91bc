"""`tflower convert`."""

from __future__ import annotations

import argparse

from tflower.cli.options import (
    add_model_options,
    add_plugin_option,
    add_runtime_option,
    add_shape_option,
    input_shapes,
    share,
)
from tflower.quantization.modes import IO_TYPES, MODES

_EXAMPLES = """examples:
  tflower convert saved_model/ -o model.tflite
  tflower convert saved_model/ -o model.tflite --verify
  tflower convert saved_model/ -o model.tflite --input-shape image=1,224,224,3
  tflower convert saved_model/ -o model.tflite --quantize int8 --calibration samples.npz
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
    add_shape_option(parser)
    add(
        "--verify",
        nargs="?",
        const=True,
        default=False,
        metavar="DATA.npz",
        help="run the result on its runtime, and write it only if it gives the model's values; "
        "DATA has inputs, and any expected outputs (default: inputs are made up)",
    )
    add(
        "--target",
        choices=["micro", "gpu"],
        type=str.lower,
        help="write only what LiteRT for Microcontrollers, or the GPU delegate, runs",
    )
    add(
        "--tune-for",
        choices=["cpu", "accelerator"],
        type=str.lower,
        help="where the model will run; accelerator keeps convolutions whole (default: cpu)",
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
    _add_quantization_options(parser)


def _add_quantization_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("quantization, for LiteRT").add_argument
    add("--quantize", choices=MODES, type=str.lower, metavar="MODE", help=", ".join(MODES))
    add(
        "--calibration",
        metavar="FILE",
        help="a .npz of samples by input name, or a .npy for one input; the first axis counts them",
    )
    add(
        "--io-type",
        choices=IO_TYPES,
        type=str.lower,
        help="the type of inputs and outputs (default: float32; with --integer-only, that of MODE)",
    )
    add(
        "--keep-float",
        action="append",
        default=[],
        metavar="PATTERN",
        help="do not quantize the ops of this layer or kind, such as 'head*'; repeatable",
    )
    add(
        "--max-error",
        type=share,
        metavar="E",
        help="keep layers in higher precision until no output's relative error on the samples "
        "is above E, such as 0.02 or 2%%",
    )
    add("--integer-only", action="store_true", help="refuse rather than leave an op in float")


def _convert(options: argparse.Namespace) -> None:
    from tflower.cli.printing import printing_results
    from tflower.conversion import convert

    shapes = input_shapes(options)
    try:
        with printing_results(options.verify is not False):
            report = convert(
                options.model,
                options.output,
                to=options.to,
                signature=options.signature,
                inputs=options.inputs,
                outputs=options.outputs,
                input_shapes=shapes,
                min_runtime_version=options.min_runtime_version,
                target=options.target,
                tune_for=options.tune_for,
                allow_custom_ops=options.allow_custom_ops,
                fuse_rnn=options.fuse_rnn,
                plugins=options.plugin,
                quantize=options.quantize,
                calibration=options.calibration,
                io_type=options.io_type,
                keep_float=options.keep_float,
                max_error=options.max_error,
                integer_only=options.integer_only,
                verify=options.verify,
            )
    finally:
        if options.calibration:  # A failure may have cut a bar short.
            from tflower.quantization.progress import erase_progress

            erase_progress()
    if report:
        print(report)
