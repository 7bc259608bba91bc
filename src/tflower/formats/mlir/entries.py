"""Reading a text as a model: which functions users call, and under which names."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tflower.dialects import func
from tflower.errors import Error, quote
from tflower.formats.mlir.parser import parse_module
from tflower.formats.mlir.sources import read_source
from tflower.formats.request import DEFAULT_SIGNATURE
from tflower.ir import Module, Operation, UndeclaredOp
from tflower.ir.attributes import List, Symbol, symbols_of
from tflower.ir.locations import Source

_NAMES = ("signatures", "input_names", "output_names", "input_tensors", "output_tensors")
_ROLES = (("input", "arg_attrs"), ("output", "res_attrs"))


def read_mlir(path: Path) -> Module:
    return parse_model(read_source(path))


def parse_model(source: Source) -> Module:
    module = parse_module(source)
    module.verify(refine=True)
    ops = module.body.walk()
    for op in ops:
        _refuse_unknown_attributes(op)
        if op.definition.name == "tensor.cast":
            _drop_cast(op)
    if not any(map(_is_named, func.entries(module))):
        _name_entries(module, {name for op in ops for name in symbols_of(op)})
    if not func.entries(module):
        raise Error("it has no public function to convert")
    module.verify()
    keys = Counter(key for entry in func.entries(module) for key in entry.attrs["signatures"])
    if repeated := [key for key, count in keys.items() if count > 1]:
        raise Error(f"two of its signatures have the key {quote(repeated[0])}")
    return module


def _drop_cast(op: Operation) -> None:
    if len(op.operands) == len(op.results) == 1 and op.operands[0].element is op.result.element:
        op.result.replace_uses(op.operands[0])
        op.erase()


def _refuse_unknown_attributes(op: Operation) -> None:
    """`opt` carries one along. Here it may be misspelt, and a default would take its place."""
    definition = op.definition
    if isinstance(definition, UndeclaredOp) or definition.dialect is func.DIALECT:
        return
    for name in op.extra.keys() - definition.dialect.neutral_attributes:
        if not name.startswith("_") and "." not in name:
            raise op.location.error(f"its attribute {quote(name)} is not supported")


def _is_named(function: Operation) -> bool:
    return any(function.attrs[names] for names in _NAMES)


def _name_entries(module: Module, used: set[Symbol]) -> None:
    """By upstream's attributes, or else by position. Upstream's helpers are often public too."""
    public = func.entries(module)
    marks = {"tf.entry_function", "tf_saved_model.exported_names"}
    helpers = used - {"main"}
    entries = [f for f in public if marks & f.extra.keys() or f.attrs["sym_name"] not in helpers]
    for function in set(public) - set(entries):
        function.attrs["sym_visibility"] = "private"
    for function in entries:
        name = function.attrs["sym_name"]
        default = DEFAULT_SIGNATURE if len(entries) == 1 or name == "main" else name
        keys = function.extra.get("tf_saved_model.exported_names")
        function.attrs["signatures"] = List(keys if keys and isinstance(keys, tuple) else [default])
        _name_values(function)
    first = next((f for f in entries if DEFAULT_SIGNATURE in f.attrs["signatures"]), None)
    if first:
        first.unlink()
        module.body.insert(first, before=module.body.first)


def _name_values(function: Operation) -> None:
    body = function.regions[0]
    for (role, each), values in zip(_ROLES, (body.arguments, body.yielded), strict=True):
        listed = _entry(function.extra.get("tf.entry_function"), f"{role}s")
        tensors = [name.strip() for name in listed.split(",")] if _is_name(listed) else []
        if len(tensors) not in (0, len(values)):
            problem = f"has {len(values)} {role}s, but tf.entry_function names {len(tensors)}"
            raise function.location.error(problem)
        function.attrs[f"{role}_tensors"] = List(tensors)
        attributes = function.extra.get(each)
        paths = [
            _entry(given, "tf_saved_model.index_path")
            for given in (attributes if isinstance(attributes, tuple) else ())
        ]
        choices = (
            [path[0] for path in paths if isinstance(path, tuple) and len(path) == 1],
            tensors,
            [f"{role}_{index}" for index in range(len(values))],
        )
        function.attrs[f"{role}_names"] = next(
            List(names)
            for names in choices
            if len(names) == len(set(names)) == len(values) and all(map(_is_name, names))
        )


def _is_name(name: object) -> bool:
    return isinstance(name, str) and name != ""


def _entry(dictionary: object, name: str) -> Any:
    return dictionary.get(name) if isinstance(dictionary, Mapping) else None
