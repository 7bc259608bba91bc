import shutil

import pytest

import tflower
from tests.harness import LiteRT
from tests.models import FOLDER, path_of
from tflower.rewrite import observing


@pytest.fixture
def convert(tmp_path):
    """Converts a GraphDef message, or the model at a path, and loads the result."""

    def converted(model, **options):
        if hasattr(model, "SerializeToString"):
            (tmp_path / "graph.pb").write_bytes(model.SerializeToString())
            model = tmp_path / "graph.pb"
        tflower.convert(model, tmp_path / "out.tflite", **options)
        return LiteRT((tmp_path / "out.tflite").read_bytes())

    return converted


@pytest.fixture
def refusal(convert):
    def message(model, **options):
        with observing(None), pytest.raises(tflower.Error) as refused:
            convert(model, **options)
        return str(refused.value)

    return message


@pytest.fixture
def copy_of(tmp_path):
    def copy(name):
        shutil.copytree(FOLDER / name, tmp_path / name)
        return tmp_path / path_of(name).relative_to(FOLDER)

    return copy
