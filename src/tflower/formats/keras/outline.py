"""What a Keras file tells of a model that cannot be built: its layers, inputs and weights."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tflower.errors import Error, Unsupported
from tflower.formats.keras.archive import Folder, Zip
from tflower.formats.keras.hdf5 import Hdf5
from tflower.formats.keras.hdf5_library import Dataset, Group
from tflower.formats.keras.importer import open_saved
from tflower.formats.keras.inputs import declared_inputs
from tflower.formats.keras.kinds import Description, Kind
from tflower.formats.keras.paths import folder_of, is_zip
from tflower.formats.keras.reader import Reader
from tflower.formats.keras.tree import Layer, blaming
from tflower.formats.mapped import MappedFile
from tflower.formats.outline import Outline
from tflower.formats.request import DEFAULT_SIGNATURE, Request
from tflower.ir import ElementType, Location
from tflower.ir.locations import Fault
from tflower.ir.types import BF16, element_of

_UNKNOWN = "it is unknown; export a SavedModel, or use a --plugin"
_NO_WEIGHTS = re.compile(r"optimizer|_?metrics|seed_generator(_state.*)?|StateVar.*")


class _Lenient(Reader):
    """Goes on past the layers that cannot be built."""

    def model(self, spec: Any) -> Layer:
        with blaming(Location("model")):
            return self._layer(spec, None, 0)

    def _check_shared(self, spec: Any, parent: Layer) -> None:
        pass

    def _fill(self, layer: Layer, kind: Kind, depth: int) -> None:
        try:
            super()._fill(layer, kind, depth)
        except Unsupported as problem:
            layer.kind, layer.why_unknown = None, str(problem)


def outline_of(path: Path, request: Request, described: Sequence[Description]) -> Outline:
    """Raises Error if the file holds no model, or the request is for a part that it has not."""
    if request.inputs is not None or request.outputs is not None:
        raise Error("the model has no such part")
    request.chosen_keys([DEFAULT_SIGNATURE])
    saved = open_saved(path)
    model = _Lenient(saved.version, described).model(saved.model)
    layers, unknown, waiting = [], [], [(model, False)]
    while waiting:
        layer, is_part = waiting.pop()
        is_model = "layers" in layer.sublayers
        waiting += [(inner, not is_model) for inner in reversed(layer.used())]
        if layer.kind is None:
            unknown.append(Fault(layer.location, layer.why_unknown or _UNKNOWN))
        if not (is_model or is_part or layer.class_name == "InputLayer"):
            layers.append(layer.location.op_type)
    inputs = []
    with suppress(Error), blaming(model.location):
        inputs = declared_inputs(model) if model.kind else []
    return Outline({DEFAULT_SIGNATURE: (dict(inputs), None)}, layers, list(_weights(path)), unknown)


def _weights(path: Path) -> Iterator[tuple[ElementType, int]]:
    if (folder := folder_of(path)) or is_zip(path):
        archive = Folder(folder) if folder else Zip(path)
        file = Hdf5(*archive.weights(), lambda name: name != "optimizer")
    else:
        mapped = MappedFile(path)
        file = Hdf5(mapped, 0, mapped.size, lambda name: name == "model_weights")
    waiting = [file.root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, Group):
            waiting += [x for name, x in node.members.items() if not _NO_WEIGHTS.fullmatch(name)]
        elif isinstance(node, Dataset) and not node.dtype.hasobject:
            element = BF16 if node.dtype.kind == "V" else element_of(node.dtype)
            yield element, math.prod(node.shape)
