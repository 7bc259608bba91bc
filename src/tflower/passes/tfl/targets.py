"""The runtimes that take only a part of LiteRT's ops. Each is a package under `passes`."""

from importlib import import_module
from typing import Protocol, cast

from tflower.dialects.tfl.runtime import TARGETS, chosen_target, restricted_to
from tflower.ir import Module
from tflower.rewrite import register_pass


class _Runtime(Protocol):
    def fit(self, module: Module, for_integers: bool) -> None:
        """With `for_integers`, the module is in float, and will be quantized and fitted again."""

    def verify(self, module: Module) -> None: ...


def _runtime(target: str) -> _Runtime:
    return cast(_Runtime, import_module(f"tflower.passes.{target}"))


@register_pass("tfl-fit-target", target=TARGETS)
def fit_target(module: Module, *, target: str = "", for_integers: bool = False) -> None:
    """Replace the `tfl` ops that the target does not run by forms that it does, where it can."""
    if name := target or chosen_target.get():
        with restricted_to(name):
            _runtime(name).fit(module, for_integers)


@register_pass("tfl-target-verify", target=TARGETS)
def verify_for_target(module: Module, *, target: str = "") -> None:
    """Reject the `tfl` ops that the target does not run."""
    if name := target or chosen_target.get():
        _runtime(name).verify(module)
