"""Files that ask for too much, that lead outside themselves, or that stop the HDF5 library."""

import json
import os
import re
import struct
import zipfile
from itertools import pairwise

import h5py
import numpy as np
import pytest

import tflower
from tests.formats.keras import archive
from tflower.formats.keras import function, hdf5_library, read_keras
from tflower.formats.keras.forking import forked
from tflower.formats.request import Request

KERNEL = "model_weights/dense/dense/kernel:0"
HUGE, TABLE = 2**31 - 1, "above the limit of 16,777,216 elements"


def refusal(path):
    with pytest.raises(tflower.Error) as refused:
        tflower.convert(path, path.with_name("out.tflite"))
    return str(refused.value)


@pytest.fixture
def h5(tmp_path):
    return archive.written("models.sequential-2", tmp_path, ".h5")


@pytest.fixture
def folder(tmp_path):
    with zipfile.ZipFile(archive.written("models.sequential-3", tmp_path, ".keras")) as file:
        file.extractall(tmp_path / "model")
    return tmp_path / "model"


def zipped(folder):
    with zipfile.ZipFile(path := folder.with_suffix(".keras"), "w", zipfile.ZIP_DEFLATED) as file:
        for part in sorted(folder.iterdir()):
            file.write(part, part.name)
    return path


def test_a_heap_that_the_library_reads_for_ever(h5, monkeypatch):
    monkeypatch.setattr(hdf5_library, "_SECONDS_FOR_A_STEP", 0.2)
    data = bytearray(h5.read_bytes())
    data[data.index(b"GCOL") + 9] = 0x80  # It then takes in zeros, which are objects of no size.
    h5.write_bytes(data)
    assert "its HDF5 data is damaged" in refusal(h5)


def spin(allow):
    allow(0.05)
    while True:
        pass


