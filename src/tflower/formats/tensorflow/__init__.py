"""Reading SavedModels and GraphDefs into the `tf` dialect."""

from pathlib import Path

from tflower.formats.request import Request
from tflower.formats.tensorflow.paths import find_graph_file, holds_saved_model, model_files
from tflower.ir import Module

__all__ = ["Request", "model_files", "read_tensorflow"]


def read_tensorflow(path: Path, request: Request) -> Module:
    # Other conversions need neither protobuf nor the importer.
    from tflower.formats.tensorflow import protos
    from tflower.formats.tensorflow.parsing import parse_file

    path = find_graph_file(path)
    if holds_saved_model(path):
        from tflower.formats.tensorflow.saved_model import import_saved_model

        return import_saved_model(*parse_file(path, protos.SavedModel), request)
    from tflower.formats.tensorflow.frozen_graph import import_frozen_graph

    return import_frozen_graph(*parse_file(path, protos.GraphDef), request)
