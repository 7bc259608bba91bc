"""The outcomes of a lowering: ops that give the right values on XLA, or a refusal."""

import pytest

from tests.harness import build, random
from tests.harness.xla import exported
from tflower import Error
from tflower.pipelines import TO_STABLEHLO
from tflower.rewrite import observing, run_passes


def at_sizes(body, *inputs, sizes):
    """As `exported`, with each of `sizes` in turn for every dynamic size of the input types."""
    calls = [
        [
            random(*[size if n is None else n for n in x.shape], dtype=x.element.dtype)
            for x in inputs
        ]
        for size in sizes
    ]
    return exported(body, *inputs, calls=calls)


def refusal(body, *inputs):
    module = build(body, *inputs)
    with observing(None), pytest.raises(Error) as raised:  # Random sizes would not be valid.
        run_passes(module, TO_STABLEHLO)
    return str(raised.value)
