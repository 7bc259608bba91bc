import os
from pathlib import Path

import numpy as np
import pytest

from tflower.errors import Error
from tflower.formats.files import write_atomically
from tflower.formats.mapped import MappedFile, Skimmer

CONTENT = np.random.default_rng(0).bytes(300_000)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "file").write_bytes(CONTENT)
    return tmp_path / "file"


def write(path):
    with write_atomically(path) as file:
        file.write(b"new")


@pytest.mark.parametrize("offset, size", [(0, 0), (7, 9), (0, 300_000), (70_001, 229_999)])
def test_a_part_is_read_and_cannot_be_written(path, offset, size):
    part = MappedFile(path).read(offset, size)
    assert part.tobytes() == CONTENT[offset : offset + size]
    assert not part.flags.writeable


@pytest.mark.parametrize("offset, size", [(-1, 1), (5, -1), (299_999, 2), (2**62, 2**62)])
def test_a_part_outside_the_file_is_refused(path, offset, size):
    with pytest.raises(Error, match="file is truncated: it has 300,000 bytes"):
        MappedFile(path).read(offset, size)


@pytest.mark.parametrize(
    "failure, seen", [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "Disk full"), Error)]
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(path, failure, seen):
    with pytest.raises(seen), write_atomically(path) as file:
        file.write(b"new")
        raise failure
    assert path.read_bytes() == CONTENT
    assert list(path.parent.iterdir()) == [path]


def test_writing_keeps_a_link_and_the_permissions(path):
    path.chmod(0o640)
    link = path.with_name("link")
    link.symlink_to(path)
    write(link)
    assert (link.is_symlink(), path.read_bytes(), path.stat().st_mode & 0o777) == (
        True,
        b"new",
        0o640,
    )


def test_the_longest_name_can_be_written(tmp_path):
    write(tmp_path / ("n" * 255))
    assert (tmp_path / ("n" * 255)).read_bytes() == b"new"


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: path.symlink_to(path)])
def test_only_a_regular_file_is_replaced(make, tmp_path):
    make(tmp_path / "out")
    with pytest.raises(Error, match="it is not a regular file"):
        write(tmp_path / "out")


@pytest.mark.skipif(not Path("/proc/self/smaps").exists(), reason="only Linux tells")
def test_skimming_lets_go_of_the_pages_behind_it(tmp_path):
    (path := tmp_path / "large").write_bytes(CONTENT * 200)
    skimmer = Skimmer(MappedFile(path))
    for offset in range(0, len(skimmer.data), 30_000):
        skimmer.visit(offset)
        assert skimmer.data[offset] == CONTENT[offset % len(CONTENT)]
    mapping = Path("/proc/self/smaps").read_text().partition(str(path))[2]
    assert 1000 * int(mapping.partition("Rss:")[2].split()[0]) < len(skimmer.data) / 3
