"""Runs each `// RUN: tflower opt %s ... [| filecheck %s ...]` line of the `.mlir` files here.

Besides what its comments check, each function that can run must keep its values, and the output
must print the same when it is parsed again.
"""

import re
import shlex
from pathlib import Path

import pytest
from filecheck.matcher import Matcher
from filecheck.options import parse_argv_options

from tests.harness.text import compare_functions, parse
from tflower.cli import main
from tflower.formats.mlir import print_module
from tflower.rewrite import Observer, observing

ROOT = Path(__file__).parent
FILES = sorted(set(ROOT.rglob("*.mlir")) - set(ROOT.glob("stored/*/*.mlir")))
RUNS = [
    pytest.param(path, line, id=f"{path.relative_to(ROOT).as_posix()}-{number}")
    for path in FILES
    for number, line in enumerate(re.findall(r"^// RUN: (.*)", path.read_text(), re.MULTILINE))
]


class ValueChecker(Observer):
    def __init__(self, rewrite_checker):
        self.rewrite_checker = rewrite_checker
        self.before = []
        self.on_rewrite = rewrite_checker.on_rewrite

    def before_pass(self, name, module):
        self.rewrite_checker.before_pass(name, module)
        self.before.append(module.clone())

    def after_pass(self, name, module):
        self.rewrite_checker.after_pass(name, module)
        compare_functions(self.before.pop(), module)
        text = print_module(module)
        assert print_module(parse(text)) == text


@pytest.mark.parametrize(("path", "line"), RUNS)
def test_file(path, line, tmp_path, rewrite_checker, capsys):
    command, *checks = (shlex.split(part.replace("%s", "'%s'")) for part in line.split(" | "))
    command, *checks = ([w.replace("%s", str(path)) for w in words] for words in (command, *checks))
    assert command[:2] == ["tflower", "opt"]
    assert checks or "--verify-diagnostics" in command, "the line checks nothing"
    output = tmp_path / "output.mlir"
    rewrite_checker.source_may_fail = True
    with observing(ValueChecker(rewrite_checker)):
        status = main([*command[1:], "-o", str(output)])
    assert status == 0, capsys.readouterr().err
    for check in checks:
        assert check[0] == "filecheck"
        options = parse_argv_options([*check, "--input-file", str(output)])
        assert Matcher.from_opts(options).run() == 0, "".join(capsys.readouterr())


def test_every_file_is_run():
    assert FILES
    assert {run.values[0] for run in RUNS} == set(FILES)