@pytest.mark.parametrize("run, end", [(spin, "does not end"), (lambda _: os.abort(), "crashes")])
def test_a_copy_of_the_process_may_hang_or_crash(run, end, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # Where a core file would go.
    with pytest.raises(tflower.Error, match=f"^it {end}$"):
        forked("it", run)


@pytest.mark.parametrize("separator", ["/", "\\"])
def test_nested_groups(separator, h5):
    with h5py.File(h5, "r+") as file:
        file.create_group("model_weights/" + separator.join("g" * 300))
    assert "groups are nested more than 256 deep" in refusal(h5)


def test_a_group_that_holds_itself(h5):
    with h5py.File(h5, "r+") as file:
        del file["model_weights/dense/dense"]
        file["model_weights/dense/dense"] = file["model_weights"]
    assert "is an HDF5 link" in refusal(h5)


def test_compression_of_what_is_compressed(h5):
    layout = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    layout.set_chunk((4, 4))
    layout.set_deflate(9)
    with h5py.File(h5, "r+") as file:
        file.create_dataset(KERNEL, data=file.pop(KERNEL)[()], dcpl=layout, compression="lzf")
    assert "HDF5 filters that are not supported" in refusal(h5)


def test_chunks_that_are_mostly_missing(h5):
    with h5py.File(h5, "r+") as file:
        del file[KERNEL]
        file.create_dataset(KERNEL, (4, 2**30), "f4", chunks=(4, 64), compression="gzip")[0, 0] = 1
    assert "even if that expands 1,100 times" in refusal(h5)


def test_a_large_compressed_weight(folder):
    kernel = np.random.default_rng(0).random((4, 5000), np.float32)
    model = json.loads((folder / "config.json").read_text())
    model["config"]["layers"][-1]["config"].update(units=5000, use_bias=False)
    (folder / "config.json").write_text(json.dumps(model))
    with h5py.File(folder / "model.weights.h5", "r+") as file:
        del file["layers/dense_11/vars"]
        file.create_dataset("layers/dense_11/vars/0", data=kernel, dtype=">f4", compression="gzip")
    constants = (
        op.result.constant for op in read_keras(folder, Request()).body.walk() if op.results
    )
    (large,) = (constant for constant in constants if constant and constant.shape == kernel.shape)
    np.testing.assert_array_equal(large.array(), kernel)


def test_nested_json(folder):
    (folder / "config.json").write_text("[" * 100_000)
    assert "config.json is nested too deeply" in refusal(folder)


def test_a_configuration_that_packs_too_well(folder):
    (folder / "config.json").write_bytes(b"[" + b"{}," * 6_000_000 + b"{}]")
    assert "above the limit of 16,777,216" in refusal(zipped(folder))


@pytest.mark.parametrize("size, cause", [(100, "Bad CRC"), (2**32 - 2, "above the limit")])
@pytest.mark.parametrize("member", ["config.json", "model.weights.h5"])
def test_a_member_that_is_not_of_its_stated_size(member, size, cause, folder):
    data = bytearray((path := zipped(folder)).read_bytes())
    struct.pack_into("<I", data, data.rindex(member.encode()) - 22, size)
    path.write_bytes(data)
    assert cause in refusal(path)


def test_the_number_of_nodes(h5, monkeypatch):
    monkeypatch.setattr(function, "MOST_NODES", 20)
    assert "has over 20 nodes" in refusal(h5)


def test_weights_outside_the_folder(folder):
    weights = folder / "model.weights.h5"
    weights.symlink_to(weights.rename(folder.with_name("elsewhere.h5")))
    assert "'model.weights.h5' leads out of the model's folder" in refusal(folder)


def test_a_vocabulary_outside_the_folder(tmp_path):
    recordings = archive.load().items()
    name = next(n for n, r in recordings if b"/vocabulary.txt" in r.files.get(".keras", b""))
    with zipfile.ZipFile(archive.written(name, tmp_path, ".keras")) as file:
        file.extractall(folder := tmp_path / "model")
    (folder / "assets").symlink_to((folder / "assets").rename(tmp_path / "elsewhere"))
    assert "vocabulary.txt' leads out of the model's folder" in refusal(folder)


def test_a_number_that_overflows_gives_no_warning(folder):
    model = json.loads((folder / "config.json").read_text())
    scaling = {"class_name": "Rescaling", "config": {"name": "r", "scale": 1e300, "offset": 0.0}}
    model["config"]["layers"].append(scaling)
    (folder / "config.json").write_text(json.dumps(model))
    constants = [
        op.result.constant for op in read_keras(folder, Request()).body.walk() if op.results
    ]
    assert any(constant and constant.splat() == np.inf for constant in constants)


@pytest.mark.parametrize(
    "name, option, number, cause",
    [
        ("wrappers.time_distributed-3", "strides", 2**63, "strides does not fit in 64 bits"),
        ("preprocessing_categories.string_lookup_that_hashes-2", "num_oov_indices", HUGE, TABLE),
        ("preprocessing_audio.mel_spectrogram-3", "num_mel_bins", HUGE, TABLE),
        ("ops_networks.spectra-3", "sequence_length", HUGE, TABLE),
        ("ops_networks.windows-3", "output_size", HUGE, TABLE),
        ("ops_arrays.shapes-3", "repeats", HUGE, TABLE),
        ("convolution.locally_connected-2", "kernel_size", HUGE, TABLE),
        ("ops_arrays.products-3", "axes", HUGE, f"axis -{HUGE} is outside"),
        ("ops_arrays.slicing-3", "n", HUGE, "its n is above the limit of 1,024"),
    ],
)
def test_an_option_that_is_huge(name, option, number, cause, tmp_path):
    with zipfile.ZipFile(archive.written(name, tmp_path, ".keras")) as file:
        file.extractall(tmp_path / "model")
    config = tmp_path / "model" / "config.json"
    start = rf'("{option}": (\{{"class_name": "__tuple__", "config": \{{"value": )?\[?)\d+'
    config.write_text(re.sub(start, rf"\g<1>{number}", config.read_text()))
    assert cause in refusal(config.parent)


def make_chain(h5, layer, count):
    names = [f"layer{i}" for i in range(count + 1)]
    source = {"class_name": "InputLayer", "config": {"batch_input_shape": [1]}, "inbound_nodes": []}
    layers = [source | {"name": names[0]}] + [
        layer | {"name": name, "inbound_nodes": [[[before, 0, 0, {}]]]}
        for before, name in pairwise(names)
    ]
    ends = {"input_layers": [[names[0], 0, 0]], "output_layers": [[names[-1], 0, 0]]}
    with h5py.File(h5, "r+") as file:
        model = {"class_name": "Functional", "config": {"layers": layers, **ends}}
        file.attrs["model_config"] = json.dumps(model)


def test_many_unknown_layers_give_a_short_message(h5):
    make_chain(h5, {"class_name": "Activation", "config": {}}, 100)
    assert "'layer12' and 88 more): it lacks the option 'activation'" in refusal(h5)


def test_a_long_chain_needs_no_recursion(h5):
    make_chain(h5, {"class_name": "Activation", "config": {"activation": "tanh"}}, 3000)
    assert (
        sum(op.definition.name == "tf.Tanh" for op in read_keras(h5, Request()).body.walk()) == 3000
    )
