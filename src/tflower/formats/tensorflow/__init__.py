"""Reading SavedModels and GraphDefs into the `tf` dialect."""

from pathlib import Path

from tflower.errors import Error
from tflower.formats.tensorflow import protos
from tflower.formats.tensorflow.frozen_graph import import_frozen_graph
from tflower.formats.tensorflow.parsing import holds_saved_model, parse_file
from tflower.formats.tensorflow.request import Request
from tflower.formats.tensorflow.saved_model import import_saved_model
from tflower.ir import Module

__all__ = ["Request", "read_tensorflow"]

_SUFFIXES = (".pb", ".pbtxt")
_EXPECTED = "give a SavedModel folder, or a frozen GraphDef (.pb or .pbtxt)"


def read_tensorflow(path: Path, request: Request) -> Module:
    if path.is_dir():
        found = [file for suffix in _SUFFIXES if (file := path / f"saved_model{suffix}").is_file()]
        if not found:
            raise Error(f"this folder has no saved_model.pb; {_EXPECTED}")
        path = found[0]
    elif not path.is_file():
        raise Error("it is not a regular file" if path.exists() else "no such file or folder")
    elif path.suffix.lower() in (".h5", ".hdf5", ".keras"):
        raise Error("Keras files are not supported; save the model with model.export(folder)")
    elif path.suffix.lower() not in _SUFFIXES:
        raise Error(f"this kind of file is not supported; {_EXPECTED}")
    if holds_saved_model(path):
        return import_saved_model(*parse_file(path, protos.SavedModel), request)
    return import_frozen_graph(*parse_file(path, protos.GraphDef), request)
