import os

import pytest

import tflower
from tflower.isolation import isolated


def test_a_result_comes_back_and_a_log_does_not(capfd):
    assert isolated("it fails", os.write, 1, b"noise") == 5
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "call, message",
    [
        ((os.abort,), r"it crashed \(Abort.*\)"),
        (
            (exec, "import os; os.write(2, b'F0 Check failed: a < b\\nat 0x1'); os.abort()"),
            r"it crashed \(Check failed: a < b\)",
        ),
        ((os._exit, 3), "it ended with status 3"),
        ((exec, "raise RuntimeError('cause\\ndump')"), "cause"),
        ((exec, "raise MemoryError"), "MemoryError"),
    ],
)
def test_any_failure_is_a_short_error(call, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # Where a core file would go.
    with pytest.raises(tflower.Error, match=f"^it fails: {message}$"):
        isolated("it fails", *call)


def test_no_module_is_imported_from_the_working_folder(tmp_path, monkeypatch):
    """It may be a model's folder, and a model's files are data."""
    (tmp_path / "pickle.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    assert isolated("it fails", abs, -1) == 1
