"""The files as users have them, and the ones that are refused."""

import json
import subprocess
import sys
import zipfile

import h5py
import numpy as np
import pytest

import tflower
from tests.formats.keras import archive
from tests.harness import LiteRT, assert_close, interpret
from tflower import Error
from tflower.cli import main
from tflower.dialects import func
from tflower.formats.keras import read_keras
from tflower.formats.keras.archive import Zip
from tflower.formats.keras.forking import forked
from tflower.formats.request import Request

MODEL = "models.sequential-3"
KERNEL = "model_weights/dense/dense/kernel:0"


def assert_reads(path, name=MODEL):
    inputs, outputs = archive.load()[name].calls[0]
    for got, expected in zip(interpret(read_keras(path, Request()), *inputs), outputs, strict=True):
        assert_close(got, expected)


def assert_refused(path, message):
    with pytest.raises(Error, match=message) as refusal:
        tflower.convert(path, path.with_name("out.tflite"))
    assert str(refusal.value).startswith(f"{path}: ")
    assert not path.with_name("out.tflite").exists()


@pytest.fixture
def zipped(tmp_path):
    return archive.written(MODEL, tmp_path, ".keras")


@pytest.fixture
def h5(tmp_path):
    return archive.written("models.sequential-2", tmp_path, ".h5")


def unzipped(path):
    zipfile.ZipFile(path).extractall(folder := path.with_name("unzipped"))
    return folder


def edit_config(path, change):
    with h5py.File(path, "r+") as file:
        change(model := json.loads(file.attrs["model_config"]))
        file.attrs["model_config"] = json.dumps(model)


def layer_config(model, place):
    return model["config"]["layers"][place]["config"]


@pytest.mark.parametrize("part", ["", "config.json", "model.weights.h5"])
def test_a_folder_or_a_file_in_it(zipped, part):
    assert_reads(unzipped(zipped) / part)


def test_a_folder_that_was_zipped_with_compression(zipped):
    with zipfile.ZipFile(path := zipped.with_name("again.zip"), "w", zipfile.ZIP_DEFLATED) as file:
        for part in unzipped(zipped).iterdir():
            file.write(part, f"model.keras/{part.name}")
    assert_reads(path)


@pytest.mark.parametrize("name", ["MODEL.KERAS", "model.h5", "model", "model.pb"])
def test_contents_tell_the_format(zipped, h5, name):
    (folder := h5.with_name("renamed")).mkdir()
    for source in (h5, zipped):
        (folder / name).write_bytes(source.read_bytes())
        tflower.convert(folder / name, folder / "out.tflite")
        assert LiteRT((folder / "out.tflite").read_bytes()).ops.count("FULLY_CONNECTED") == 12


def test_names_of_groups_as_on_windows(zipped):
    folder = unzipped(zipped)
    with h5py.File(folder / "model.weights.h5", "r+") as file:
        for name in list(file["layers"]):
            file.move(f"layers/{name}", f"_layer_checkpoint_dependencies\\{name}")
        del file["layers"]
    assert_reads(folder)


@pytest.mark.parametrize("storage", [{"compression": "gzip", "shuffle": True}, {"dtype": ">f4"}])
def test_repacked_weights(h5, storage):
    with h5py.File(h5, "r+") as file:
        values = file.pop(KERNEL)[()]
        file.create_dataset(KERNEL, data=values, **storage)
    assert_reads(h5, "models.sequential-2")


def test_large_weights_stay_in_the_zip(zipped):
    folder, kernel = unzipped(zipped), np.random.default_rng(0).random((4, 5000), np.float32)
    model = json.loads((folder / "config.json").read_text())
    layer_config(model, -1).update(units=5000, use_bias=False)
    (folder / "config.json").write_text(json.dumps(model))
    with h5py.File(folder / "model.weights.h5", "r+") as file:
        del file["layers/dense_11/vars"]
        file["layers/dense_11/vars/0"] = kernel
    with zipfile.ZipFile(zipped, "w") as file:
        for part in folder.iterdir():
            file.write(part, part.name)
    constants = [
        op.result.constant for op in read_keras(zipped, Request()).body.walk() if op.results
    ]
    (stored,) = (constant for constant in constants if type(constant).__name__ == "Stored")
    np.testing.assert_array_equal(stored.array(), kernel)


def test_weights_alone_are_called_so(zipped, h5):
    assert_refused(
        (unzipped(zipped) / "model.weights.h5").rename(h5.with_name("new.weights.h5")),
        "holds only weights",
    )
    with h5py.File(h5) as source, h5py.File(path := h5.with_name("old.h5"), "w") as file:
        file.attrs.update(source["model_weights"].attrs)
    assert_refused(path, "holds only weights")


