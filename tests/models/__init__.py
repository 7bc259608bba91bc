"""Models that real TensorFlow wrote, with its outputs. `make_models.py` writes them anew."""

from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent
NAMES = sorted(file.parent.name for file in FOLDER.glob("*/expected.npz"))
WITH_STATE = sorted(file.parent.name for file in FOLDER.glob("*/in_turn.npz"))


def path_of(name):
    """A GraphDef's file, or a SavedModel's folder."""
    return next((FOLDER / name).glob("graph.*"), FOLDER / name)


def calls_of(name, file="expected.npz"):
    """For each signature, its named inputs and TensorFlow's named outputs, both in order."""
    calls = {}
    with np.load(FOLDER / name / file) as arrays:
        for key, array in arrays.items():
            signature, role, tensor = key.split("/", 2)
            calls.setdefault(signature, ({}, {}))[role == "outputs"][tensor] = array
    return calls
