"""Compare the arena that tflite-micro needs for our file with that for tf.lite.TFLiteConverter's.

The models of `branching_models.py` are measured besides the given cases. A small SavedModel that
tflite-micro runs is measured in int8 too. Where it cannot run the peer's file, both figures are the
most bytes of activations that are live at once. Prints a Markdown table, and exits 1 if ours is
ever the larger, or does not run where the peer's does.
"""

import argparse
import math
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from cases import Case, find_cases

# It aborts on some files, and prints its figures from C++.
ON_MICRO = """
import sys, numpy as np
from ai_edge_litert.interpreter import Interpreter
from tflite_micro.python.tflite_micro import runtime
micro = runtime.Interpreter.from_file(sys.argv[1], arena_size=1 << 28)
micro.print_allocations()
if sys.argv[2] == "True":
    for place, given in enumerate(Interpreter(sys.argv[1]).get_input_details()):
        micro.set_input(np.ones(given["shape"], given["dtype"]), place)
    micro.invoke()
"""
PEER_IN_INT8 = """
import sys, numpy as np, tensorflow as tf
model, output, signature, data = sys.argv[1:]
converter = tf.lite.TFLiteConverter.from_saved_model(model, signature_keys=[signature])
converter.optimizations = [tf.lite.Optimize.DEFAULT]
converter.representative_dataset = lambda: [dict(np.load(data))]
converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
converter.inference_input_type = converter.inference_output_type = tf.int8
content = converter.convert()
with open(output, "wb") as file:
    file.write(content)
"""
LARGEST_RUN = 4 << 20
"""Bytes. A larger file is only loaded, as the reference kernels are slow."""
MOST_SECONDS = 60


class Row(NamedTuple):
    """`ours` is None if only the peer's file runs."""

    name: str
    form: str
    is_on_micro: bool
    ours: int | None
    peers: int

    @property
    def ratio(self) -> float:
        return math.inf if self.ours is None else self.ours / self.peers


def arena_on_micro(path: Path) -> int | None:
    """With what the runtime keeps for each tensor and op. None if it cannot run the file."""
    command = [sys.executable, "-c", ON_MICRO, str(path), str(path.stat().st_size <= LARGEST_RUN)]
    try:
        done = subprocess.run(command, capture_output=True, errors="replace", timeout=MOST_SECONDS)
    except subprocess.TimeoutExpired:
        return None
    if "ModuleNotFoundError" in done.stderr:
        sys.exit(done.stderr)
    return None if done.returncode else int(re.findall(r"allocation total (\d+)", done.stderr)[0])


def live_peak(path: Path) -> int:
    from tflower.dialects import func
    from tflower.formats.tflite import read_tflite
    from tflower.passes.tfl.memory import Activations

    entries = func.entries(read_tflite(path))
    return max(size for entry in entries for size in Activations(entry.regions[0]).course())


def compare(name: str, form: str, ours: Path, peers: Path) -> Row:
    if arena := arena_on_micro(peers):
        return Row(name, form, True, arena_on_micro(ours), arena)
    return Row(name, form, False, live_peak(ours), live_peak(peers))


def in_int8(case: Case, peer_python: str, folder: Path) -> tuple[Path, Path] | None:
    """Calibrated on the case's one sample, since ranges do not bear on the arena."""
    import numpy as np

    if not (case.model.is_dir() and (case.folder / "io.npz").exists()):
        return None
    with np.load(case.folder / "io.npz") as arrays:
        sample = {name: arrays[f"in{place}"] for place, name in enumerate(case.facts["inputs"])}
    ours, peers, data = (
        folder / f"{case.name}.{end}" for end in ("int8.ours.tflite", "int8.tflite", "npz")
    )
    np.savez(data, **sample)
    if not peers.exists():
        signature = case.facts.get("signature") or "serving_default"
        command = [peer_python, "-c", PEER_IN_INT8, case.model, peers, signature, data]
        if subprocess.run(command, capture_output=True).returncode:
            print(f"{case.name}: the peer cannot convert it to int8", file=sys.stderr)
            return None
    flags = ["--quantize", "int8", "--io-type", "int8", "--calibration", str(data)]
    subprocess.run(case.our_command(ours) + flags, stdout=subprocess.DEVNULL, check=True)
    return ours, peers


def branching_cases(peer_python: str, folder: Path) -> list[Case]:
    """They are written only if the folder lacks them."""
    models = folder / "branching"
    if not models.exists():
        script = Path(__file__).with_name("branching_models.py")
        subprocess.run([peer_python, script, models], stdout=subprocess.DEVNULL, check=True)
    return find_cases([models])


def measure(cases: Iterable[Case], peer_python: str, folder: Path) -> Iterator[Row]:
    """The files go into `folder`. Those of the peer that are already there are used."""
    for case in filter(lambda case: case.suits_peer, cases):
        ours, peers = case.converted(peer_python, folder)
        yield (row := compare(case.name, "float", ours, peers))
        is_small = row.is_on_micro and peers.stat().st_size <= LARGEST_RUN
        if is_small and (files := in_int8(case, peer_python, folder)):
            yield compare(case.name, "int8", *files)


def misses(rows: Iterable[Row]) -> list[str]:
    return [f"{row.name} in {row.form}: {row.ratio:.3f}x" for row in rows if row.ratio > 1]


def print_table(rows: list[Row]) -> None:
    print("| model | form | measure | bytes | ratio |\n|---|---|---|--:|--:|")
    for row in rows:
        ours = "does not run" if row.ours is None else f"{row.ours:,}"
        what = "arena" if row.is_on_micro else "live"
        print(f"| {row.name} | {row.form} | {what} | {ours} / {row.peers:,} | {row.ratio:.3f} |")
    print(f"\nGeometric mean: {statistics.geometric_mean(row.ratio for row in rows):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path)
    parser.add_argument("--peer-python", required=True, help="a Python that has TensorFlow")
    parser.add_argument("--files", type=Path, help="a folder that keeps the peer's files")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.files or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        cases = find_cases(options.cases) + branching_cases(options.peer_python, folder)
        rows = list(measure(cases, options.peer_python, folder))
    print_table(rows)
    if missed := misses(rows):
        sys.exit("\n".join(["Larger than the peer's:", *missed]))


if __name__ == "__main__":
    main()
