import pickle
import tracemalloc
from collections import deque
from pathlib import Path

import numpy as np
import pytest

import tflower
from tests.harness import build, random, tensor
from tests.harness.quantizing import float_file, quantized
from tests.models import path_of
from tflower.dialects import tf
from tflower.ir.types import BOOL, F16, I32, STRING
from tflower.quantization import keeping
from tflower.quantization.samples import Callee, Samples, callees_of

ROWS = np.arange(24, dtype=np.float32).reshape(6, 4)
EACH_ROW = [ROWS[n : n + 1].tolist() for n in range(6)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def callee(*keys, **inputs):
    return Callee(keys or ["serving_default"], inputs or {"x": tensor(None, 4)}, True)


def read(data, *callees, notes=()):
    """The calls, which must come with just these notes."""
    told = []
    calls = list(Samples(data, callees or [callee()], told.append))
    assert told == list(notes)
    return calls


def values(calls, place=0):
    return [call.arrays[place].tolist() for call in calls]


def refusal(data, *callees):
    with pytest.raises(tflower.Error) as caught:
        read(data, *callees)
    return str(caught.value).removeprefix("the calibration data: ")


def npz(*arrays, save=np.savez, **named):
    save("data.npz", *arrays, **named)
    return "data.npz"


def npy(array):
    np.save("data.npy", array)
    return "data.npy"


def refilled(rows):
    buffer = np.empty((1, 4), np.float32)
    for buffer[0] in rows:
        yield [buffer]


class Indexed:
    """As Keras's and PyTorch's data sets are."""

    def __getitem__(self, index):
        return ROWS[index]


FORMS = {
    "npz": lambda: npz(x=ROWS),
    "compressed": lambda: npz(x=ROWS, save=np.savez_compressed),
    "tensor name": lambda: npz(**{"x:0": ROWS}),
    "no name": lambda: npz(ROWS),
    "signature and name": lambda: npz(**{"serving_default/x": ROWS}),
    "with pickled labels": lambda: npz(x=ROWS, labels=np.array([{}, None])),
    "loaded npz": lambda: np.load(npz(x=ROWS, labels=np.array([{}, None]))),
    "npy": lambda: npy(ROWS),
    "path": lambda: Path(npy(ROWS)),
    "capitals and a slash": lambda: f"{Path(npz(x=ROWS)).rename('Data.NPZ')}/",
    "float64": lambda: npy(ROWS.astype(float)),
    "float16": lambda: npy(ROWS.astype(np.float16)),
    "big-endian": lambda: npy(ROWS.astype(">f4")),
    "by column": lambda: npy(np.asfortranarray(ROWS)),
    "batch axis": lambda: npy(ROWS[:, None]),
    "mapped": lambda: np.load(npy(ROWS), mmap_mode="r"),
    "array": lambda: ROWS,
    "dict": lambda: {"x": ROWS, "ragged labels": [[1], [2, 3]]},
    "dict of lists": lambda: {"x": ROWS.tolist()},
    "list of rows": lambda: list(ROWS),
    "list of batches": lambda: list(ROWS[:, None]),
    "list of numbers": lambda: ROWS.tolist(),
    "list of dicts": lambda: [{"x": row, "label": 1} for row in ROWS],
    "list of pairs": lambda: [("serving_default", {"x": row}) for row in ROWS],
    "generator": lambda: ([row[None]] for row in ROWS),
    "generator function": lambda: lambda: refilled(ROWS),
    "indexed": Indexed,
}


@pytest.mark.parametrize("batch", [None, 1])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_samples(form, batch):
    calls = read(FORMS[form](), callee(x=tensor(batch, 4)))
    assert values(calls) == EACH_ROW
    assert {call.arrays[0].dtype for call in calls} == {np.dtype(np.float32)}


def test_every_form_gives_the_same_file():
    weights, rows = random(4, 8), random(12, 4)
    model = float_file(Path("float.tflite"), lambda x: tf.MatMul(x, weights), tensor(None, 4))
    files = set()
    for data in (npz(in0=rows), npy(rows[:, None].astype(float)), refilled(rows)):
        report = tflower.convert(model, "out.tflite", quantize="int8", calibration=data)
        assert "calibrated on 12 samples" in str(report)
        files.add(Path("out.tflite").read_bytes())
    assert len(files) == 1


@pytest.mark.parametrize(
    ("wanted", "given", "count", "shape"),
    [
        ((1, 4), (4,), 1, (1, 4)),
        ((None, 4), (4,), 1, (1, 4)),
        ((4,), (4,), 1, (4,)),
        ((4,), (6, 4), 6, (4,)),
        ((4, 4), (4, 4), 1, (4, 4)),
        ((2, 4), (6, 4), 3, (2, 4)),
        ((2, 4), (6, 2, 4), 6, (2, 4)),
        ((None, 4), (6, 3, 4), 6, (3, 4)),
        ((), (6,), 6, ()),
        ((), (), 1, ()),
        ((1,), (6,), 6, (1,)),
        ((None,), (6, 9), 6, (9,)),
        ((1, None, None, 3), (5, 7, 3), 1, (1, 5, 7, 3)),
        ((None, None, None, 3), (6, 5, 7, 3), 6, (1, 5, 7, 3)),
    ],
)
def test_an_array_is_divided_along_its_first_axis(wanted, given, count, shape):
    array = random(*given)
    calls = read(npy(array), callee(x=tensor(*wanted)))
    assert values(calls) == array.reshape(count, *shape).tolist()


def test_rows_that_fill_no_batch_are_mentioned():
    note = "note: input 'x' takes 4 rows at a time, so the last 2 of 6 are left out"
    assert values(read(ROWS, callee(x=tensor(4, 4)), notes=[note])) == [ROWS[:4].tolist()]


def test_a_last_batch_that_is_short_is_left_out():
    note = "note: input 'x' takes 4 rows at a time, so the last 2 of 2 are left out"
    calls = read([ROWS[:4], ROWS[4:]], callee(x=tensor(4, 4)), notes=[note])
    assert values(calls) == [ROWS[:4].tolist()]


@pytest.mark.parametrize(
    ("body", "shape"),
    [
        (lambda points: tf.Max(points, 0), (6, 4)),
        (lambda signal: tf.Reshape(signal, [-1, 3]), (6,)),
    ],
)
def test_a_dynamic_axis_that_is_no_batch_stays_whole(body, shape):
    callees, array = callees_of(build(body, tensor(None, *shape[1:]))), random(*shape)
    note = (
        "note: taking all 6 rows for input 'in0' as one sample; "
        "for several, give them a first axis of their own"
    )
    assert values(read(array, *callees, notes=[note])) == [array.tolist()]
    assert values(read(np.stack([array] * 2), *callees)) == [array.tolist()] * 2


@pytest.mark.parametrize("shape", [(6,), (6, 4)])
def test_a_dynamic_axis_that_the_outputs_keep_is_a_batch(shape):
    assert len(read(random(*shape), *callees_of(build(tf.Tanh, tensor(None, *shape[1:]))))) == 6


def test_samples_of_different_shapes_all_count():
    weights = random(4, 8)
    samples = [[random(batch, steps, 4) * steps] for batch in (1, 3) for steps in (1, 7, 0, 2)]
    model = quantized(
        lambda x: tf.BatchMatMulV2(x, weights), tensor(None, None, 4), samples=samples
    )
    assert "float32" not in {layer.precision for layer in model.report.layers}
    assert model.error < 0.03


TWO = callee(x=tensor(None, 4), ids=tensor(1, element=I32))
IDS = np.arange(6)


@pytest.mark.parametrize(
    ("data", "notes"),
    [
        (lambda: npz(ids=IDS, x=ROWS), []),
        (lambda: {"ids": IDS.astype(np.uint8)[:, None], "x": ROWS}, []),
        (lambda: [{"ids": n, "x": row} for n, row in enumerate(ROWS)], []),
        (lambda: [{"ids": IDS, "x": ROWS}], []),
        (lambda: npz(ROWS, IDS), ["note: taking arr_0 as 'x', arr_1 as 'ids'"]),
        (
            lambda: zip(ROWS, IDS, strict=True),
            ["note: taking each item's arrays as 'x', 'ids', in that order"],
        ),
    ],
)
def test_several_inputs_go_together(data, notes):
    calls = read(data(), TWO, notes=notes)
    assert (values(calls), values(calls, 1)) == (EACH_ROW, IDS[:, None].tolist())
    assert calls[0].arrays[1].dtype == np.int32


def test_flags_and_text_are_samples_too():
    wanted = callee(on=tensor(element=BOOL), word=tensor(1, element=STRING))
    for words in (np.array(["a", "é"]), np.array([b"a", "é"], object)):
        calls = read({"on": [True, False], "word": words}, wanted)
        assert (values(calls), values(calls, 1)) == ([True, False], [[b"a"], ["é".encode()]])


ENCODE, DECODE = callee("encode", x=tensor(None, 4)), callee("decode", z=tensor(None, 2))
CODES = ROWS[:2, :2]


@pytest.mark.parametrize(
    "data",
    [
        {"x": ROWS[:3], "z": CODES},
        {"encode/x": ROWS[:3], "decode/z": CODES},
        {"x:0": ROWS[:3], "decode/z:0": CODES},
        [{"x": ROWS[0]}, {"z": CODES[0]}, {"x": ROWS[1]}, {"z": CODES[1]}, {"x": ROWS[2]}],
        [
            ("encode", ROWS[0]),
            ("decode", [CODES[0]]),
            ["encode", {"x": ROWS[1]}],
            {"decode/z": CODES[1]},
            ("encode", {"x": ROWS[2]}),
        ],
    ],
)
def test_signatures_take_turns(data):
    calls = read(data, ENCODE, DECODE)
    assert [call.callee for call in calls] == [0, 1, 0, 1, 0]
    assert (values(calls[::2]), values(calls[1::2])) == (EACH_ROW[:3], CODES[:, None].tolist())


def test_a_name_serves_each_signature_that_it_fits():
    others = callee("narrow", x=tensor(1, 3)), callee("whole", x=tensor(1, 4, element=I32))
    notes = [
        f"warning: the calibration data has no samples for signature '{key}'; "
        f"name their arrays like '{key}/INPUT'"
        for key in ("narrow", "whole")
    ]
    calls = read({"x": ROWS[:2]}, ENCODE, *others, callee("again"), notes=notes)
    assert [call.callee for call in calls] == [0, 3, 0, 3]


@pytest.mark.parametrize("data", [ROWS, list(ROWS)], ids=["array", "list"])
def test_arrays_without_names_are_for_the_default_signature(data):
    calls = Samples(data, [ENCODE, callee()], lambda _: None)
    assert {call.callee for call in calls} == {1}
    assert refusal(data, ENCODE, DECODE).endswith(
        "it does not tell which signature it is for; the inputs of the model's signatures are "
        "'encode/x' (float32 [-1, 4]), 'decode/z' (float32 [-1, 2])"
    )


def test_an_error_names_the_signature():
    message = refusal({"encode/x": ROWS, "decode/z": ROWS}, ENCODE, DECODE)
    assert message.startswith("signature 'decode': input 'z' must be float32 [-1, 2], or")
    message = refusal([("decod", {"z": CODES})], ENCODE, DECODE)
    known = "there are 'encode', 'decode'; did you mean 'decode'?"
    assert message == f"item 0: there is no signature 'decod'; {known}"


def test_a_signature_without_samples_stays_in_float(caplog):
    data = npz(x=random(8, 130))
    report = tflower.convert(
        path_of("several_signatures"), "out.tflite", quantize="int8", calibration=data
    )
    assert sorted(report.errors) == ["project/y", "serving_default/code"]
    assert max(report.errors.values()) < 0.05
    assert "in float32: no calibration sample reached it" in str(report)
    assert caplog.messages[0].startswith("warning: data.npz has no samples for signature 'mixed'")


def spoilt(value):
    rows = ROWS.astype(float)
    rows[4, 1] = value
    return rows


INPUTS = "the model's inputs are 'x' (float32 [-1, 4])"
SHAPE = "input 'x' must be float32 [-1, 4], or several such samples along the first axis, but has"
KIND = "input 'x' must be float32 [-1, 4], but is"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"X": ROWS}, f"it has no array for input 'x'; its arrays are 'X', and {INPUTS}"),
        ({}, f"it has no array for input 'x'; its arrays are none, and {INPUTS}"),
        (ROWS.T, f"{SHAPE} the shape [4, 6]"),
        (ROWS.ravel(), f"{SHAPE} the shape [24]"),
        ([ROWS[0], ROWS[0, :3]], f"item 1: {SHAPE} the shape [3]"),
        (ROWS.astype(np.uint8), f"{KIND} uint8; scale and cast it as you would to run the model"),
        (ROWS.astype(str), f"{KIND} string [1, 4]"),
        (spoilt(np.nan), "input 'x' must be finite, but has NaN at [4, 1]"),
        (spoilt(-np.inf)[:, None], "input 'x' must be finite, but has infinity at [4, 0, 1]"),
        (list(spoilt(np.nan)), "item 4: input 'x' must be finite, but has NaN at [1]"),
        (spoilt(1e300), "input 'x' must be float32, which cannot hold 1e+300"),
        (ROWS[:0], f"it has no samples; {INPUTS}"),
        ([], f"it has no samples; {INPUTS}"),
        ([(ROWS[0], 1)], f"item 0: it holds 2 arrays, but {INPUTS}"),
        ([None], "item 0: 'x' is no array: it holds objects of type NoneType"),
        (7, "it must be a file, arrays or an iterable of samples, not int"),
    ],
)
def test_a_mistake_gets_a_message_that_says_what_was_expected(data, message):
    assert refusal(data) == message


