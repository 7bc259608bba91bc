import re
import subprocess
import sys
from pathlib import Path

import pytest

from tflower.cli import main
from tflower.rewrite.registry import known_passes

TEXT = """func.func @main(%x: tensor<?xf32>) -> tensor<*xf32> {
  %0 = "tf.Exp"(%x) : (tensor<?xf32>) -> tensor<*xf32>
  %1 = "tf.Exp"(%x) : (tensor<?xf32>) -> tensor<*xf32>
  %2 = "tf.Mul"(%0, %1) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %2 : tensor<*xf32>
}
"""
INVALID = TEXT.replace('"tf.Mul"', '"tf.Neg"')


@pytest.fixture
def opt(tmp_path, monkeypatch, capsys):
    """Runs the command on a text, and gives what it printed and what it complained of."""
    monkeypatch.chdir(tmp_path)

    def run(*flags, text=TEXT, status=0):
        Path("in.mlir").write_bytes(text if isinstance(text, bytes) else text.encode())
        try:
            assert main(["opt", "in.mlir", *flags]) == status
        except SystemExit as usage:
            assert usage.code == status == 2
        return capsys.readouterr()

    return run


def test_standard_input_and_a_diagnostic_from_a_real_process():
    command = [sys.executable, "-m", "tflower", "opt", "-", "--cse"]
    good, bad = (
        subprocess.run(command, input=text, capture_output=True, text=True)
        for text in (TEXT, INVALID)
    )
    assert (good.returncode, good.stderr, good.stdout.count("tf.Exp")) == (0, "", 1)
    assert (bad.returncode, bad.stdout) == (1, "")
    assert bad.stderr.startswith("<stdin>:4:8: error: tf.Neg: has 2 inputs")


@pytest.mark.parametrize(
    "flags",
    [
        ["--cse", "--tf-shape-inference=input-arg-shapes=4 max-iterations=2"],
        ["--pass-pipeline", "cse, tf-shape-inference{input-arg-shapes=4}"],
        ["-cse", "-tf-shape-inference={input-arg-shapes=4}"],
        ["--pass-pipeline=builtin.module(func.func(cse), tf-shape-inference{input-arg-shapes=4})"],
    ],
)
def test_passes_and_options_as_upstream_spells_them(flags, opt):
    out = opt(*flags).out
    assert "@main(%arg0: tensor<4xf32>) -> tensor<4xf32>" in out
    assert '"tf.Mul"(%0, %0)' in out


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--canonicalise", "did you mean '--canonicalize'?"),
        ("--cse=depth=1", "cse has no option 'depth'"),
        ("--tf-shape-inference=max-iterations=-3", "must be a count, not '-3'"),
        ("--tfl-legalize-tf=require-all=maybe", "must be true or false"),
        ("other.mlir", "unrecognized argument: 'other.mlir'"),
    ],
)
def test_a_bad_pass_is_a_usage_error(flag, message, opt):
    assert message in opt(flag, status=2).err


@pytest.mark.parametrize(
    ("shapes", "message"),
    [("2:2", "@main of 2 arguments"), ("2x2", "is no shape"), ("2,2", "cannot be tensor<2x2xf32>")],
)
def test_argument_shapes_must_fit(shapes, message, opt):
    assert message in opt(f"--tf-shape-inference=input-arg-shapes={shapes}", status=1).err


def test_no_verify_only_parses_and_prints(opt):
    assert '"tf.Neg"(%0, %1)' in opt("--no-verify", text=INVALID).out
    assert "in.mlir:4:8: error" in opt("--no-verify", "--cse", text=INVALID, status=1).err


def test_a_file_as_windows_saves_it(opt):
    assert opt(text=b"\xef\xbb\xbf" + TEXT.replace("\n", "\r\n").encode()).out == opt().out


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"ML\xefR\x0b", "in.mlir: it is MLIR bytecode"),
        (TEXT.encode("utf-16"), "not text in UTF-8"),
    ],
)
def test_other_files_are_called_what_they_are(content, message, opt):
    assert message in opt(text=content, status=1).err


def test_a_missing_file(capsys):
    assert main(["opt", "nowhere.mlir"]) == 1
    assert "nowhere.mlir: cannot read" in capsys.readouterr().err


def test_each_part_is_run_alone_and_keeps_its_line_numbers(opt):
    out, err = opt("--split-input-file", text="// -----\n".join([TEXT, INVALID, TEXT]), status=1)
    assert (out.count("func.func @main"), out.count("// -----\n")) == (2, 2)
    assert err.startswith("in.mlir:11:8: error")


@pytest.mark.parametrize(
    ("text", "messages"),
    [
        (INVALID, ["4:8: error: unexpected error: tf.Neg"]),
        ("// expected-error@+4 {{has 2}}\n" + TEXT, ["1:4: error: this expected error did not"]),
        ("// expected-error@+4 {{other}}\n" + INVALID, ["unexpected error", "did not occur"]),
        ("// expected-error@+3 {{has 2}}\n" + INVALID, ["unexpected error", "did not occur"]),
        ("// expected-error-re {{{{(}}}}\n" + TEXT, ["is no regular expression"]),
    ],
)
def test_diagnostics_must_be_just_the_expected_ones(text, messages, opt):
    err = opt("--verify-diagnostics", text=text, status=1).err
    assert all(message in err for message in messages)


def test_the_output_is_replaced_only_on_success(opt):
    assert opt("-o", "out.mlir").out == ""
    written = Path("out.mlir").read_text()
    opt("-o", "out.mlir", text=INVALID, status=1)
    assert Path("out.mlir").read_text() == written == opt().out


def test_dumps_and_times_go_to_standard_error(opt):
    out, err = opt("--cse", "--tfl-legalize-tf", "--print-ir-after-all", "--timing")
    assert out == opt("--cse", "--tfl-legalize-tf").out
    order = r"After cse .*tf\.Exp.*After tfl-legalize-tf .*tfl\.exp.*% +cse\n.*100\.0% +total"
    assert re.search(order, err, re.DOTALL)


def test_large_constants_can_be_left_out(opt):
    text = "%0 = arith.constant dense<[1, 2, 3]> : tensor<3xi32>"
    assert "__elided__" in opt("--mlir-elide-elementsattrs-if-larger=2", text=text).out
    assert "__elided__" not in opt("--mlir-elide-elementsattrs-if-larger=3", text=text).out


def test_every_pass_is_listed_with_a_description(capsys):
    assert main(["opt", "--list-passes"]) == 0
    out = capsys.readouterr().out
    assert sorted(re.findall(r"^--(\S+) +[A-Z]", out, re.MULTILINE)) == sorted(known_passes())
    assert "max-iterations=N (default: 10)" in out
