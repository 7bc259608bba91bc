import re
import shlex

import numpy as np
import pytest

from tests.harness import random, tensor
from tests.harness.quantizing import quantized
from tests.harness.training import fake
from tflower.dialects import tf

SIZES = np.float32([640, 640, 640, 640, 1, 1])
ROWS = 24


def detections(sizes=SIZES, count=6):
    """Each sample has four coordinates and two scores in a row."""
    return [[random(ROWS, 6, low=0, high=1) * sizes] for _ in range(count)]


def apart(samples):
    return [[x[:, :4], x[:, 4:]] for (x,) in samples]


def joined(boxes, scores):
    return tf.ConcatV2(boxes, scores, 1)


def columns(x, start, count):
    return tf.Slice(x, [0, start], [ROWS, count])


def reading_scores(x):
    """Every column counts, and the last two results follow the scores."""
    weights = np.eye(6, dtype=np.float32) + np.float32(0.01)
    return tf.MatMul(x, weights / SIZES[:, None])


def with_sizes(x):
    return tf.MatMul(x, (np.eye(6, dtype=np.float32) + np.float32(0.013)) * SIZES)


def two_heads(x):
    return columns(x, 0, 4) * 2.0, columns(x, 4, 2) * 3.0


SEPARATE, TOGETHER = [tensor(ROWS, 4), tensor(ROWS, 2)], [tensor(ROWS, 6)]
CASES = {
    "joined at an output": (joined, SEPARATE, SIZES),
    "joined and moved": (lambda b, s: tf.Reshape(joined(b, s), [2, -1, 6]), SEPARATE, SIZES),
    "joined for a layer": (lambda b, s: reading_scores(joined(b, s)), SEPARATE, SIZES),
    "joined and computed with": (lambda b, s: tf.Abs(joined(b, s)) * 2.0, SEPARATE, SIZES),
    "made by the last layer": (with_sizes, TOGETHER, 1),
    "made by a layer and cut": (lambda x: two_heads(with_sizes(x)), TOGETHER, 1),
    "cut from an input": (two_heads, TOGETHER, SIZES),
    "an input of a layer": (reading_scores, TOGETHER, SIZES),
}


def run(case, **options):
    body, inputs, sizes = CASES[case]
    samples = detections(sizes)
    return quantized(body, *inputs, samples=apart(samples) if inputs[1:] else samples, **options)


def error_of_scores(model):
    """They end each row of the last output."""
    width = model.interpreters[0].get_signature_runner().get_output_details()
    width = width[max(width)]["shape"][-1]
    got, expected = (x.reshape(-1, width)[:, -2:] for x in model.pairs[-1])
    return np.linalg.norm(got - expected) / np.linalg.norm(expected)


def remedies_in(warning):
    """The flags of each, as options."""
    for flags in re.findall(r"use (--.*?)(?:, |\.$)", warning):
        words = shlex.split(flags)
        options = {"keep_float": []}
        for flag, value in zip(words[::2], words[1::2], strict=True):
            if flag == "--keep-float":
                options["keep_float"].append(value)
            else:
                options[{"--quantize": "mode", "--io-type": "io_type"}[flag]] = value
        yield options


def wipes(model):
    return [warning for warning in model.report.warnings if "one scale" in warning]


@pytest.mark.parametrize("io_type", ["float32", "uint8"])
@pytest.mark.parametrize("case", CASES)
def test_lost_scores_get_one_warning_whose_flags_bring_them_back(case, io_type):
    model = run(case, io_type=io_type)
    assert error_of_scores(model) > 0.3
    (warning,) = wipes(model)
    remedies = list(remedies_in(warning))
    assert len(remedies) == 2
    for remedy in remedies:
        cured = run(case, **{"io_type": io_type, **remedy})
        assert not cured.report.warnings
        assert error_of_scores(cured) < 0.03


def test_the_warning_names_the_tensor_the_part_and_the_remedies(caplog):
    samples = [[np.linspace(0, SIZES, ROWS, dtype=np.float32)]]
    model = quantized(joined, *SEPARATE, samples=apart(samples))
    assert model.report.warnings == [
        "CONCATENATION 'node1' has one scale for 0 to 640, so 'in1' (0 to 1) keeps only 1 level. "
        "To avoid that, bring the parts to like ranges in the model, keep them in separate "
        "tensors, use --quantize int16x8, or use --keep-float 'node1'."
    ]
    assert caplog.messages == [f"warning: {model.report.warnings[0]}"]


