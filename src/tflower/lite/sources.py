"""Getting a model onto the disk. The caller's own libraries save live ones: we import neither."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from tflower.errors import Error, shortened

_DEFAULT_SIGNATURE = "serving_default"
_NESTS = Mapping, list, tuple
_FREEZER = "tensorflow.python.framework.convert_to_constants"


class Saved(NamedTuple):
    path: Path
    name: str
    """What messages call it."""
    part: Mapping[str, Any]
    """The arguments of `convert` that say what to take from it."""
    order: tuple[Sequence[str], Sequence[str]] | None = None
    """The live model's names of its inputs and outputs, whose order a SavedModel has lost."""


Source = Callable[[Path, bool], Saved]
"""Takes an empty folder to save in, and whether a function is to be frozen."""


def on_disk(path: Path, input_shapes: Mapping[str, Any] | None = None, **part: Any) -> Source:
    shapes = {name: shape for name, shape in (input_shapes or {}).items() if shape is not None}
    return lambda *_: Saved(path, str(path), part | {"input_shapes": shapes})


class Functions:
    """Concrete functions, and the object that owns their variables."""

    def __init__(self, functions: Iterable[Any], owner: Any) -> None:
        self._functions = list(functions) if isinstance(functions, Iterable) else []
        self._owner = owner
        if not self._functions or not all(map(_is_concrete, self._functions)):
            raise Error(
                "from_concrete_functions takes a list of concrete functions; "
                "a tf.function gives one with get_concrete_function()"
            )

    def save(self, folder: Path, must_freeze: bool) -> Saved:
        first, *others = self._functions
        is_function = _is_concrete(self._owner) or hasattr(self._owner, "get_concrete_function")
        can_save = not (must_freeze or self._owner is None or is_function)
        if others:
            if not can_save:
                raise Error(
                    "only one function can be frozen; several need a trackable_obj, "
                    "such as the tf.Module that has their variables"
                )
            signatures = {function.graph.name: function for function in self._functions}
            if len(signatures) < len(self._functions):
                raise Error("two of the functions have the same name, which is a signature's key")
            return self._saved(folder, signatures, "the functions")
        if can_save:
            with suppress(Error):  # The owner may lack a variable, or the outputs may be nested.
                saved = self._saved(folder, {_DEFAULT_SIGNATURE: first}, "the function")
                return saved._replace(order=_order_of(first))
        return _frozen(first, folder)

    def _saved(self, folder: Path, signatures: Mapping[str, Any], name: str) -> Saved:
        path = folder / "saved_model"
        with _blaming(f"saving {name}"):
            _module("tensorflow").saved_model.save(self._owner, str(path), signatures=signatures)
        return Saved(path, name, {"signature": list(signatures)})


def _is_concrete(function: Any) -> bool:
    return hasattr(function, "graph") and hasattr(function, "captured_inputs")


def _order_of(function: Any) -> tuple[Sequence[str], Sequence[str]]:
    """A signature's inputs are named after the keywords, which its specs' names need not be."""
    outputs = function.structured_outputs
    names = sorted(outputs) if isinstance(outputs, Mapping) else getattr(outputs, "_fields", ())
    return function._arg_keywords, names


def _frozen(function: Any, folder: Path) -> Saved:
    """Its inputs and outputs keep their order, and any shape that `set_shape` has given them."""
    with _blaming("freezing the function, for want of a trackable_obj that can be saved,"):
        freeze = _module(_FREEZER).convert_variables_to_constants_v2_as_graph
        frozen, graph = freeze(function, lower_control_flow=False)
        (path := folder / "frozen.pb").write_bytes(graph.SerializeToString())
    inputs = [x for x in frozen.inputs if x.dtype.name != "resource"]
    part = {
        "inputs": [x.name for x in inputs],
        "outputs": [y.name for y in frozen.outputs],
        "input_shapes": {x.name: x.shape.as_list() for x in inputs if x.shape.rank is not None},
    }
    return Saved(path, "the function", part)


