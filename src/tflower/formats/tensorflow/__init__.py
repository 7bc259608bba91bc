"""Reading SavedModels and GraphDefs into the `tf` dialect."""

from pathlib import Path

from tflower.formats.tensorflow import protos
from tflower.formats.tensorflow.frozen_graph import import_frozen_graph
from tflower.formats.tensorflow.parsing import holds_saved_model, parse_file
from tflower.formats.tensorflow.paths import find_graph_file, model_files
from tflower.formats.tensorflow.request import Request
from tflower.formats.tensorflow.saved_model import import_saved_model
from tflower.ir import Module

__all__ = ["Request", "model_files", "read_tensorflow"]


def read_tensorflow(path: Path, request: Request) -> Module:
    path = find_graph_file(path)
    if holds_saved_model(path):
        return import_saved_model(*parse_file(path, protos.SavedModel), request)
    return import_frozen_graph(*parse_file(path, protos.GraphDef), request)