def test_the_channels_of_an_input_are_named():
    (warning,) = wipes(run("an input of a layer"))
    assert re.match(r"input 'in0' .* so channel 4 and 1 more of input 'in0' \(", warning)
    assert "bring the parts to like ranges before the model" in warning


@pytest.mark.parametrize(
    "body",
    [lambda b, s: joined(b / 640.0, s), lambda b, s: (b * 2.0, s * 2.0)],
    ids=["like ranges", "separate tensors"],
)
def test_the_changes_to_the_model_bring_the_scores_back(body):
    model = quantized(body, *SEPARATE, samples=apart(detections()))
    assert not model.report.warnings
    assert error_of_scores(model) < 0.02


@pytest.mark.parametrize(
    ("case", "options"),
    [
        ("joined for a layer", {"keep_float": ["concatenation"]}),
        ("joined at an output", {"keep_float": ["concatenation"], "io_type": "int8"}),
        ("made by a layer and cut", {"keep_float": ["*slice"]}),
    ],
)
def test_half_a_remedy_leaves_the_warning_with_the_other_half(case, options):
    model = run(case, **options)
    assert error_of_scores(model) > 0.3
    *_, remedy = remedies_in(*wipes(model))
    remedy["keep_float"] += options["keep_float"]
    assert error_of_scores(run(case, **(options | remedy))) < 0.03


def test_scores_that_are_joined_along_another_axis_are_found_too():
    def head(x):
        boxes, scores = tf.Split.build([1, x], {"num_split": 2}).results
        return tf.ConcatV2(tf.Sigmoid(boxes) * 640.0, tf.Sigmoid(scores), 1)

    (warning,) = wipes(quantized(head, tensor(1, 8, 50)))
    assert warning.startswith("CONCATENATION")


def test_a_flag_that_is_seldom_set_is_missed_too():
    samples = detections()
    for (x,) in samples:
        x[:, 4:] = x[:, 4:] > 0.7
    assert "channel 4 and 1 more" in wipes(quantized(reading_scores, *TOGETHER, samples=samples))[0]


def test_no_float_is_advised_with_integer_only():
    (warning,) = wipes(run("joined at an output", integer_only=True))
    (remedy,) = remedies_in(warning)
    assert error_of_scores(run("joined at an output", integer_only=True, **remedy)) < 0.03


@pytest.mark.parametrize("mode", ["int8", "int16x8"])
def test_16_bits_are_not_advised_where_they_are_too_few(mode):
    samples = apart(detections(SIZES**2))
    (warning,) = wipes(quantized(joined, *SEPARATE, samples=samples, mode=mode))
    assert [remedy.get("mode") for remedy in remedies_in(warning)] == [None]


def dense(x, outputs):
    return tf.MatMul(x, random(x.shape[-1], outputs) / 8)


def masked_softmax(x):
    return tf.Softmax(tf.SelectV2(tf.Greater(x, 0.0), dense(x, 16), -1e9))


def rare_and_usual_labels(x):
    return joined(tf.Sigmoid(dense(x, 4) / 16.0 - 5.0), tf.Sigmoid(dense(x, 4)))


ORDINARY = {
    "many classes": lambda x: tf.Softmax(dense(x, 300)),
    "one of many classes": lambda x: tf.Slice(tf.Softmax(dense(x, 300) / 8.0), [0, 7], [8, 1]),
    "sparse features": lambda x: tf.Relu(dense(x, 200) - 4.0),
    "a skip connection": lambda x: dense(joined(x, tf.Tanh(dense(x, 8))), 4),
    "a leak": lambda x: dense(tf.Maximum(x, tf.Tanh(x) * 0.01), 4),
    "a mask": masked_softmax,
    "rare labels": rare_and_usual_labels,
    "padding": lambda x: dense(joined(x, np.zeros((8, 4), np.float32)), 4),
    "a trained range": lambda x: fake(joined(x * 100.0, tf.Tanh(x)), -640, 640),
}


@pytest.mark.parametrize("case", ORDINARY)
def test_an_ordinary_model_gets_no_warning(case):
    assert not wipes(quantized(ORDINARY[case], tensor(8, 16)))


def test_two_samples_are_too_few_to_tell_that_a_channel_is_quiet():
    samples = [[random(1, 16)] for _ in range(2)]
    assert not wipes(quantized(lambda x: dense(x, 2000), tensor(1, 16), samples=samples))
