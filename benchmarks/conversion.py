"""Time tflower and tf.lite.TFLiteConverter side by side, as whole processes.

Run it with the Python that has tflower. TensorFlow lives in an environment of its own.
Prints a Markdown table of medians. Exits 1 if a model misses the targets. Linux and macOS.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

PEER = """
import sys, tensorflow as tf
with open(sys.argv[2], "wb") as file:
    file.write(tf.lite.TFLiteConverter.from_saved_model(sys.argv[1]).convert())
"""
COUNT_OPS = """
import sys
from ai_edge_litert.schema_py_generated import Model
model = Model.GetRootAs(open(sys.argv[1], "rb").read(), 0)
print(sum(model.Subgraphs(i).OperatorsLength() for i in range(model.SubgraphsLength())))
"""
COMPILE = """
import compileall, importlib.util, sys, sysconfig
package = importlib.util.find_spec(sys.argv[1]).submodule_search_locations
for folder in (sysconfig.get_path("purelib"), *package):
    compileall.compile_dir(folder, quiet=2)
"""
LEAST_SPEEDUP = 10
MOST_MEMORY_SHARE = 1 / 3
BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(command: list[str], output: Path) -> Cost:
    """A child's peak memory starts at its parent's, so this process imports nothing large."""
    output.unlink(missing_ok=True)
    os.sync()  # So that writing back the previous output does not slow this run.
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{command[0]} failed:\n{log.read()[-2000:].decode(errors='replace')}")
    return Cost(seconds, usage.ru_maxrss * BYTES_PER_RSS_UNIT / 1e6)


def compare(folder: Path, peer_python: str, runs: int, scratch: Path) -> bool:
    """Print the model's row. Returns whether it meets the targets."""
    model = folder / "saved_model" if (folder / "saved_model").is_dir() else folder
    ours, peers = scratch / "ours.tflite", scratch / "peers.tflite"
    commands = {
        ours: [sys.executable, "-m", "tflower", "convert", str(model), "-o", str(ours)],
        peers: [peer_python, "-c", PEER, str(model), str(peers)],
    }
    costs: dict[Path, list[Cost]] = {output: [] for output in commands}
    for _ in range(1 + runs):  # The first round only fills the file cache.
        for output, command in commands.items():
            costs[output].append(measure(command, output))
    our, peer = (
        Cost(*map(statistics.median, zip(*measured[1:], strict=True)))
        for measured in costs.values()
    )
    our_ops, peer_ops = (
        int(subprocess.check_output([sys.executable, "-c", COUNT_OPS, output]))
        for output in commands
    )
    print(
        f"| {folder.resolve().name} | {ours.stat().st_size / 1e6:.0f} "
        f"| {our.seconds:.2f} / {peer.seconds:.1f} | {peer.seconds / our.seconds:.1f}x "
        f"| {our.megabytes:.0f} / {peer.megabytes:.0f} | {our.megabytes / peer.megabytes:.3f} "
        f"| {our_ops} / {peer_ops} |",
        flush=True,
    )
    fast = peer.seconds >= LEAST_SPEEDUP * our.seconds
    return fast and our.megabytes <= MOST_MEMORY_SHARE * peer.megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models", nargs="+", type=Path, help="SavedModel folders, or folders with a saved_model/"
    )
    parser.add_argument("--peer-python", required=True, help="a Python that has tensorflow-cpu")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each converter")
    options = parser.parse_args()
    for python, package in ((sys.executable, "tflower"), (options.peer_python, "tensorflow")):
        subprocess.run([python, "-c", COMPILE, package], check=True, stderr=subprocess.DEVNULL)
    print("| model | file, MB | seconds | faster by | peak MB | share of memory | ops |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        met = [compare(m, options.peer_python, options.runs, Path(scratch)) for m in options.models]
    if not all(met):
        sys.exit(f"not every model is {LEAST_SPEEDUP}x faster in a third of the memory")


if __name__ == "__main__":
    main()
