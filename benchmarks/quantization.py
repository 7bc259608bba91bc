"""Quantize to int8 with tflower, tf.lite.TFLiteConverter and ai-edge-quantizer, and compare.

Each folder has a `saved_model/` with one input and one output, a `calibration.npz` and a
`test.npz`. Both hold the samples as `in0`, and the second may hold `labels`. Run it with the Python
that has tflower and tflite-micro. Prints Markdown tables, and exits 1 if a target is missed.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from cases import Case
from conversion import measure, prepare
from latency import in_turn
from tflite_micro.python.tflite_micro import runtime as micro

CONVERTER = """
import sys, numpy as np, tensorflow as tf
samples = np.load(sys.argv[2])["in0"]
converter = tf.lite.TFLiteConverter.from_saved_model(sys.argv[1])
converter.optimizations = [tf.lite.Optimize.DEFAULT]
converter.representative_dataset = lambda: ([sample[None]] for sample in samples)
converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
converter.inference_input_type = converter.inference_output_type = tf.int8
with open(sys.argv[3], "wb") as file:
    file.write(converter.convert())
"""
QUANTIZER = """
import sys, numpy as np
from ai_edge_litert.interpreter import Interpreter
from ai_edge_quantizer import Quantizer, recipe
((key, signature),) = Interpreter(sys.argv[1]).get_signature_list().items()
samples = [{signature["inputs"][0]: x[None]} for x in np.load(sys.argv[2])["in0"]]
quantizer = Quantizer(sys.argv[1], recipe.static_wi8_ai8())
quantizer.quantize(quantizer.calibrate({key: samples})).export_model(sys.argv[3])
"""
MOST_MEAN_ERROR, MOST_ERROR, MOST_COST, LEAST_SPEEDUP = 0.8, 1.05, 1.03, 5
SECONDS_OF_TIMING = 3
MICRO_ARENA = 1 << 20


class Row(NamedTuple):
    """Each list is for tflower, the converter and the quantizer."""

    name: str
    errors: list[float]
    correct: list[np.ndarray]
    sizes: list[int]
    latencies: list[float]
    seconds: list[float]
    micro_errors: list[float]

    def against_the_better(self, figures: list[float] | list[int]) -> float:
        return figures[0] / min(figures[1:])

    def is_as_accurate(self) -> bool:
        """By a sign test on the samples that only one of the two gets right, at two deviations."""
        ours, *peers = self.correct or [None]
        return all(x.sum() - ours.sum() <= 2 * np.sqrt(np.sum(x != ours)) for x in peers)


def loaded(path: Path) -> Interpreter:
    interpreter = Interpreter(str(path), num_threads=1)
    interpreter.allocate_tensors()
    return interpreter


def outputs(path: Path, samples: np.ndarray, on_micro: bool = False) -> np.ndarray:
    interpreter = loaded(path)
    (taken,), (given,) = interpreter.get_input_details(), interpreter.get_output_details()
    scale, zero_point = taken["quantization"]
    if scale:
        samples = np.clip(np.rint(samples / scale) + zero_point, -128, 127).astype(np.int8)
    small = on_micro and micro.Interpreter.from_file(str(path), arena_size=MICRO_ARENA)
    results = []
    for sample in samples:
        if small:
            small.set_input(sample[None], 0)
            small.invoke()
            results.append(small.get_output(0).copy())
        else:
            interpreter.set_tensor(taken["index"], sample[None])
            interpreter.invoke()
            results.append(interpreter.get_tensor(given["index"]))
    scale, zero_point = given["quantization"]
    return (np.concatenate(results).astype(float) - zero_point) * (scale or 1)


def compare(folder: Path, options: argparse.Namespace, scratch: Path) -> Row:
    model, data = str(folder / "saved_model"), str(folder / "calibration.npz")
    floats, *paths = (scratch / f"{folder.name}.{n}.tflite" for n in range(4))
    measure(Case(Path(model), {}).peer_command(options.peer_python, floats), floats)
    measure([options.quantizer_python, "-c", QUANTIZER, str(floats), data, str(paths[2])], paths[2])
    ours = [sys.executable, "-m", "tflower", "convert", model, "-o", str(paths[0])]
    ours += ["--quantize", "int8", "--io-type", "int8", "--calibration", data]
    commands = ours, [options.peer_python, "-c", CONVERTER, model, data, str(paths[1])]
    runs = [
        [measure(command, path).seconds for command, path in zip(commands, paths, strict=False)]
        for _ in range(1 + options.runs)  # The first only fills the file cache.
    ]
    test = np.load(folder / "test.npz")
    expected, *got = (outputs(path, test["in0"]) for path in (floats, *paths))
    on_micro = [outputs(path, test["in0"], on_micro=True) for path in paths]

    def error(results: np.ndarray) -> float:
        return float(np.linalg.norm(results - expected) / np.linalg.norm(expected))

    return Row(
        folder.name,
        list(map(error, got)),
        [each.argmax(-1) == test["labels"] for each in got] if "labels" in test else [],
        [path.stat().st_size for path in paths],
        np.median(in_turn(list(map(loaded, paths)), SECONDS_OF_TIMING), axis=0).tolist(),
        [statistics.median(each) for each in zip(*runs[1:], strict=True)],
        list(map(error, on_micro)),
    )


def show(rows: list[Row]) -> None:
    print("| model | error, % | ratio | on tflite-micro, % | correct |\n|---|--:|--:|--:|--:|")
    for row in rows:
        errors, on_micro = (
            " / ".join(f"{100 * error:.2f}" for error in each)
            for each in (row.errors, row.micro_errors)
        )
        correct = " / ".join(str(each.sum()) for each in row.correct)
        print(
            f"| {row.name} | {errors} | {row.against_the_better(row.errors):.2f} "
            f"| {on_micro} | {correct and f'{correct} of {len(row.correct[0])}'} |"
        )
    print("\n| model | kB | ratio | latency, µs | ratio | conversion, s | faster by |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for row in rows:
        sizes = " / ".join(f"{size / 1e3:.1f}" for size in row.sizes)
        times = " / ".join(f"{seconds * 1e6:.1f}" for seconds in row.latencies)
        ours, peers = row.seconds
        print(
            f"| {row.name} | {sizes} | {row.against_the_better(row.sizes):.2f} | {times} "
            f"| {row.against_the_better(row.latencies):.2f} | {ours:.2f} / {peers:.1f} "
            f"| {peers / ours:.1f}x |"
        )


def misses(row: Row) -> list[str]:
    targets = {
        "error": row.against_the_better(row.errors) <= MOST_ERROR,
        "accuracy": row.is_as_accurate(),
        "size": row.against_the_better(row.sizes) <= MOST_COST,
        "latency": row.against_the_better(row.latencies) <= MOST_COST,
        "conversion": row.seconds[1] >= LEAST_SPEEDUP * row.seconds[0],
        "error on tflite-micro": row.against_the_better(row.micro_errors) <= MOST_ERROR,
    }
    return [f"{row.name}: {name}" for name, is_met in targets.items() if not is_met]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, help="folders; others are passed over")
    parser.add_argument("--peer-python", required=True, help="a Python that has tensorflow-cpu")
    parser.add_argument("--quantizer-python", required=True, help="one with ai-edge-quantizer")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each converter")
    options = parser.parse_args()
    prepare(options.peer_python)
    needed = ("saved_model", "calibration.npz", "test.npz")
    folders = [m for m in options.models if all((m / name).exists() for name in needed)]
    with tempfile.TemporaryDirectory() as scratch:
        rows = [compare(folder, options, Path(scratch)) for folder in folders]
    show(rows)
    mean = statistics.geometric_mean(row.against_the_better(row.errors) for row in rows)
    print(f"\nError against the better peer's, in geometric mean: {mean:.2f}")
    missed = [miss for row in rows for miss in misses(row)] + ["mean"] * (mean > MOST_MEAN_ERROR)
    if missed:
        sys.exit(f"missed: {', '.join(missed)}")


if __name__ == "__main__":
    main()