def test_other_files_are_called_so(tmp_path):
    with h5py.File(tmp_path / "data.h5", "w") as file:
        file["images"] = np.zeros(3)
    assert_refused(tmp_path / "data.h5", "holds no Keras model")
    np.savez(tmp_path / "data.npz", np.zeros(3))
    assert_refused(tmp_path / "data.npz", "has no config.json")
    (tmp_path / "pointer.h5").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert_refused(tmp_path / "pointer.h5", "neither HDF5 nor a zip")


def _external_link(file, other):
    file[KERNEL] = h5py.ExternalLink(other, "kernel")


def _link_to_an_external_link(file, other):
    file["elsewhere"] = h5py.ExternalLink(other, "kernel")
    file[KERNEL] = h5py.SoftLink("/elsewhere")


def _external_storage(file, other):
    file.create_dataset(KERNEL, (4, 4), "f4", external=[(other, 0, 64)])


def _virtual_dataset(file, other):
    layout = h5py.VirtualLayout((4, 4), "f4")
    layout[:] = h5py.VirtualSource(other, "kernel", (4, 4))
    file.create_virtual_dataset(KERNEL, layout)


@pytest.mark.parametrize(
    ("replace", "message"),
    [
        (_external_link, "HDF5 link"),
        (_link_to_an_external_link, "HDF5 link"),
        (_external_storage, "external storage"),
        (_virtual_dataset, "external storage"),
        (lambda file, _: file.create_dataset(KERNEL, (1 << 20, 1 << 20), "f4"), "not the data"),
        (
            lambda file, _: file.create_dataset(KERNEL, data=np.zeros((4, 5), "f4")),
            r"\[4, 5\], but",
        ),
        (lambda file, _: file.create_dataset(KERNEL, data=np.zeros((4, 4), "c8")), "complex64"),
        (lambda *_: None, "is missing"),
    ],
)
def test_a_weight_that_is_not_plain_data_in_the_file(h5, replace, message):
    with h5py.File(other := str(h5.with_name("other.h5")), "w") as file:
        file["kernel"] = np.ones((4, 4), "f4")
    with h5py.File(h5, "r+") as file:
        del file[KERNEL]
        replace(file, other)
    assert_refused(h5, message)


def test_a_file_that_is_cut_off(zipped, h5):
    for path, message in ((zipped, "cannot be unzipped"), (h5, "damaged.*truncated")):
        path.write_bytes(path.read_bytes()[:-3000])
        assert_refused(path, message)


def test_a_flipped_bit_in_a_zipped_weight(zipped):
    with h5py.File(unzipped(zipped) / "model.weights.h5") as file:
        kernel = file["layers/dense/vars/0"][()].tobytes()
    zipped.write_bytes(zipped.read_bytes().replace(kernel, bytes([kernel[0] ^ 1]) + kernel[1:]))
    assert_refused(zipped, "Bad CRC")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"units": 5}, r"'dense' \(Dense\): its weight 'kernel' has the shape \[4, 4\]"),
        ({"use_bias": False}, "should have 1 weights, but the file has 2"),
        ({"twist": 3}, r"Dense \('dense'\): its option 'twist' is not supported"),
        ({"activation": 7}, "do not fit it"),
        ({"activation": "celu"}, r"celu \('dense'\)"),
        ({"dtype": "float7"}, "data type 'float7'"),
    ],
)
def test_a_layer_that_does_not_fit(h5, options, message):
    edit_config(h5, lambda model: layer_config(model, 1).update(options))
    assert_refused(h5, message)


def test_an_option_of_the_wrong_type(tmp_path):
    path = archive.written("pooling.whole-2", tmp_path, ".h5")
    edit_config(path, lambda model: layer_config(model, 3).update(keepdims=[1]))
    assert_refused(path, "keep_dims has the wrong type")


def test_keras_1(h5):
    with h5py.File(h5, "r+") as file:
        file.attrs["keras_version"] = "1.2.2"
    assert_refused(h5, "saved by Keras '1.2.2'")


def test_weights_in_an_order_that_their_names_contradict(tmp_path):
    path = archive.written("models.trained-2", tmp_path, ".h5")
    with h5py.File(path, "r+") as file:
        attributes = file["model_weights/model"].attrs
        attributes["weight_names"] = list(attributes["weight_names"])[::-1]
    assert_refused(path, "names of its weights do not fit")


def _wrap(model, times, calls):
    """Makes the model a layer of another, which calls it so often, and that of another."""
    for level in range(times):
        nodes = [[["x" if n == 0 else "inner", n, 0, {}]] for n in range(calls)]
        source = {"class_name": "InputLayer", "name": "x", "config": {}, "inbound_nodes": []}
        inner = {**model, "name": "inner", "inbound_nodes": nodes}
        config = {"name": f"level{level}", "layers": [source, inner], "input_layers": [["x", 0, 0]]}
        model.update(
            class_name="Functional", config=config | {"output_layers": [["inner", calls, 0]]}
        )


