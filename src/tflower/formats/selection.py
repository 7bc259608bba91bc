"""Applying a request to a module that was read whole, as text and `.tflite` files are."""

from collections.abc import Sequence

from tflower.dialects import func
from tflower.errors import Error
from tflower.formats.request import ONLY_FOR_TENSORFLOW, Request
from tflower.ir import Module, Operation, Value
from tflower.ir.attributes import List
from tflower.ir.graph import shape_of_type


def apply_request(module: Module, request: Request) -> None:
    if request.inputs is not None or request.outputs is not None:
        raise Error(ONLY_FOR_TENSORFLOW)
    keys = [key for function in func.entries(module) for key in function.attrs["signatures"]]
    if (chosen := request.chosen_keys(keys)) is not keys:
        _keep_signatures(module, chosen)
    inputs = [pair for function in func.entries(module) for pair in _inputs(function)]
    request.check_shape_names(dict(inputs))
    for name, value in inputs:
        if name in request.input_shapes or request.has_fixed_shapes:
            value.refine(shape_of_type(request.input_type(name, value.type)))


def _keep_signatures(module: Module, keys: Sequence[str]) -> None:
    """The other entries become private, and so are dropped unless these call them."""
    for function in reversed(func.entries(module)):
        if kept := [key for key in function.attrs["signatures"] if key in keys]:
            function.attrs["signatures"] = List(kept)
            function.unlink()
            module.body.insert(function, before=module.body.first)
        else:
            function.attrs |= {"signatures": List(), "sym_visibility": "private"}


def _inputs(function: Operation) -> list[tuple[str, Value]]:
    names = function.attrs["input_names"] or function.attrs["input_tensors"]
    return list(zip(names, function.regions[0].arguments, strict=False))
