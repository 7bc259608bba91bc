import io
import signal
import threading
from contextvars import ContextVar

import numpy as np
import pytest

from tests.harness import random
from tflower.errors import Error
from tflower.formats import streaming as module
from tflower.formats.files import write_atomically
from tflower.formats.streaming import streaming
from tflower.formats.threads import on_two_threads
from tflower.ir import dense, views
from tflower.ir.dense import Stored
from tflower.ir.types import F32


class Pipe(io.BytesIO):
    def seekable(self):
        return False

    def seek(self, *_):
        raise io.UnsupportedOperation


def write(constants, file):
    with streaming(file, sum(4 * constant.size + 1 for constant in constants)) as write_elements:
        for constant in constants:
            file.write(b"|")
            write_elements(constant)
    file.write(b".")


@pytest.mark.parametrize("most_in_pairs", [1, 70_000, 1 << 22])
def test_every_kind_of_file_gets_the_same_bytes(most_in_pairs, monkeypatch, tmp_path):
    monkeypatch.setattr(module, "_MOST_ELEMENTS_IN_PAIRS", most_in_pairs)
    monkeypatch.setattr(module, "_WORTH_RESERVING", 1)
    monkeypatch.setattr(views, "LARGEST_BAND", 10_000)
    constants = [dense(random(rows, 300)).transpose((1, 0)) for rows in (200, 1, 300, 60, 250)]
    constants += [constants[0].scaled(random(200)).reshape((60_000,))]
    expected = b"".join(b"|" + constant.array().tobytes() for constant in constants) + b"."
    for file in (io.BytesIO(), Pipe(), (tmp_path / "out").open("w+b")):
        with file:
            write(constants, file)
            file.flush()
            is_real = not isinstance(file, io.BytesIO)
            assert ((tmp_path / "out").read_bytes() if is_real else file.getvalue()) == expected


@pytest.mark.parametrize(
    "problem, message",
    [(Error("it is corrupt"), "it is corrupt"), (OSError(28, "Disk full"), "write .*: Disk full")],
)
def test_a_failure_on_the_second_thread_loses_nothing(problem, message, tmp_path):
    both = threading.Barrier(2, timeout=30)

    def load():
        both.wait()
        if threading.current_thread() is not threading.main_thread():
            raise problem
        return np.zeros(1 << 16, np.float32)

    (path := tmp_path / "out").write_text("old")
    with pytest.raises(Error, match=message), write_atomically(path) as file:
        write([Stored(F32, (1 << 16,), n, load, int) for n in range(2)], file)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_the_error_is_that_of_the_first_item_even_if_it_comes_last():
    second_has_failed = threading.Event()

    def work(item):
        if item == 0:
            second_has_failed.wait(30)
        second_has_failed.set()
        raise Error(f"item {item}")

    with pytest.raises(Error, match="item 0"):
        on_two_threads(work, range(10))


def test_an_interrupt_leaves_no_thread():
    both, before = threading.Barrier(2, timeout=30), threading.enumerate()

    def work(_):
        both.wait()
        if threading.current_thread() is threading.main_thread():
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        on_two_threads(work, range(2))
    assert threading.enumerate() == before


def test_both_threads_see_the_callers_context():
    both, setting, seen = threading.Barrier(2, timeout=30), ContextVar("setting"), []
    setting.set("ours")
    on_two_threads(lambda _: (both.wait(), seen.append(setting.get())), range(2))
    assert seen == ["ours", "ours"]


def test_without_a_thread_to_spare_the_caller_does_all(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    on_two_threads((done := []).append, range(5))
    assert done == [0, 1, 2, 3, 4]
