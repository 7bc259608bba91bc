"""The two outcomes of a lowering: builtins that give the right values, or a refusal."""

import pytest

from tests.harness import build, check_conversion
from tflower import Error
from tflower.pipelines import TO_TFLITE
from tflower.rewrite import run_passes


def builtins(body, *inputs, **options):
    """What `body` becomes, with spaces between the names, once LiteRT has run it correctly."""
    return " ".join(check_conversion(body, *inputs, **options).ops)


def refusal(body, *inputs):
    module = build(body, *inputs)
    with pytest.raises(Error) as raised:
        run_passes(module, TO_TFLITE)
    return str(raised.value)
