"""Building the entry function of a Keras model."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from tflower.dialects import func, tf
from tflower.dialects.tf.casting import cast_to
from tflower.errors import Error, Unsupported
from tflower.formats.keras.archive import Folder, Zip
from tflower.formats.keras.calls import Call, apply
from tflower.formats.keras.function import Function
from tflower.formats.keras.h5_format import open_h5
from tflower.formats.keras.inputs import declared_inputs, keys_of
from tflower.formats.keras.keras_format import open_keras
from tflower.formats.keras.kinds import Description
from tflower.formats.keras.nests import flatten, unwrapped
from tflower.formats.keras.paths import folder_of, is_hdf5, is_zip
from tflower.formats.keras.reader import Reader
from tflower.formats.keras.saved import Saved
from tflower.formats.keras.tree import Layer, blaming
from tflower.formats.request import DEFAULT_SIGNATURE, ONLY_FOR_TENSORFLOW, Request
from tflower.ir import Location, Module, Region, Value
from tflower.ir.graph import arithmetic_dialect
from tflower.ir.types import HALVES


def open_saved(path: Path) -> Saved:
    if folder := folder_of(path):
        return open_keras(Folder(folder))
    if is_zip(path):
        return open_keras(Zip(path))
    if is_hdf5(path):
        return open_h5(path)
    raise Error(
        f"it is neither HDF5 nor a zip, as a Keras file is; it has {path.stat().st_size:,} bytes"
    )


def import_model(path: Path, request: Request, described: Sequence[Description]) -> Module:
    if request.inputs is not None or request.outputs is not None:
        raise Error(f"{ONLY_FOR_TENSORFLOW}; a Keras model has its own")
    request.chosen_keys([DEFAULT_SIGNATURE])
    saved = open_saved(path)
    token = arithmetic_dialect.set(tf.DIALECT)
    try:
        # A number in a configuration may overflow its tensor's type, as it does in Keras.
        with np.errstate(all="ignore"):
            model = Reader(saved.version, described).model(saved.model)
            with blaming(model.location):
                saved.give_weights(model)
                return _build(model, saved, request)
    finally:
        arithmetic_dialect.reset(token)


def _build(model: Layer, saved: Saved, request: Request) -> Module:
    declared = declared_inputs(model)
    input_names = _distinct([name for name, _ in declared])
    request.check_shape_names(input_names)
    region = Region(map(request.input_type, input_names, (tensor for _, tensor in declared)))
    has_fixed_batch = any(tensor.shape and tensor.shape[0] for _, tensor in declared)
    function = Function(region, saved.version, saved.backend, saved.is_standalone, has_fixed_batch)
    call = Call(function, model)
    inputs = [call.typed(x, x.element) for x in region.arguments]
    function.place([value.op for value in inputs], model.location)
    outputs = apply(function, model, [unwrapped(inputs)], {})
    output_names = _distinct(keys_of(outputs) or _last_layers(model, outputs))
    results = []
    for name, value in zip(output_names, flatten(outputs), strict=True):
        if not isinstance(value, Value):
            raise Unsupported("one of its outputs is not a tensor")
        results.append(cast_to(value, call.element_of(value)))
        function.place([results[-1].op], Location(name, "Cast"))
    region.add(func.return_.build(results, location=Location(DEFAULT_SIGNATURE)))
    module, names = Module(), {"input_names": input_names, "output_names": output_names}
    module.halves = frozenset(HALVES).intersection(function.elements.values())
    func.define(module, DEFAULT_SIGNATURE, region, signatures=(DEFAULT_SIGNATURE,), **names)
    return module


def _last_layers(model: Layer, outputs: Any) -> list[str]:
    if model.wiring:
        return [reference.layer for reference in flatten(model.wiring.outputs)]
    last = model.children()[-1].name if model.class_name == "Sequential" else "output"
    return [last] * len(flatten(outputs))


def _distinct(names: Sequence[str]) -> tuple[str, ...]:
    """A repeated name is numbered, as Keras 2 does: `lstm`, `lstm_1`."""
    taken, numbers = set(names), {name: count(1) for name in names}
    chosen: dict[str, None] = {}
    for name in names:
        if name in chosen:
            name = next(new for n in numbers[name] if (new := f"{name}_{n}") not in taken)
            taken.add(name)
        chosen[name] = None
    return tuple(chosen)
