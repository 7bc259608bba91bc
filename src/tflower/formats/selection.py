"""Applying a request to a module that was read whole, as text and `.tflite` files are."""

from tflower.dialects import func
from tflower.errors import Error, quote, quote_all
from tflower.formats.tensorflow import Request
from tflower.ir import Module, Operation, Value
from tflower.ir.attributes import List
from tflower.ir.graph import shape_of_type


def apply_request(module: Module, request: Request) -> None:
    if request.inputs is not None or request.outputs is not None:
        raise Error("--inputs and --outputs are for a GraphDef; here use --signature")
    if request.signature is not None:
        _keep_signature(module, request.signature)
    inputs = [pair for function in func.entries(module) for pair in _inputs(function)]
    request.check_shape_names(dict(inputs))
    for name, value in inputs:
        if name in request.input_shapes:
            value.refine(shape_of_type(request.input_type(name, value.type)))


def _keep_signature(module: Module, key: str) -> None:
    """The other entries become private, and so are dropped unless this one calls them."""
    entries = func.entries(module)
    keys = [known for function in entries for known in function.attrs["signatures"]]
    if key not in keys:
        raise Error(f"there is no signature {quote(key)}; the signatures are {quote_all(keys)}")
    for function in entries:
        if key in function.attrs["signatures"]:
            function.attrs["signatures"] = List([key])
            function.unlink()
            module.body.insert(function, before=module.body.first)
        else:
            function.attrs |= {"signatures": List(), "sym_visibility": "private"}


def _inputs(function: Operation) -> list[tuple[str, Value]]:
    names = function.attrs["input_names"] or function.attrs["input_tensors"]
    return list(zip(names, function.regions[0].arguments, strict=False))
