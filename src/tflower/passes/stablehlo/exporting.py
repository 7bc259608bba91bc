"""Giving a module the form that StableHLO's consumers expect: `@main`, and no TensorFlow."""

from collections.abc import Mapping
from typing import Any

from tflower.dialects import func
from tflower.errors import Error, quote_all
from tflower.ir import Module
from tflower.ir.attributes import Dictionary
from tflower.passes.stablehlo.target import STABLEHLO
from tflower.rewrite import require_legal

_MAIN = "main"
_TENSORFLOWS = ("tf.", "tf_", "tfl.")


def prepare_export(module: Module) -> None:
    require_legal(module, STABLEHLO)
    entries = func.entries(module)
    if len(entries) != 1:
        names = quote_all(entry.attrs["sym_name"] for entry in entries)
        raise Error(f"StableHLO has one entry function, but the public ones here are {names}")
    (entry,) = entries
    if module.body.find_symbol(_MAIN) not in (None, entry):
        raise Error(f"the entry function must be @{_MAIN}, but another has that name")
    entry.unlink()
    entry.attrs["sym_name"] = _MAIN
    module.body.insert(entry, before=module.body.first)
    module.attrs = _without_tensorflow(module.attrs)
    for op in module.body.walk():
        if op.extra:
            op.extra = _without_tensorflow(op.extra)


def _without_tensorflow(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Other tools cannot parse some of these, and need none."""
    kept = {name: v for name, v in attributes.items() if not name.startswith(_TENSORFLOWS)}
    for name in kept.keys() & {"arg_attrs", "res_attrs"}:
        each = kept.pop(name)
        if isinstance(each, tuple) and all(isinstance(given, Mapping) for given in each):
            each = tuple(Dictionary(_without_tensorflow(given)) for given in each)
            kept |= {name: each} if any(each) else {}
    return kept
