"""The verifiers accept and reject what jaxlib's do."""

import re
import zlib
from pathlib import Path

import pytest

from tests.dialects.stablehlo.cases import ALL, CASES, Draw
from tests.dialects.stablehlo.xla import is_valid
from tests.harness.building import build
from tests.harness.text import parse
from tflower import Error
from tflower.formats.mlir import print_module

_TYPE = re.compile(r"tensor<((?:[\d?]+x)*)(\w+|complex<\w+>)>")
_NUMBER_IN_PROPERTIES = re.compile(r"(?<![\w<])-?\d+(?![\w.])(?=.*\}>)")


def test_jaxlib_agrees_with_the_expected_errors():
    for part in (Path(__file__).parent / "verification.mlir").read_text().split("// -----"):
        assert is_valid(part) == ("expected-error" not in part), part


def damaged(text, draw):
    """With one type, or one number of an attribute, changed."""
    numbers = list(_NUMBER_IN_PROPERTIES.finditer(text))
    if numbers and draw.integer(0, 1):
        number = draw.choice(numbers)
        other = draw.choice([-1, 0, 1, 2, 7, 2**20, f"{number[0]}, 1"])
        return f"{text[: number.start()]}{other}{text[number.end() :]}"
    tensor = draw.choice(list(_TYPE.finditer(text)))
    parts = [*tensor[1].split("x")[:-1], tensor[2]]
    at = draw.integer(0, len(parts) - 1)
    sizes = [[], ["?"], ["0"], ["5"], ["1", parts[at]]]
    parts[at : at + 1] = [draw.choice(ALL).name] if at == len(parts) - 1 else draw.choice(sizes)
    return text.replace(tensor[0], f"tensor<{'x'.join(parts)}>")


# The dialect leaves it to export to check that a batch norm is of floats.
@pytest.mark.parametrize(
    "name", sorted(CASES.keys() - {"batch_norm_inference", "batch_norm_training"})
)
def test_what_is_accepted_is_valid(name):
    """Not the reverse: some of the specification's rules are ones that jaxlib does not check."""
    draw = Draw(zlib.crc32(name.encode()))
    for _ in range(2):
        function, inputs = CASES[name](draw)
        whole = print_module(build(function, *inputs))
        for text in [damaged(whole, draw) for _ in range(4)]:
            try:
                parse(text)
            except Error:
                continue
            assert is_valid(text), text