@pytest.mark.parametrize(
    ("times", "calls", "message"), [(40, 1, "nested more than 32 deep"), (25, 2, "over 1,000,000")]
)
def test_limits(h5, times, calls, message):
    edit_config(h5, lambda model: _wrap(model, times, calls))
    assert_refused(h5, message)


def test_a_cycle(tmp_path):
    path = archive.written("models.names_with_slashes-2", tmp_path, ".h5")

    def close_the_loop(model):
        model["config"]["layers"][1]["inbound_nodes"] = [[["conv1/conv", 0, 0, {}]]]

    edit_config(path, close_the_loop)
    assert_refused(path, "feeds itself")


@pytest.mark.parametrize("generation", [2, 3])
@pytest.mark.parametrize(
    ("name", "inputs", "outputs"),
    [
        ("named_by_layers", ("zebra", "ant"), ("score", "pair", "pair_1", "ant")),
        ("named_by_keys", ("a", "b"), ("y", "z")),
        ("sequential", ("x",), ("dense_11",)),
    ],
)
def test_names_and_their_order(tmp_path, generation, name, inputs, outputs):
    for suffix in (".keras", ".h5"):
        path = archive.written(f"models.{name}-{generation}", tmp_path, suffix)
        attrs = func.entries(read_keras(path, Request()))[0].attrs
        assert (attrs["input_names"], attrs["output_names"]) == (inputs, outputs)


def test_a_sequential_from_before_its_config_had_a_name(h5):
    def as_list(model):
        layer_config(model, 1).update(batch_input_shape=[None, 4])
        model["config"] = model["config"]["layers"][1:]

    edit_config(h5, as_list)
    assert_reads(h5, "models.sequential-2")
    assert func.entries(read_keras(h5, Request()))[0].attrs["input_names"] == ("dense_input",)


def test_options_of_the_conversion(zipped):
    output = zipped.with_name("out.tflite")
    tflower.convert(zipped, output, signature="serving_default", input_shapes={"x": (5, 4)})
    (details,) = LiteRT(output.read_bytes()).interpreters[0].get_input_details()
    assert list(details["shape_signature"]) == [5, 4]
    for options, message in [
        ({"input_shapes": {"y": (5, 4)}}, "the inputs are 'x'"),
        ({"signature": "serve"}, "there is no signature 'serve'"),
        ({"outputs": ["dense"]}, "a Keras model has its own"),
    ]:
        with pytest.raises(Error, match=message):
            tflower.convert(zipped, output, **options)


def test_the_output_cannot_replace_the_model(zipped):
    for model, output in ((zipped, zipped), (unzipped(zipped), unzipped(zipped) / "config.json")):
        with pytest.raises(Error, match="would replace"):
            tflower.convert(model, output, to="tflite")


def test_the_command_exits_cleanly_with_no_file_left_open(h5):
    """HDF5 would close it after Python has gone, and crash."""
    command = [sys.executable, "-m", "tflower", "convert", h5, "-o", h5.with_name("out.tflite")]
    assert subprocess.run(command).returncode == 0
    module = read_keras(h5, Request())
    assert module and not h5py.h5f.get_obj_ids(types=h5py.h5f.OBJ_FILE)


@pytest.mark.parametrize("runtime", ["reference", "litert", "xla"])
def test_the_run_command(zipped, runtime):
    (x,), (y,) = archive.load()[MODEL].calls[0]
    np.save(data := zipped.with_name("x.npy"), x)
    output = zipped.with_name("y.npz")
    assert main(["run", str(zipped), "--input", str(data), "--on", runtime, "-o", str(output)]) == 0
    assert_close(np.load(output)["dense_11"], y)


def test_a_folder_that_lacks_a_file(zipped):
    (unzipped(zipped) / "metadata.json").unlink()
    assert_refused(zipped.with_name("unzipped"), "has no metadata.json")


def test_a_zip_of_another_method(zipped):
    with zipfile.ZipFile(zipped, "a", zipfile.ZIP_BZIP2) as file:
        file.writestr("notes.txt", "")
    assert_refused(zipped, "another method than Deflate")


def test_a_forked_reader_does_not_move_our_place_in_unpacked_weights(tmp_path):
    content = np.random.default_rng(0).bytes(1 << 20)
    with zipfile.ZipFile(path := tmp_path / "model.keras", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("config.json", "{}")
        file.writestr("model.weights.h5", content)
    weights, _, _ = Zip(path).weights()
    weights.read(0, 8)
    forked("reading", lambda _: weights.read(1 << 19, 8))
    assert weights.read(8, 60_000).tobytes() == content[8:60_008]
