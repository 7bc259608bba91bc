"""Version 1 of `inspect --json` may gain keys, and changes none. The folder is never edited."""

import json
import re
from pathlib import Path

import pytest

from tflower.cli import main

FOLDER = Path(__file__).parent / "inspection_1"
MODELS = ["quantized.mlir", "unconvertible.pbtxt"]
MAY_CHANGE = re.compile(r".*\.(reason|cause)|\.conversions\.tflite\.bytes")
"""Wording, and what a better converter would change. Their types are kept."""


def stored(model):
    return json.loads((FOLDER / model).with_suffix(".json").read_text())


def leaves(value, path=""):
    if isinstance(value, dict | list) and value:
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for key, x in items for k, v in leaves(x, f"{path}.{key}").items()}
    return {path: (type(value), None if MAY_CHANGE.fullmatch(path) else value)}


@pytest.mark.parametrize("model", MODELS)
def test_version_1_is_kept(model, capsys, monkeypatch):
    monkeypatch.chdir(FOLDER)
    assert main(["inspect", model, "--json"]) == 0
    ours, kept = leaves(json.loads(capsys.readouterr().out)), leaves(stored(model))
    assert {path: ours.get(path) for path in kept} == kept


def test_every_key_is_documented():
    page = (FOLDER.parents[2] / "docs" / "inspecting.md").read_text()
    paths = [path for model in MODELS for path in leaves(stored(model))]
    keys = {key for path in paths for key in re.split(r"\.(?:ops|by_type)\.", path)[0].split(".")}
    assert {key for key in keys if key and not key.isdigit()} <= set(re.findall(r"\w+", page))
