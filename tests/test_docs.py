import re
import runpy
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import tflower.passes
import tflower.plugins
from tests import op_table
from tests.formats.keras import archive
from tests.formats.tensorflow.graphs import graph, node, placeholder
from tests.harness import LiteRT, check_conversion, tensor
from tests.harness.xla import exported
from tests.models import path_of
from tflower.cli import main
from tflower.dialects import tf
from tflower.rewrite.registry import known_passes

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^    (?:\$ )?(tflower [a-z-](?:.*\\\n)*.*)|^```python\n((?s:.*?))^```", re.M)
# The one quotes our own source, and the tests of plugins run the other.
NOT_RUN = {"architecture.md", "extending.md"}


def test_the_op_table_is_what_the_declarations_give():
    page = op_table.page()
    assert op_table.PATH.read_text() == page, "run python -m tests.op_table"
    unlisted = set(tf.DIALECT.ops) - set(re.findall(r"`(\w+)`", page))
    assert unlisted <= {*vars(tf.control_flow), *vars(tf.custom)}


def test_every_pass_and_option_is_documented(capsys):
    pages = {
        "opt": "mlir.md",
        "convert": "converting.md",
        "inspect": "inspecting.md",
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


@pytest.fixture(scope="module")
def users_folder(tmp_path_factory):
    """The files that the examples name, and the variables that they take for granted."""
    folder = tmp_path_factory.mktemp("docs")
    shutil.copytree(ROOT / "examples/shapes/saved_model", folder / "saved_model")
    shutil.copy(path_of("frozen_binary"), folder / "frozen.pb")
    archive.written("core.dense-3", folder, ".keras")
    archive.written("core.dense-2", folder, ".h5").rename(folder / "old_model.h5")
    trained = graph(placeholder("x", 1, 4), node("y", "FakeQuantWithMinMaxArgs", "x"))
    (folder / "quantization_aware.pb").write_bytes(trained.SerializeToString())
    tflower.convert(folder / "saved_model", folder / "model.tflite")
    draw = runpy.run_path(ROOT / "examples/shapes/drawing.py")["draw"]
    images, _ = draw(16, np.random.default_rng(0))
    for name in ("samples.npz", "data.npz"):
        np.savez(folder / name, image=images)
    interpreter, _ = LiteRT((folder / "model.tflite").read_bytes()).interpreters
    (expected,) = interpreter.get_signature_runner("serving_default")(image=images).values()
    return folder, {"np": np, "images": images, "expected": expected}


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.name not in NOT_RUN and EXAMPLE.search(page.read_text())],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, users_folder, tmp_path, monkeypatch):
    folder, variables = users_folder
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "work"))
    names = {"tf": tf, "tensor": tensor, "check_conversion": check_conversion, "exported": exported}
    names |= variables
    for command, program in EXAMPLE.findall(page.read_text()):
        if command:
            assert main(shlex.split(command.replace("\\\n", ""), comments=True)[1:]) == 0, command
        else:
            exec(program, names)
    for name, test in names.items():
        if name.startswith("test_"):
            test()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        text = (page.parent / path if path else page).read_text()
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        anchors = [re.sub(r"[^\w -]", "", line).lower().replace(" ", "-") for line in headings]
        assert not anchor or anchor in anchors, f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\(docs/([\w-]+\.md)\)", (ROOT / "README.md").read_text())
    assert set(listed) == {page.name for page in PAGES[1:]}
