import re
from pathlib import Path

import pytest

import tflower.passes
import tflower.plugins  # noqa: F401
from tests import op_table
from tflower.cli import main
from tflower.dialects import tf
from tflower.rewrite.registry import known_passes

ROOT = Path(__file__).parents[1]


def test_the_op_table_is_what_the_declarations_give():
    page = op_table.page()
    assert op_table.PATH.read_text() == page, "run python -m tests.op_table"
    unlisted = set(tf.DIALECT.ops) - set(re.findall(r"`(\w+)`", page))
    assert unlisted <= {*vars(tf.control_flow), *vars(tf.custom)}


def test_every_pass_and_option_is_documented(capsys):
    pages = {
        "opt": "mlir.md",
        "convert": "converting.md",
        "run": "running.md",
        "diff": "verifying.md",
    }
    for command, page in pages.items():
        with pytest.raises(SystemExit):
            main([command, "--help"])
        listed = capsys.readouterr().out.partition("options:")[2].partition("\n\n")[0]
        flags = set(re.findall(r"^  (?:-\w.*?, )?(--[\w-]+)", listed, re.MULTILINE)) - {"--help"}
        assert len(flags) > 5
        assert flags <= set(re.findall(r"--[\w-]+", (ROOT / "docs" / page).read_text()))
    assert set(known_passes()) <= set(
        re.findall(r"`([\w-]+)`", (ROOT / "docs" / "mlir.md").read_text())
    )
