"""Reading the members of a zip without unpacking more than they declare."""

import zipfile
from typing import IO

from tflower.errors import Error, quote

METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    """Read it by `read(size)`. Without a size, or with bzip2 or LZMA, `zipfile` has no bound."""
    if member.compress_type not in METHODS:
        raise Error(f"{quote(member.filename)} is compressed by a method other than deflate")
    return archive.open(member)
