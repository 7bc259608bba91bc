"""The flags of TensorFlow's `tflite_convert`, which `tflower convert` takes beside its own."""

from __future__ import annotations

import argparse

from tflower.cli.options import flags_of
from tflower.errors import Error, inert, suggestion

TYPE_CHECKING = False  # As in `tflower`, so that `--help` need not import `typing`.
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

_MODELS = ("--saved_model_dir", "--keras_model_file", "--graph_def_file")
_HONOURED = """--output_file --saved_model_tag_set --saved_model_signature_key --input_arrays
    --input_shapes --output_arrays --target_ops --inference_input_type"""
_NO_GIVEN_RANGES = "ranges come from training or from samples; use --quantize int8 and --io-type"
_NO_DRAWINGS = "tflower draws no graphs; Netron opens its files"
_FIXED = {
    "--experimental_new_converter": ("true", "tflower is not TOCO"),
    "--experimental_new_quantizer": ("true", "tflower has only one quantizer"),
    "--inference_type": ("float", _NO_GIVEN_RANGES),
    "--mean_values": ("", _NO_GIVEN_RANGES),
    "--std_dev_values": ("", _NO_GIVEN_RANGES),
    "--default_ranges_min": ("", _NO_GIVEN_RANGES),
    "--default_ranges_max": ("", _NO_GIVEN_RANGES),
    "--output_format": ("tflite", _NO_DRAWINGS),
    "--dump_graphviz_dir": ("", _NO_DRAWINGS),
    "--dump_graphviz_video": ("false", _NO_DRAWINGS),
    "--conversion_summary_dir": ("", _NO_DRAWINGS),
    "--custom_opdefs": ("", "--allow_custom_ops takes the ops' types from the graph alone"),
    "--experimental_select_user_tf_ops": ("", "tflower writes no Flex ops"),
}
"""The one value that is honoured, and why no other is."""
# The last three only permit what we have no need of.
_SWITCHES = """--enable_v1_converter --allow_custom_ops --post_training_quantize --quantize_weights
    --quantize_to_float16 --experimental_new_converter --experimental_new_quantizer
    --dump_graphviz_video
    --drop_control_dependency --reorder_across_fake_quant --change_concat_input_ranges""".split()
FLAGS = sorted({*_MODELS, *_HONOURED.split(), *_FIXED, *_SWITCHES})
_INPUT_TYPES = {"float": "float32", "int8": "int8", "uint8": "uint8", "quantized_uint8": "uint8"}


def parse_known_args(
    parser: argparse.ArgumentParser, words: Sequence[str]
) -> tuple[argparse.Namespace, list[str]]:
    """Like the parser's own, for the words of `tflower convert`."""
    flags, rest = _taken_from(words, parser)
    if not flags:
        return parser.parse_known_args(words)
    if len(models := [flag for flag in _MODELS if flag in flags]) > 1:
        parser.error(f"{' and '.join(models)} each name a model; give one")
    # Last, so that it is not taken for the value of --verify; and a name may start with a dash.
    model = ["--", flags[models[0]]] if models else []
    output = [f"--output={flags['--output_file']}"] if "--output_file" in flags else []
    options, unknown = parser.parse_known_args([*output, *rest, *model])
    if models and options.model != flags[models[0]]:
        parser.error(f"{models[0]} and {inert(options.model)} each name a model; give one")
    if options.output != flags.get("--output_file", options.output):
        parser.error("--output_file and --output each name the output; give one")
    convert = options.command
    options.command = lambda options: convert(_with_flags(options, flags))
    return options, unknown


def _taken_from(
    words: Sequence[str], parser: argparse.ArgumentParser
) -> tuple[dict[str, str], list[str]]:
    """Its flags, which unlike ours all have an underscore, and the other words.

    argparse would take a model after a switch for its value, and `-1,8` for a flag.
    """
    flags, rest, pending = {}, [], list(reversed(words))
    while pending and pending[-1] != "--":
        flag, equals, value = (word := pending.pop()).partition("=")
        if not (flag.startswith("--") and "_" in flag):
            rest.append(word)
            continue
        if flag not in FLAGS:
            advice = suggestion(flag, [*FLAGS, *flags_of(parser)])
            parser.error(f"unrecognized arguments: {inert(word)}{advice}")
        if flag in _SWITCHES:
            is_next = not equals and pending and pending[-1].lower() in ("true", "false")
            value = (value if equals else pending.pop() if is_next else "true").lower()
            if value not in ("true", "false"):
                parser.error(f"argument {flag}: expected true or false")
        elif not equals:
            if not pending or pending[-1].startswith("--"):
                parser.error(f"argument {flag}: expected one argument")
            value = pending.pop()
        flags[flag] = value
    return flags, rest + pending[::-1]


