"""Dropping what a file said of its precision, when that is about to change."""

from collections.abc import Mapping
from typing import Any

from tflower.formats.tflite import metadata, notes
from tflower.ir import Module
from tflower.ir.attributes import Dictionary

_STALE_METADATA = ("CONVERSION_METADATA", "reduced_precision_support")
"""The first lists the converter's optimisations. By the second, XNNPACK may compute in f16."""
_STALE_DETAILS = ("min", "max")
_WITH_DETAILS = (notes.TENSORS, notes.SUBGRAPH, notes.SUBGRAPHS)


def forget_precision(module: Module) -> None:
    if notes.METADATA in module.attrs:
        entries = metadata.entries(module.attrs, notes.METADATA)
        kept = (metadata.entry(name, data) for name, data in entries if name not in _STALE_METADATA)
        module.attrs[notes.METADATA] = tuple(kept)
    for op in module.body.walk():
        if names := op.extra.keys() & _WITH_DETAILS:
            op.extra = {**op.extra, **{name: _without_ranges(op.extra[name]) for name in names}}


def _without_ranges(note: Any) -> Any:
    if isinstance(note, Mapping):
        return Dictionary(
            {k: _without_ranges(v) for k, v in note.items() if k not in _STALE_DETAILS}
        )
    return tuple(map(_without_ranges, note)) if type(note) is tuple else note
