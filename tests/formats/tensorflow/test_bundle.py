import pytest

from tests.models import path_of
from tflower.formats.tensorflow.bundle import Bundle
from tflower.formats.tensorflow.bundle_index import read_index

INDEX = "variables.index"
SHARD = "variables.data-00001-of-00002"


def flipped(data, position):
    return data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]


@pytest.mark.parametrize("name, count", [("tf1_sharded", 2), ("sliced_tensors", 3)])
def test_the_sharded_models_have_several_data_files(name, count):
    assert len(list(path_of(name).glob("variables/*.data-*"))) == count


@pytest.mark.parametrize("name", ["tf1_partitioned", "sliced_tensors"])
def test_the_sliced_models_have_tensors_in_parts(name):
    assert sum(key[:1] == b"\0" for key in read_index(path_of(name) / "variables" / INDEX)) > 2


def test_parts_join_into_one_tensor():
    joined = Bundle(path_of("tf1_partitioned") / "saved_model.pb").tensor("columns")
    assert joined.shape == (200, 5)
    assert joined.array().all()


@pytest.mark.parametrize("file", [INDEX, SHARD])
def test_a_missing_file_is_named(file, copy_of, refusal):
    model = copy_of("tf1_sharded")
    (model / "variables" / file).unlink()
    assert f"cannot read {model / 'variables' / file}: No such file" in refusal(model)


@pytest.mark.parametrize("file", [INDEX, SHARD])
@pytest.mark.parametrize("kept", [0, 20, -1])
def test_a_truncated_file_is_named(file, kept, copy_of, refusal):
    model = copy_of("tf1_sharded")
    path = model / "variables" / file
    path.write_bytes(path.read_bytes()[:kept])
    assert f"{file} is truncated" in refusal(model)


@pytest.mark.parametrize("position", [0, 30, -55, -45])
def test_a_corrupt_index_is_named(position, copy_of, refusal):
    model = copy_of("tf1_sharded")
    path = model / "variables" / INDEX
    data = path.read_bytes()
    path.write_bytes(flipped(data, position % len(data)))
    assert f"{INDEX} is corrupt" in refusal(model)


@pytest.mark.parametrize(
    "name, file, key",
    [
        ("tf1_sharded", SHARD, "w1"),
        ("several_signatures", "variables.data-00000-of-00001", "table/"),
        ("sliced_tensors", "variables.data-00001-of-00003", "first/"),
    ],
    ids=["small", "large", "part"],
)
def test_one_wrong_bit_in_a_tensor_is_found(name, file, key, copy_of, refusal, tmp_path):
    model = copy_of(name)
    path = model / "variables" / file
    data = path.read_bytes()
    path.write_bytes(flipped(data, len(data) // 2))
    assert f"{file} is corrupt: the checksum of '{key}" in refusal(model)
    assert list(tmp_path.iterdir()) == [model]
