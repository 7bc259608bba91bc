"""Which passes run, in which order."""

import tflower.passes  # noqa: F401  (registers them)

FRONT_END = (
    "merge-functions",
    "inline",
    "tf-freeze-variables",
    "tf-canonicalize",
    "cse",
)

TO_TFLITE = (
    *FRONT_END,
    "tf-use-nhwc",
    "tfl-prepare-tf",
    "tfl-legalize-tf=require-all",
    "cse",
    "tfl-optimize",
    "cse",
    "tfl-separate-outputs",
    "tfl-protect-shared-memory",
    "tfl-require-builtins",
    "tfl-runtime-verify",
)