def _with_flags(options: argparse.Namespace, flags: Mapping[str, str]) -> argparse.Namespace:
    from pathlib import Path

    from tflower.lite.planning import refuse
    from tflower.loading import FORMATS_BY_SUFFIX

    for flag, (usual, reason) in _FIXED.items():
        if (value := flags.get(flag, usual)).lower() != usual:
            refuse(f"{flag}={value}", reason)
    if "--output_file" in flags and Path(options.output).suffix.lower() not in FORMATS_BY_SUFFIX:
        options.to = options.to or "tflite"
    options.allow_custom_ops |= _is_on(flags, "--allow_custom_ops")
    _choose_tensors(options, flags)
    _choose_signatures(options, flags)
    _choose_quantization(options, flags)
    return options


def _choose_tensors(options: argparse.Namespace, flags: Mapping[str, str]) -> None:
    from pathlib import Path

    from tflower.formats.files import naming_the_input
    from tflower.loading import is_graph_def, is_saved_model

    inputs, outputs = _listed(flags, "--input_arrays"), _listed(flags, "--output_arrays")
    if text := flags.get("--input_shapes"):
        names, shapes = inputs or options.inputs or [], text.split(":")
        if len(names) != len(shapes):
            raise Error("--input_shapes needs a name in --input_arrays for each of its shapes")
        try:
            sizes = [[int(size) for size in shape.split(",") if size.strip()] for shape in shapes]
        except ValueError:
            raise Error("--input_shapes must be like 1,224,224,3:1,8 (-1 is dynamic)") from None
        options.input_shape = [*options.input_shape, *zip(names, sizes, strict=True)]
    with naming_the_input(options.model):
        path = Path(options.model)
        if (inputs or outputs) and not (is_graph_def(path) or is_saved_model(path)):
            if outputs or not text:
                flag = "--output_arrays" if outputs else "--input_arrays without --input_shapes"
                raise Error(f"{flag} is for a GraphDef or a SavedModel")
            return
    _set(options, "inputs", inputs, "--input_arrays")
    _set(options, "outputs", outputs, "--output_arrays")


def _choose_signatures(options: argparse.Namespace, flags: Mapping[str, str]) -> None:
    from pathlib import Path

    from tflower.lite.surveying import request_for, usual_signatures

    keys = _listed(flags, "--saved_model_signature_key")
    _set(options, "signature", keys, "--saved_model_signature_key")
    if "--saved_model_tag_set" in flags:
        options.tags = _listed(flags, "--saved_model_tag_set")
    if "--saved_model_dir" in flags and options.signature is None:
        if _is_on(flags, "--enable_v1_converter"):
            options.signature = "serving_default"
        elif not options.plugin:  # The model may not be readable without it.
            options.signature = usual_signatures(Path(options.model), request_for(vars(options)))


def _choose_quantization(options: argparse.Namespace, flags: Mapping[str, str]) -> None:
    from tflower.lite.planning import checked_ops, integer_mode, permits_floats

    ops = checked_ops(_listed(flags, "--target_ops") or "TFLITE_BUILTINS", "--target_ops")
    if mode := integer_mode(ops):
        _set(options, "quantize", mode, "--target_ops")
        options.integer_only |= not permits_floats(ops)
        options.io_type = options.io_type or "float32"
    quantizes = _is_on(flags, "--post_training_quantize") or _is_on(flags, "--quantize_weights")
    if _is_on(flags, "--quantize_to_float16"):
        if not (quantizes or options.quantize):
            raise Error("--quantize_to_float16 has no effect without --post_training_quantize")
        _set(options, "quantize", "float16", "--quantize_to_float16")
    if quantizes and not options.quantize:
        options.quantize = "int8" if options.calibration else "dynamic"
    if word := flags.get("--inference_input_type"):
        if not (kind := _INPUT_TYPES.get(word.lower())):
            raise Error("--inference_input_type takes FLOAT, INT8 or UINT8")
        if kind != "float32" and options.quantize != "int8":
            raise Error(f"--inference_input_type={word} needs --quantize int8")
        if options.quantize:
            options.io_type = kind, options.io_type or "float32"


def _is_on(flags: Mapping[str, str], switch: str) -> bool:
    return flags.get(switch) == "true"


def _listed(flags: Mapping[str, str], flag: str) -> list[str]:
    return [name.strip() for name in flags.get(flag, "").split(",") if name.strip()]


def _set(options: argparse.Namespace, option: str, value: str | list[str], flag: str) -> None:
    own = getattr(options, option)
    if value and own is not None and value not in (own, [own]):
        raise Error(f"{flag} and --{option} contradict each other")
    setattr(options, option, value or own)
