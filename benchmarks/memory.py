"""Convert a generated model of 4 GB, and compare the peak memory with the limit.

The limit is 150 MB plus three times the largest tensor. A `.tflite` output is then run in LiteRT,
and compared with numpy. Prints a Markdown table, and exits 1 on a miss. It needs the `dev` extra,
and disk space of twice the model's size, or for StableHLO three times. Linux and macOS.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import deep_model
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from conversion import BASE_MEGABYTES, BYTES_PER_RSS_UNIT, COPIES_OF_A_TENSOR, FLOOR
from deep_model import Model

MOST_ERROR = {
    "tflite": 1e-4,
    "float16": 2e-3,
    "dynamic": 0.05,
    "weight-only-int8": 0.05,
    "weight-only-int4": 0.25,
}
"""Relative RMS, for each output that is run. One of the modes of `--quantize` can be an output."""
OUTPUTS = (*MOST_ERROR, "stablehlo")
# A child's peak memory starts at its parent's, so a small process stands between.
MEASURE = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Result(NamedTuple):
    source: str
    output: str
    model: Model
    megabytes: float
    seconds: float
    floor_seconds: float
    """Of starting Python, importing numpy and copying the weights file."""
    error: float | None
    """None for StableHLO, which is not run."""

    @property
    def limit(self) -> float:
        return BASE_MEGABYTES + COPIES_OF_A_TENSOR * self.model.tensor_bytes / 1e6

    @property
    def is_met(self) -> bool:
        is_right = self.error is None or self.error <= MOST_ERROR[self.output]
        return is_right and self.megabytes <= self.limit


def write_tflite(model: Model, folder: Path) -> Path:
    graph, path = deep_model.write_graph_def(model, folder), folder / "model.tflite"
    run_python("-m", "tflower", "convert", graph, "-o", path)
    graph.unlink()
    return path


SOURCES = {
    "saved_model": deep_model.write_saved_model,
    "graph_def": deep_model.write_graph_def,
    "h5": deep_model.write_h5,
    "gzip_h5": partial(deep_model.write_h5, compression="gzip", compression_opts=1),
    "keras": deep_model.write_keras,
    "tflite": write_tflite,
}


def run_python(*arguments: str | Path) -> tuple[float, float]:
    """The seconds and the peak megabytes of the process."""
    os.sync()  # So that writing back earlier files does not slow it.
    command = [sys.executable, "-c", MEASURE, sys.executable, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, arguments))} failed:\n{done.stderr[-2000:]}")
    seconds, peak = map(float, done.stdout.split()[-2:])
    return seconds, peak * BYTES_PER_RSS_UNIT / 1e6


def error_of(converted: Path, model: Model) -> float:
    x = np.random.default_rng(1).standard_normal((1, model.width), np.float32)
    interpreter = Interpreter(str(converted))
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], x)
    interpreter.invoke()
    got = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
    expected = model.reference(x)
    return float(np.linalg.norm(got - expected) / np.linalg.norm(expected))


def measure(
    megabytes: float = 4000,
    width: int = 2048,
    source: str = "saved_model",
    outputs: Sequence[str] = ("tflite",),
) -> Iterator[Result]:
    """One result for each output. The weights are squares of `width`, of `megabytes` in all."""
    model = Model(int(np.ceil(megabytes * 1e6 / (4 * width**2))), width)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        path = SOURCES[source](model, folder)
        files = (file for file in folder.rglob("*") if file.is_file())
        weights = max(files, key=lambda file: file.stat().st_size)
        floor, _ = run_python("-c", FLOOR, folder / "copy", weights)
        (folder / "copy").unlink()
        for output in outputs:
            target = folder / ("out.mlir" if output == "stablehlo" else "out.tflite")
            options = () if output in ("tflite", "stablehlo") else ("--quantize", output)
            seconds, peak = run_python("-m", "tflower", "convert", path, "-o", target, *options)
            error = error_of(target, model) if output in MOST_ERROR else None
            target.unlink()
            yield Result(source, output, model, peak, seconds, floor, error)


def table(results: Iterable[Result]) -> Iterator[str]:
    yield "| from | to | weights, MB | peak MB / limit | seconds / floor | ratio | error |"
    yield "|---|---|--:|--:|--:|--:|--:|"
    for r in results:
        yield (
            f"| {r.source} | {r.output} | {r.model.layers:,} x {r.model.tensor_bytes / 1e6:.3g} "
            f"| {r.megabytes:.0f} / {r.limit:.0f} | {r.seconds:.2f} / {r.floor_seconds:.2f} "
            f"| {r.seconds / r.floor_seconds:.1f} | {'' if r.error is None else f'{r.error:.1e}'} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=4000, help="of all the weights")
    parser.add_argument("--width", type=int, default=2048, help="of each square weight")
    parser.add_argument("--sources", nargs="+", choices=SOURCES, default=["saved_model"])
    parser.add_argument("--outputs", nargs="+", choices=OUTPUTS, default=["tflite"])
    options = parser.parse_args()
    results = [
        result
        for source in options.sources
        for result in measure(options.megabytes, options.width, source, options.outputs)
    ]
    print(*table(results), sep="\n")
    if not all(result.is_met for result in results):
        sys.exit("a conversion takes more memory than the limit, or gives wrong values")


if __name__ == "__main__":
    main()
