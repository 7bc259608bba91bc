"""Time tflower's StableHLO on XLA, and TensorFlow's tf.function(jit_compile=True), side by side.

Run it with the Python that has tflower and jax. TensorFlow lives in an environment of its own.
Prints a Markdown table of medians. Exits 1 if a model misses the target, or if the outputs differ.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

# Each side defines `call`, which fetches its outputs to the host. Its inputs are on the device.
PEER = """
import sys, numpy as np, tensorflow as tf
model, inputs_file, outputs_file = sys.argv[1:]
loaded = tf.saved_model.load(model)
signature = loaded.signatures["serving_default"]
random, arrays = np.random.default_rng(0), {}
for name, spec in sorted(signature.structured_input_signature[1].items()):
    shape = [1 if size is None else size for size in spec.shape]
    values = random.random(shape) if spec.dtype.is_floating else random.integers(0, 2, shape)
    arrays[name] = np.asarray(values, spec.dtype.as_numpy_dtype)
np.savez(inputs_file, **arrays)
inputs = list(map(tf.constant, arrays.values()))

@tf.function(jit_compile=True)
def compiled(*inputs):
    return [value for _, value in sorted(signature(**dict(zip(arrays, inputs))).items())]

concrete = compiled.get_concrete_function(*inputs)  # The quickest way to call it.

def call():
    return [output.numpy() for output in concrete(*inputs)]
"""
OURS = """
import sys, jax, numpy as np, tflower
model, inputs_file, outputs_file = sys.argv[1:]
jax.config.update("jax_enable_x64", True)
inputs = {name: jax.device_put(array) for name, array in np.load(inputs_file).items()}
compiled = jax.jit(tflower.to_jax(model))

def call():
    return [np.asarray(output) for output in jax.tree.leaves(compiled(**inputs))]
"""
TAKE_TURNS = """
import time
np.savez(outputs_file, *call())
print(flush=True)
for line in sys.stdin:
    call()  # The other side has had the caches.
    times, end = [], time.perf_counter() + float(line)
    while (start := time.perf_counter()) < end or not times:
        call()
        times.append(time.perf_counter() - start)
    print(*times, flush=True)
"""
MOST_RATIO = 1.05
MOST_DIFFERENCE = 1e-3
"""As a share of an output's largest value."""
TURN_SECONDS = 0.5
REST_SECONDS = 0.05
"""Lets the idle threads of the side that ran last stop spinning."""


class Side:
    """A process that has compiled the model and run it once."""

    def __init__(self, stack: ExitStack, command: list[str | Path], outputs: Path) -> None:
        self.log = outputs.with_suffix(".log")
        with self.log.open("w") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            process = subprocess.Popen([*command, outputs], text=True, **pipes)
        self.process = stack.enter_context(process)
        self.answer()
        with np.load(outputs) as arrays:
            self.outputs = list(arrays.values())

    def answer(self) -> str:
        if line := self.process.stdout.readline():
            return line
        sys.exit(f"{self.process.args[0]} failed:\n{self.log.read_text(errors='replace')[-2000:]}")

    def take_turn(self) -> list[float]:
        time.sleep(REST_SECONDS)
        print(TURN_SECONDS, file=self.process.stdin, flush=True)
        return list(map(float, self.answer().split()))


def difference(ours: np.ndarray, peers: np.ndarray) -> float:
    if (ours.shape, ours.dtype) != (peers.shape, peers.dtype):
        return np.inf
    ours, peers = ours.astype(complex), peers.astype(complex)
    return np.abs(ours - peers).max(initial=0) / (np.abs(peers).max(initial=0) or 1)


def compare(folder: Path, peer_python: str, rounds: int, scratch: Path) -> bool:
    """Print the model's row. Returns whether it meets the target."""
    model = folder / "saved_model" if (folder / "saved_model").is_dir() else folder
    with ExitStack() as stack:
        peer, our = (
            Side(stack, [python, "-c", code + TAKE_TURNS, model, scratch / "in.npz"], scratch / out)
            for python, code, out in (
                (peer_python, PEER, "peers.npz"),
                (sys.executable, OURS, "ours.npz"),
            )
        )
        times: dict[Side, list[float]] = {our: [], peer: []}
        for number in range(1 + rounds):
            for side in (our, peer) if number % 2 else (peer, our):
                turn = side.take_turn()
                times[side] += turn if number else []  # The first round only warms up.
    ours, peers = (1000 * statistics.median(measured) for measured in times.values())
    apart = np.max([difference(*pair) for pair in zip(our.outputs, peer.outputs, strict=True)])
    print(
        f"| {folder.resolve().name} | {ours:.2f} / {peers:.2f} | {ours / peers:.2f}x "
        f"| {apart:.0e} |",
        flush=True,
    )
    return ours <= MOST_RATIO * peers and apart <= MOST_DIFFERENCE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models", nargs="+", type=Path, help="SavedModel folders, or folders with a saved_model/"
    )
    parser.add_argument("--peer-python", required=True, help="a Python that has tensorflow-cpu")
    parser.add_argument("--rounds", type=int, default=10, help="timed turns of each side")
    options = parser.parse_args()
    print("| model | milliseconds | ratio | outputs differ by |")
    print("|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        met = [
            compare(model, options.peer_python, options.rounds, Path(scratch))
            for model in options.models
        ]
    if not all(met):
        sys.exit(f"not every model gives the peer's outputs within {MOST_RATIO}x of its time")


if __name__ == "__main__":
    main()