def save_keras(model: Any, folder: Path, _: bool) -> Saved:
    name, path = "the Keras model", folder / "saved_model"
    if not hasattr(model, "built"):
        raise Error(f"from_keras_model takes a Keras model, not {type(model).__name__}")
    if not model.built:
        raise Error(f"{name} is not built; give it an Input, or call it once")
    keras = sys.modules.get("keras")
    with _blaming(f"saving {name}"):
        if keras is None or not (hasattr(keras, "ops") and isinstance(model, keras.layers.Layer)):
            _module("tensorflow").saved_model.save(model, str(path))
        elif keras.backend.backend() == "tensorflow":
            _export(keras, model, path)
        else:  # Its SavedModel would be one op that holds a program for XLA.
            model.save(str(path := folder / "model.keras"))
            return Saved(path, name, {})
    inputs = getattr(model, "input_names", None) or _names_of(getattr(model, "inputs", None) or ())
    order = inputs, getattr(model, "output_names", None) or []
    return Saved(path, name, {"signature": [_DEFAULT_SIGNATURE]}, order)


def _names_of(tensors: Iterable[Any]) -> list[str]:
    return [name for tensor in tensors if (name := getattr(tensor, "name", None))]


def _export(keras: Any, model: Any, path: Path) -> None:
    """`model.export` would free a fixed batch, and leave `training` at the model's own default."""
    from inspect import signature

    specs = _argument_specs(model)

    def predict(*args: Any) -> Any:
        if len(args) == 1:
            return _flat(model(*args, training=False))
        return _flat(model(**dict(zip(specs, args, strict=True)), training=False))

    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint(_DEFAULT_SIGNATURE, predict, list(specs.values()))
    can_be_quiet = "verbose" in signature(archive.write_out).parameters
    archive.write_out(str(path), **({"verbose": False} if can_be_quiet else {}))


def _flat(outputs: Any) -> Any:
    """A signature can be a dict or a list of tensors, but nothing deeper."""
    parts = outputs.values() if isinstance(outputs, Mapping) else outputs
    if isinstance(outputs, _NESTS) and any(isinstance(part, _NESTS) for part in parts):
        return _module("tensorflow").nest.flatten(outputs)
    return outputs


def _argument_specs(model: Any) -> dict[str, Any]:
    """Of a model of Keras 3. One that is subclassed recalls the shapes that it was built with.

    Where there are several, they have the names of arguments of `call`, in any order.
    """
    tensorflow = _module("tensorflow")
    graph = getattr(model, "_functional", model)  # A Sequential has one inside.
    if (inputs := getattr(graph, "_inputs_struct", None)) is not None:
        specs = tensorflow.nest.map_structure(
            lambda x: tensorflow.TensorSpec(x.shape, x.dtype, x.name), inputs
        )
        return {"inputs": specs}

    def specs_of(shapes: Any, name: str | None = None) -> Any:
        if isinstance(shapes, Mapping):
            return {key: specs_of(part, key) for key, part in shapes.items()}
        if all(size is None or isinstance(size, int) for size in shapes):
            shape = [size if axis else None for axis, size in enumerate(shapes)]
            return tensorflow.TensorSpec(shape, model.input_dtype, name)
        return type(shapes)(map(specs_of, shapes))

    if not (arguments := getattr(model, "_build_shapes_dict", None)):
        raise Error("the Keras model does not know the shapes of its inputs; call it once")
    return {name.removesuffix("_shape"): specs_of(shapes) for name, shapes in arguments.items()}


def _module(name: str) -> Any:
    if name not in sys.modules:
        raise Error("this is no object of TensorFlow or Keras, since neither has been imported")
    return sys.modules[name]


@contextmanager
def _blaming(doing: str) -> Iterator[None]:
    """The library's own exception stays attached, for its traceback."""
    try:
        yield
    except Error:
        raise
    except Exception as problem:
        cause = f"{type(problem).__name__}: {shortened(str(problem))}"
        raise Error(f"{doing} raised {cause}") from problem
