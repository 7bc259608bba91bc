"""`tflower convert`."""

from __future__ import annotations

import argparse

from tflower.cli.options import (
    add_model_options,
    add_parser,
    add_plugin_option,
    add_quiet_option,
    add_report_option,
    add_runtime_option,
    add_shape_option,
    add_target_option,
    input_shapes,
    one_of,
    share,
)
from tflower.quantization.modes import IO_TYPES, MODES

_EXAMPLES = """examples:
  tflower convert saved_model/ -o model.tflite
  tflower convert saved_model/ -o model.tflite --verify
  tflower convert saved_model/ -o model.tflite --input-shape image=1,224,224,3
  tflower convert saved_model/ -o model.tflite --quantize int8 --calibration samples.npz
  tflower convert saved_model/ -o model.cc       # a C array, for a microcontroller
  tflower convert saved_model/ -o model.mlir     # StableHLO text
  tflower convert saved_model/ -o model.mlirbc   # a portable artifact of StableHLO; needs jax
  tflower convert frozen.pb -o model.tflite --inputs image --outputs boxes,scores
  tflower convert --saved_model_dir=saved_model --output_file=model.tflite   # as tflite_convert
  tflower convert model.tflite -o model.mlir --to tfl
"""
_PASSED_ON = (
    "to signature inputs outputs min_runtime_version target tune_for allow_custom_ops fuse_rnn "
    "quantize calibration io_type keep_float max_error integer_only verify report"
).split()


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = add_parser(
        commands,
        "convert",
        _convert,
        help="convert a model to .tflite or to StableHLO",
        description="Convert a model to a .tflite file, to StableHLO, or to other MLIR text.",
        epilog=_EXAMPLES,
    )
    parser.set_defaults(tags=None)  # For --saved_model_tag_set.
    add = parser.add_argument
    add(
        "-o",
        "--output",
        required=True,
        metavar="FILE",
        help="a .tflite, .cc, .mlir or .mlirbc to write",
    )
    add(
        "--to",
        **one_of(["tflite", "stablehlo", "tfl", "tf"]),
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
    add_report_option(parser)
    add_target_option(
        parser, "write only what LiteRT for Microcontrollers, or the GPU delegate, runs"
    )
    add(
        "--tune-for",
        **one_of(["cpu", "accelerator"]),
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
    add_quiet_option(parser)
    _add_quantization_options(parser)


def _add_quantization_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("quantization, for LiteRT").add_argument
    add("--quantize", **one_of(MODES), metavar="MODE", help=", ".join(MODES))
    add(
        "--calibration",
        metavar="FILE",
        help="a .npz of samples by input name, or a .npy for one input; the first axis counts them",
    )
    add(
        "--io-type",
        **one_of(IO_TYPES),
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
    from tflower.conversion import convert

    convert(
        options.model,
        options.output,
        input_shapes=input_shapes(options),
        plugins=options.plugin,
        tags=options.tags,
        **{name: getattr(options, name) for name in _PASSED_ON},
    )
