"""TensorFlow's names of devices, and what a module says of those that it will run on."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from tflower.errors import Error, quote
from tflower.ir import Operation
from tflower.ir.attributes import Verbatim

_PART = re.compile(
    r"/job:(?:\*|[a-zA-Z]\w*)"
    r"|/(?:replica|task):(?:\*|\d+)"
    r"|/device:(?P<type>\*|[a-zA-Z]\w*)(?::(?:\*|\d+))?"
    r"|/(?P<short>cpu|gpu|CPU|GPU):(?:\*|\d+)",
    re.ASCII,
)
_MAJOR_VERSION = re.compile(r"\bcc_major\s*=\s*(\d{1,9})\b")
_FIRST_WITH_TENSOR_CORES = 7


class Gpus(NamedTuple):
    """The major compute capability of each GPU, or None where it is not given."""

    versions: tuple[int | None, ...]

    @property
    def are_available(self) -> bool:
        return bool(self.versions)

    @property
    def have_tensor_cores(self) -> bool:
        return all((version or 0) >= _FIRST_WITH_TENSOR_CORES for version in self.versions)


def device_type(name: str) -> str | None:
    """Such as GPU. Empty if the name leaves it open, and None if the name does not parse."""
    found, at = "", 0
    while at < len(name) and name != "/":
        part = _PART.match(name, at)
        if part is None:
            return None
        found, at = part["type"] or (part["short"] or "").upper() or found, part.end()
    return "" if found == "*" else found


def may_run_on_gpu(op: Operation) -> bool:
    name = op.extra.get("device", "")
    return isinstance(name, str) and device_type(name) in ("", "GPU")


def gpus_in(devices: Any) -> Gpus:
    """From a module's `tf.devices`: a list of names, or a dictionary from names to metadata."""
    if not isinstance(devices, tuple | Mapping):
        raise Error("tf.devices must be a list of device names, or a dictionary keyed by them")
    versions = []
    for name in devices:
        kind = device_type(name) if isinstance(name, str) else None
        if kind is None:
            raise Error(f"tf.devices has {quote(str(name))}, which is not the name of a device")
        if kind == "GPU":
            versions.append(_major_version(devices[name] if isinstance(devices, Mapping) else None))
    return Gpus(tuple(versions))


def _major_version(metadata: Any) -> int | None:
    if isinstance(metadata, Verbatim):
        found = _MAJOR_VERSION.search(metadata.text)
        return int(found[1]) if found else None
    version = metadata.get("cc_major") if isinstance(metadata, Mapping) else None
    return version if isinstance(version, int) else None
