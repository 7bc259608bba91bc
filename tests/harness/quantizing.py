"""Quantizing a small graph as `convert` would, and measuring it on both of LiteRT's kernel sets."""

import atexit
from contextlib import ExitStack
from functools import cache

import numpy as np

from tests.harness.building import build, random_of, type_of
from tests.harness.running import LiteRT, examples_of, interpret, to_bytes
from tflower import pipelines
from tflower.dialects import tf
from tflower.isolation import Worker
from tflower.quantization.bench import Bench
from tflower.quantization.driver import quantize
from tflower.quantization.options import checked_options
from tflower.quantization.variants import KEPT_FOR_ERROR
from tflower.rewrite import run_passes


@cache
def shared_bench():
    """Starting LiteRT takes longer than most tests."""
    stack = ExitStack()
    atexit.register(stack.close)
    return Bench(stack.enter_context(Worker()))


def stored(array, details):
    scale, zero_point = details["quantization"]
    if not scale or array.dtype != np.float32:
        return array
    limits = np.iinfo(details["dtype"])
    levels = np.clip(np.rint(array / scale) + zero_point, limits.min, limits.max)
    return np.asarray(levels, details["dtype"])


def real(array, details):
    scale, zero_point = details["quantization"]
    return (array.astype(np.float32) - zero_point) * np.float32(scale) if scale else array


def relative_error(got, expected):
    got, expected = (np.concatenate([*map(np.ravel, x)]).astype(float) for x in (got, expected))
    return float(np.linalg.norm(got - expected) / (np.linalg.norm(expected) or 1))


class Quantized(LiteRT):
    """`error` is the worst of any output, on either kind of kernels, against the float source."""

    def __init__(self, module, report, samples, expected):
        super().__init__(to_bytes(module))
        self.module, self.report = module, report
        got = [[self.run(sample, each) for sample in samples] for each in self.interpreters]
        self.pairs = [
            (np.concatenate([*map(np.ravel, ours)]), np.concatenate([*map(np.ravel, wanted)]))
            for runs in got
            for ours, wanted in zip(
                zip(*runs, strict=True), zip(*expected, strict=True), strict=True
            )
        ]
        self.errors = [relative_error([ours], [wanted]) for ours, wanted in self.pairs]
        self.error = float(np.max(self.errors))

    @property
    def farthest(self):
        """The greatest difference of any element."""
        return max(float(abs(ours.astype(float) - wanted).max()) for ours, wanted in self.pairs)

    def run(self, arrays, interpreter=None):
        """In floats, whatever the types of its inputs and outputs."""
        runner = (interpreter or self.interpreters[0]).get_signature_runner()
        taken, given = runner.get_input_details(), runner.get_output_details()
        got = runner(**{f"in{i}": stored(x, taken[f"in{i}"]) for i, x in enumerate(arrays)})
        return [real(got[f"out{i}"], given[f"out{i}"]) for i in range(len(got))]


def quantized(
    body,
    *inputs,
    mode="int8",
    samples=None,
    calibrated=True,
    dialect=tf.DIALECT,
    io_type=None,
    keep_float=(),
    max_error=None,
    integer_only=False,
):
    """Each of `samples` is a list of arrays. It is calibrated, and then measured, on them."""
    samples = samples or [[random_of(type_of(x)) for x in inputs] for _ in range(8)]
    examples_of(samples[0])
    module = build(body, *inputs, dialect=dialect)
    expected = [interpret(module, *sample) for sample in samples]
    data = [{f"in{i}": x for i, x in enumerate(sample)} for sample in samples]
    options = checked_options(
        mode, data if calibrated else None, io_type, keep_float, max_error, integer_only
    )
    steps = pipelines.TO_TFLITE if dialect is tf.DIALECT else pipelines.FINISH
    run_passes(module, pipelines.for_integers(steps) if options.bits else steps)
    module, report = quantize(module, options, shared_bench() if calibrated else None)
    module.verify()
    return Quantized(module, report, samples, expected)


def float_file(path, body, *inputs):
    """Write `body` as a float `.tflite`, for `convert` and the command line to take."""
    module = build(body, *inputs)
    run_passes(module, pipelines.TO_TFLITE)
    path.write_bytes(to_bytes(module))
    return path


def raised_layers(report):
    """The kind and precision of each layer that `max_error` gave more bits."""
    return [(x.kind, x.precision) for x in report.layers if x.reason == KEPT_FOR_ERROR]
