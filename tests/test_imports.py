"""A command imports only what it uses, and the tables that allow that are true."""

import importlib
import pkgutil
import re
import subprocess
import sys

import pytest

import tflower.passes
from tests.formats.keras import archive
from tests.models import path_of
from tflower.dialects import tf
from tflower.passes.tf.lists import is_list_op
from tflower.passes.tf.lists.operations import LOWERINGS
from tflower.rewrite import LazyFamily, RuleSet
from tflower.rewrite.registry import PASSES, known_passes

SCRIPT = """
import sys
before = set(sys.modules)
from tflower.cli import main
try:
    assert not main(sys.argv[1:])
except SystemExit as ending:
    assert not ending.code
print(*sys.modules.keys() - before, file=sys.stderr)
"""
NO_CONVERSION_NEEDS = (
    r"jax|ml_dtypes|tqdm|ai_edge_litert\.interpreter|tflower\.(analysis|inspection|lite|passes\.quantize)"
    r"|tflower\.runtimes\.(?!entry|inputs)\w+|difflib|tflower\.formats\.c_source"
    r"|tflower\.quantization\.(?!options|modes)\w+|tflower\.formats\.tflite\.(reader|importer|body)"
)
KERAS = r"h5py|tflower\.formats\.keras\.(?!paths)\w+"
STABLEHLO = r"tflower\.(dialects\.stablehlo|passes\.(tf_to_)?stablehlo|formats\.mlir)"
SELDOM_USED = (
    r"tflower\.passes\.(tf\.(lists\.\w+|channels_last|loops|detection|signal)"
    r"|tf_to_tfl\.(recurrent|control_flow|scatter|random)|tf\.decomposing\.(audio|special|sparse))"
)


def imported_by(*arguments):
    command = [sys.executable, "-c", SCRIPT, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()


def among(modules, *patterns):
    return sorted(m for m in modules if any(re.match(rf"({p})(\.|$)", m) for p in patterns))


@pytest.mark.parametrize("words", ["--help", "--version", "convert --help", "opt --help"])
def test_help_imports_next_to_nothing(words):
    modules = imported_by(*words.split())
    assert "tflower.cli" in modules
    assert among(modules, r"numpy|typing|pathlib|logging|tflower\.(ir|formats|conversion)") == []


@pytest.mark.parametrize("name", ["keras3_cnn", "frozen_binary"])
def test_a_tensorflow_model_for_litert(name, tmp_path):
    modules = imported_by("convert", path_of(name), "-o", tmp_path / "out.tflite")
    assert "tflower.passes.tf_to_tfl" in modules
    assert among(modules, NO_CONVERSION_NEEDS, KERAS, STABLEHLO, SELDOM_USED, "logging") == []


def test_a_tensorflow_model_for_xla(tmp_path):
    modules = imported_by("convert", path_of("keras3_cnn"), "-o", tmp_path / "out.mlir")
    assert "tflower.passes.tf_to_stablehlo" in modules
    assert among(modules, NO_CONVERSION_NEEDS, KERAS, r"tflower\.passes\.(tf_to_)?tfl") == []


def test_a_keras_model_of_plain_layers(tmp_path):
    model = archive.written("core.dense-3", tmp_path)
    modules = imported_by("convert", model, "-o", tmp_path / "out.tflite")
    assert "tflower.formats.keras.layers.core" in modules
    unused = r"google\.protobuf|tflower\.formats\.(keras\.ops|tensorflow\.importer)"
    assert among(modules, NO_CONVERSION_NEEDS, STABLEHLO, SELDOM_USED, unused) == []


def test_the_limits_of_numpys_own_types_need_no_other_package(tmp_path):
    model = archive.written("preprocessing_images.resizing_to_bytes-3", tmp_path)
    modules = imported_by("convert", model, "-o", tmp_path / "out.tflite")
    assert "tflower.formats.keras.layers.preprocessing.resizing" in modules
    assert among(modules, NO_CONVERSION_NEEDS) == []


def modules_of_passes():
    found = pkgutil.walk_packages(tflower.passes.__path__, "tflower.passes.")
    return [importlib.import_module(module.name) for module in found]


LAZY_FAMILIES = [
    family
    for package in modules_of_passes()
    for family in getattr(package, "_FAMILIES", ())
    if isinstance(family, LazyFamily)
]


@pytest.mark.parametrize("family", LAZY_FAMILIES, ids=lambda family: family.module)
def test_a_lazy_family_lists_the_roots_of_its_rules(family):
    members = vars(importlib.import_module(family.module)).values()
    rules = [rule for member in members if isinstance(member, RuleSet) for rule in member.rules]
    assert family.roots == {root.short_name for rule in rules for root in rule.pattern.definitions}


def test_the_list_ops_are_those_with_lowerings():
    assert set(filter(is_list_op, tf.DIALECT.ops.values())) == set(LOWERINGS)


def test_every_pass_can_be_found_by_its_name():
    modules_of_passes()
    script = "import tflower.pipelines, tflower.rewrite.registry as r; print(*r.known_passes())"
    found = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert set(found) == set(PASSES) == set(known_passes())
