"""Where the IR keeps what a file says, but that is no part of what its ops compute.

Text can change any of it, so whoever reads a note says what kind it must be.
"""

from collections.abc import Mapping
from typing import Any, TypeVar

from tflower.dialects.tfl.dialect import RECORDED_VERSION, REVERSED_TENSORS, TENSOR_NOTES
from tflower.errors import Error

SCHEMA_VERSION = "tfl.schema_version"
"""On a module from a file, whose constants keep their names and which gains no signatures."""
DESCRIPTION = "tfl.description"
METADATA = "tfl.metadata"
UNNAMED_METADATA = "tfl.unnamed_metadata"
ASSOCIATED_FILES = "tfl.associated_files"
SIGNATURE_ORDER = "tfl.signature_order"
OPERATOR_VERSIONS = "tfl.operator_versions"
"""The highest version of each builtin, for which the recorded runtime version holds."""
OPERATOR_ORDER = "tfl.operator_order"
"""A checksum of the operators, to which the recorded control dependencies refer by number."""

SUBGRAPH = "tflower.subgraph"
"""On a function: its subgraph's `index`, `name`, `debug_metadata_index` and `inputs`' details."""
SUBGRAPHS = "tflower.subgraphs"
"""On an op with regions: the same for each."""
SIGNATURE_MAPS = "tflower.signature_maps"
"""On a function, by key: the names and positions of a signature that differs from the function."""
TENSORS = TENSOR_NOTES
REVERSED = REVERSED_TENSORS
INTERMEDIATES = "tflower.intermediates"
VERSION = RECORDED_VERSION
INPUT_COUNT = "tflower.input_count"
"""The op lists only this many inputs. The others are absent."""
MUTATING_INPUTS = "tflower.mutating_variable_inputs"
DEBUG_INDEX = "tflower.debug_metadata_index"
PASSED_IN = "tflower.passed_in"
"""On a constant that branches take as an input. If they held it, LiteRT would compute with it ahead
of the run, and it cannot give such results from a branch."""

_T = TypeVar("_T")


def note(notes: Mapping[str, Any], name: str, kind: type[_T], default: _T) -> _T:
    value = notes.get(name, default)
    if not isinstance(value, kind):
        raise Error(f"the attribute {name} has the wrong type")
    return value


def listed(notes: Mapping[str, Any], name: str, kind: type) -> tuple[Any, ...]:
    if name not in notes:
        return ()
    items: tuple[Any, ...] = note(notes, name, tuple, ())
    if not all(isinstance(item, kind) for item in items):
        raise Error(f"the attribute {name} has an item of the wrong type")
    return items


def section(notes: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    value = notes.get(name, {})
    if not isinstance(value, Mapping):
        raise Error(f"the attribute {name} must be a dictionary")
    return value
