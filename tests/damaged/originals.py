"""Sound files in our own formats, for mutants to start from. Each is made when it is asked for."""

import re
import tempfile
from functools import cache
from pathlib import Path

import tflower
from tests import models
from tests.recorded import archive
from tflower.rewrite import observing

_TESTS = Path(__file__).parents[1]
_FUNCTION = re.compile(r"^func\.func .*?^}", re.MULTILINE | re.DOTALL)
_WEIGHT_MODES = ("dynamic", "float16", "weight-only-int8", "weight-only-int4")
_recorded = cache(archive.load)


def converted(name, data, output, **options):
    """The bytes of the output, or None if it is refused. Without `data`, `name` is a path."""
    with tempfile.TemporaryDirectory() as folder, observing(None):
        if data is not None:
            name = Path(folder, name)
            name.write_bytes(data)
        try:
            tflower.convert(name, Path(folder, output), **options)
        except tflower.Error:
            return None
        return Path(folder, output).read_bytes()


@cache
def _written_texts():
    """The parts of the `.mlir` files, and on its own each function that calls no other."""
    texts = []
    for path in sorted(_TESTS.rglob("*.mlir")):
        for part in path.read_text().split("// -----"):
            part = re.sub(r"^\s*//.*\n", "", part, flags=re.MULTILINE)
            alone = [text for text in _FUNCTION.findall(part) if text.count("@") == 1]
            texts += [(path.name, text.encode()) for text in {*alone, part}]
    return sorted(texts)


def _from_written_text(random, output, to):
    name, text = random.choice(_written_texts())
    return name, converted("in.mlir", text, output) if to == "tflite" else text


def _from_recorded_case(random, output, to):
    name = random.choice(list(_recorded()))
    graph, ((inputs, outputs), *_), _ = _recorded()[name]
    names = {"inputs": [f"in{n}" for n in range(len(inputs))]}
    names["outputs"] = [f"out{n}" for n in range(len(outputs))]
    return name, converted("graph.pb", graph, output, to=to, **names)


def _from_model(random, output, to):
    name = random.choice(models.NAMES)
    mode = random.choice([None, None, *_WEIGHT_MODES]) if to in ("tfl", "tflite") else None
    return f"{name} {mode or ''}", converted(
        models.path_of(name), None, output, to=to, quantize=mode
    )


@cache
def _in_integers(name, mode, output, to):
    inputs, _ = models.calls_of(name)["serving_default"]
    return converted(models.path_of(name), None, output, to=to, quantize=mode, calibration=inputs)


def _from_calibrated_model(random, output, to):
    name, mode = random.choice([("keras3_cnn", "int8"), ("keras3_transformer", "int16x8")])
    return f"{name} {mode}", _in_integers(name, mode, output, to) if to.startswith("tfl") else None


def original(random, output, to):
    """Where a file is from, and its bytes in the format `to`."""
    makers = [_from_written_text, _from_recorded_case, _from_model, _from_calibrated_model]
    while True:
        (make,) = random.choices(makers, [20, 20, 2, 1])
        name, data = make(random, output, to)
        if data:
            return name, data