@pytest.mark.parametrize(
    ("data", "wanted", "message"),
    [
        ({"x": ROWS, "ids": IDS[:5]}, TWO, "but there are 6 for 'x', 5 for 'ids'"),
        ({"x": ROWS, "ids": IDS / 2}, TWO, "input 'ids' must be int32 [1], but is float64"),
        ({"x": ROWS, "ids": IDS << 40}, TWO, "must be int32, which cannot hold 1099511627776"),
        (ROWS, TWO, "it holds one array, but the model's inputs are 'x' (float32"),
        ([ROWS, IDS], TWO, "item 0: it holds one array, but the model's inputs are 'x' (float32"),
        ({"x": [ROWS[0], ROWS[0, :3]]}, callee(), "'x' is no array: setting an array element"),
        (ROWS.ravel(), callee(x=tensor(4)), "but has the shape [24]"),
        (ROWS, callee(x=tensor(8, 4)), "no samples; the model's inputs are 'x' (float32 [8, 4])"),
        (spoilt(np.nan), callee(x=tensor(2, 4, element=F16)), "has NaN at [4, 1]"),
    ],
)
def test_arrays_that_do_not_suit_the_inputs_are_refused(data, wanted, message):
    assert message in refusal(data, wanted)


def rewritten(name, change):
    Path(name).write_bytes(change(Path(name).read_bytes()))
    return name


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (lambda: "none.npz", "No such file or directory"),
        (lambda: ".", "Is a directory"),
        (lambda: rewritten(npy(ROWS), lambda _: b""), "it is not a .npz or .npy file"),
        (lambda: rewritten(npy(ROWS), lambda _: pickle.dumps(Trap())), "it is not a .npz or"),
        (lambda: rewritten(npy(ROWS), lambda data: data[:-20]), "it is damaged"),
        (lambda: rewritten(npy(ROWS), lambda data: data[:20]), "it is damaged"),
        (lambda: rewritten(npz(x=ROWS), lambda data: data[:-40]), "it is damaged"),
        (
            lambda: rewritten(npz(x=ROWS), lambda data: data.replace(ROWS[5].tobytes(), bytes(16))),
            "its array 'x' is damaged",
        ),
        (lambda: npy({"x": Trap()}), "it holds pickled objects, which are never loaded"),
        (lambda: npz(x=[Trap()] * 3), "its array 'x' holds pickled objects"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(file, message):
    name = file()
    assert refusal(name).startswith(f"{name}: ")
    assert message in refusal(name)
    assert not Path("sprung").exists()


@pytest.mark.parametrize("problem", [KeyError("image"), FileNotFoundError("no cat.png")])
def test_a_generator_that_raises_is_blamed_and_keeps_its_traceback(problem):
    def samples():
        yield from ROWS[:3]
        raise problem

    model = float_file(Path("float.tflite"), tf.Tanh, tensor(1, 4))
    with pytest.raises(tflower.Error) as caught:
        tflower.convert(model, "out.tflite", quantize="int8", calibration=samples)
    kind = type(problem).__name__
    assert str(caught.value) == f"the calibration data: getting item 3 raised {kind}: {problem}"
    assert caught.value.__cause__ is problem
    assert not Path("out.tflite").exists()


def peak_of(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed, None])
def test_a_file_is_read_a_sample_at_a_time(save):
    array = np.zeros((256, 1 << 13), np.float32)
    name = npz(x=array, save=save) if save else npy(array)
    wanted = [callee(x=tensor(1, 1 << 13))]
    assert peak_of(lambda: deque(Samples(name, wanted, print), 0)) < array.nbytes / 8


def test_memory_does_not_grow_with_the_samples(monkeypatch):
    monkeypatch.setattr(keeping, "_MOST_BYTES", 1 << 20)
    model, sample = float_file(Path("m.tflite"), tf.Tanh, tensor(1, 512, 16)), random(512, 16)

    def convert(count):
        data = (sample for _ in range(count))
        tflower.convert(model, "out.tflite", quantize="int8", calibration=data)

    few, many = (peak_of(lambda count=count: convert(count)) for count in (200, 800))
    assert many - few < 60 * sample.nbytes
