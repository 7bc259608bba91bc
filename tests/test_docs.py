import re
from pathlib import Path

import pytest

import tflower.passes
import tflower.plugins  # noqa: F401
from tflower.cli import main
from tflower.rewrite.registry import PASSES

ROOT = Path(__file__).parents[1]


def test_every_pass_and_option_is_documented(capsys):
    pages = {"opt": "mlir.md", "convert": "converting.md", "run": "running.md"}
    for command, page in pages.items():
        with pytest.raises(SystemExit):
            main([command, "--help"])
        listed = capsys.readouterr().out.partition("options:")[2].partition("\n\n")[0]
        flags = set(re.findall(r"^  (?:-\w.*?, )?(--[\w-]+)", listed, re.MULTILINE)) - {"--help"}
        assert len(flags) > 5
        assert flags <= set(re.findall(r"--[\w-]+", (ROOT / "docs" / page).read_text()))
    assert set(PASSES) <= set(re.findall(r"`([\w-]+)`", (ROOT / "docs" / "mlir.md").read_text()))
