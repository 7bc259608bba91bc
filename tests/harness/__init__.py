"""What the tests share: building IR, running it on both runtimes, and checking rewrites."""

from tests.harness.building import body_of, build, ops_of, random, tensor
from tests.harness.comparing import assert_close
from tests.harness.running import LiteRT, check_conversion, interpret, rewritten, to_bytes

__all__ = [
    "LiteRT",
    "assert_close",
    "body_of",
    "build",
    "check_conversion",
    "interpret",
    "ops_of",
    "random",
    "rewritten",
    "tensor",
    "to_bytes",
]
