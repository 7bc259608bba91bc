"""What runs a model. Each runtime's file has the members of `Runtime`."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from tflower.ir import Array, Module
from tflower.runtimes import litert, reference, xla
from tflower.runtimes.entry import Entry


class Runtime(Protocol):
    @property
    def FORMAT(self) -> str | None:
        """What to load a model as, to run it here. None is any dialect."""

    def run(
        self, module: Module, entry: Entry, calls: Sequence[Sequence[Array]]
    ) -> list[list[Array]]:
        """The outputs for each call's inputs. Variables keep their values between the calls."""


RUNTIMES: Mapping[str, Runtime] = {"reference": reference, "litert": litert, "xla": xla}
