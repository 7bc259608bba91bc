"""Which passes run, in which order."""

from collections.abc import Sequence

import tflower.passes  # noqa: F401  (registers them)
from tflower.errors import Error, quote
from tflower.plugins import added_steps

_INLINE = "inline=default-pipeline="

FRONT_END = (
    "merge-functions",
    _INLINE,
    "tf-freeze-variables",
    "tf-canonicalize",
    "cse",
    "plugin-rules",
)
_LEGALIZE_FOR_LITERT = "tfl-legalize-tf=require-all"
_LOWER = (
    "tfl-fuse-rnn",
    "tf-lower-lists",
    "tf-use-nhwc",
    "tfl-prepare-tf",
    _LEGALIZE_FOR_LITERT,
    "cse",
)
_TUNE_FOR_XNNPACK = ("tfl-hoist-projections", "tfl-tune-for-cpu")
_OPTIMIZE = (
    "tfl-optimize=streamline",
    "plugin-rules",
    "loop-invariant-code-motion=for-litert",
    "tfl-keep-unit-axes",
    "tfl-narrow",
)
_OPTIMIZE_AND_TUNE = (*_OPTIMIZE, *_TUNE_FOR_XNNPACK, "cse")
# These work around faults of LiteRT, and any optimisation after them would undo that.
FINISH = (
    "tfl-fit-runtime",
    "tfl-fit-target",
    "tfl-separate-outputs",
    "tfl-protect-shared-memory",
    "tfl-runtime-verify",
)
FINISH_AND_SCHEDULE = (*FINISH, "tfl-schedule")
CHECK_TARGET = ("tfl-target-verify",)
"""After quantization, since a target may have an integer kernel where it has no float one."""

TO_TFLITE = (*FRONT_END, *_LOWER, *_OPTIMIZE_AND_TUNE, *FINISH_AND_SCHEDULE, "tfl-require-builtins")

# Importers give regions and precise types. Text may have neither.
_FROM_TEXT = ("tf-functional-control-flow-to-regions", _INLINE, "tf-shape-inference")
INLINE = _FROM_TEXT[:2]
"""Changes no op that computes."""
TEXT_TO_TF = (*_FROM_TEXT, *FRONT_END)
TEXT_TO_TFLITE = (*TEXT_TO_TF, *_LOWER, *_OPTIMIZE_AND_TUNE, *FINISH_AND_SCHEDULE)
ASSEMBLE = (*_FROM_TEXT, "plugin-rules", *FINISH)
"""For text that is all `tfl`: its ops are written as they are."""

_SIMPLIFY, _TUNE_FOR_XLA = "stablehlo-optimize", "stablehlo-tune-for-cpu"
_TUNING = (_TUNE_FOR_XLA, *_TUNE_FOR_XNNPACK)
LEFT_OUT_FOR = {"cpu": (), "accelerator": _TUNING, None: (_SIMPLIFY, *_TUNING)}
"""By the device that the model is tuned for. With none, StableHLO's floats are not reassociated."""
_EXPORT = (
    "stablehlo-unfuse-batch-norm",  # XLA's own variance cancels.
    _SIMPLIFY,
    _TUNE_FOR_XLA,
    "stablehlo-fit-refinement",
    "cse",
    "stablehlo-add-barriers",
    "stablehlo-prepare-export",
)
_LEGALIZE = (
    "tf-lower-lists=fixed-shapes",
    "tf-shape-inference",
    "xla-prepare-tf",
    "xla-legalize-tf=require-all",
    "cse",
)
TO_STABLEHLO = (*FRONT_END, *_LEGALIZE, *_EXPORT)
TEXT_TO_STABLEHLO = (*_FROM_TEXT, *TO_STABLEHLO)

NARROW = ("symbol-dce", "tf-shape-inference")
"""After a signature or input shapes are chosen in a `.tflite` file."""
REOPTIMIZE = (*_OPTIMIZE, "cse", *FINISH)
TFLITE_TO_TFLITE = (*_OPTIMIZE_AND_TUNE, *FINISH_AND_SCHEDULE)


def with_plugin_passes(pipeline: Sequence[str]) -> list[str]:
    """Each follows the last run of the pass that it names, if this pipeline has that pass."""
    steps = list(pipeline)
    known = {_name(step) for step in (*TO_TFLITE, *TEXT_TO_TFLITE, *TEXT_TO_STABLEHLO, *NARROW)}
    for name, after in reversed(added_steps()):
        if after not in known:
            raise Error(f"convert runs no pass {quote(after)} for {quote(name)} to follow")
        if places := [index for index, step in enumerate(steps) if _name(step) == after]:
            steps.insert(places[-1] + 1, name)
    return steps


def with_custom_ops(pipeline: Sequence[str]) -> list[str]:
    steps = list(pipeline)
    if "tfl-prepare-tf" in steps:
        steps.insert(steps.index("tfl-prepare-tf"), "tfl-make-custom-ops")
    return steps


def for_integers(pipeline: Sequence[str]) -> list[str]:
    """Recurrent layers are fused only on request, since they would then stay in float."""
    left_out = ("tfl-fuse-rnn", *_TUNE_FOR_XNNPACK)
    options = dict.fromkeys(["tfl-fit-runtime", "tfl-fit-target"], "=for-integers")
    options[_LEGALIZE_FOR_LITERT] = " for-integers"
    steps = [step + options.get(step, "") for step in pipeline if step not in left_out]
    if "tfl-prepare-tf" in steps:
        steps.insert(steps.index("tfl-prepare-tf") + 1, "tfl-mark-trained-ranges")
    return steps


def with_fused_rnn(pipeline: Sequence[str]) -> list[str]:
    return [f"{step}=stateless" if step == "tfl-fuse-rnn" else step for step in pipeline]


def _name(step: str) -> str:
    return step.partition("=")[0]
