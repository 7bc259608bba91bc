"""Keeping the files that a model names inside its own folder."""

import os
from pathlib import Path


def is_inside(path: Path, main: Path) -> bool:
    """Whether `path`, with links followed, is in the folder of the model's `main` file.

    In a download cache or a build tree every file is a link, so the folder that `main` leads to
    counts as well.
    """
    try:
        target = Path(os.path.realpath(path))
    except ValueError:  # No file has such a name.
        return False
    folders = Path(os.path.realpath(main.parent)), Path(os.path.realpath(main)).parent
    return any(map(target.is_relative_to, folders))
