"""The runtimes by name. The file of each has the members of `Runtime`."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from tflower.ir import Array, Module
from tflower.runtimes import litert, reference, xla


class Runtime(Protocol):
    @property
    def FORMAT(self) -> str | None:
        """What to load a model as, to run it here. None is any dialect."""

    def run(self, module: Module, calls: Sequence[Sequence[Array]]) -> list[list[Array]]:
        """Call the first entry with each list of inputs. Variables last from call to call."""


RUNTIMES: Mapping[str, Runtime] = {"reference": reference, "litert": litert, "xla": xla}
