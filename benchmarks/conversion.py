"""Time tflower and tf.lite.TFLiteConverter side by side, as whole processes.

Run it with the Python that has tflower. TensorFlow lives in an environment of its own.
Prints a Markdown table of medians. Exits 1 if a target is missed. Linux and macOS.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from cases import Case, find_cases

COMPILE = """
import compileall, importlib.util, sys, sysconfig
package = importlib.util.find_spec(sys.argv[1]).submodule_search_locations
for folder in (sysconfig.get_path("purelib"), *package):
    compileall.compile_dir(folder, quiet=2)
"""
FLOOR = """
import os, shutil, sys
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
import numpy
with open(sys.argv[1], "wb") as copy:
    for name in sys.argv[2:]:
        with open(name, "rb") as weights:
            shutil.copyfileobj(weights, copy, 1 << 20)
"""
LARGEST_TENSOR = """
import sys, numpy
from ai_edge_litert.schema_py_generated import Model
model = Model.GetRootAs(numpy.memmap(sys.argv[1], mode="r").data, 0)
buffers = map(model.Buffers, range(model.BuffersLength()))
print(max(max(buffer.DataLength(), buffer.Size()) for buffer in buffers))
"""

LEAST_SPEEDUP = 25
LEAST_SPEEDUP_AFTER_IMPORTS = 5
"""Both in geometric mean."""
BASE_MEGABYTES, COPIES_OF_A_TENSOR = 150, 3
MOST_HELP_RATIO = 3
BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
_OUR_RUNS_PER_ROUND = 3
_HELP_ROUNDS = 31


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Conversion(NamedTuple):
    name: str
    ours: Cost
    peers: Cost
    peer_import_seconds: float
    floor_seconds: float
    """To start Python, import numpy, and copy the weights."""
    file_megabytes: float
    largest_tensor_megabytes: float

    @property
    def speedup(self) -> float:
        return self.peers.seconds / self.ours.seconds

    @property
    def speedup_after_imports(self) -> float:
        """Only the peer's imports are left out."""
        return (self.peers.seconds - self.peer_import_seconds) / self.ours.seconds

    @property
    def floor_ratio(self) -> float:
        return self.ours.seconds / self.floor_seconds

    @property
    def memory_limit(self) -> float:
        return BASE_MEGABYTES + COPIES_OF_A_TENSOR * self.largest_tensor_megabytes


class Help(NamedTuple):
    seconds: float
    bare_seconds: float
    """Of `python -c pass`."""

    @property
    def ratio(self) -> float:
        return self.seconds / self.bare_seconds


def _run(command: list[str]) -> tuple[Cost, bytes]:
    """A child's peak memory starts at its parent's, so this process imports nothing large."""
    with tempfile.TemporaryFile() as printed, tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=printed, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{command[0]} failed:\n{log.read()[-2000:].decode(errors='replace')}")
        printed.seek(0)
        return Cost(seconds, usage.ru_maxrss * BYTES_PER_RSS_UNIT / 1e6), printed.read()


def _run_afresh(command: list[str], output: Path) -> tuple[Cost, bytes]:
    output.unlink(missing_ok=True)
    os.sync()  # So that writing back the previous output does not slow this run.
    return _run(command)


def measure(command: list[str], output: Path) -> Cost:
    return _run_afresh(command, output)[0]


def _median(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def prepare(peer_python: str) -> None:
    """Compile both converters' bytecode, and bring the peer's libraries into the file cache."""
    for python, package in ((sys.executable, "tflower"), (peer_python, "tensorflow")):
        _run([python, "-c", COMPILE, package])
    _run([peer_python, "-c", "import tensorflow"])


def _weights_of(model: Path) -> list[str]:
    files = sorted(model.glob("variables/*.data-*")) if model.is_dir() else [model]
    return list(map(str, files))


def compare(case: Case, peer_python: str, rounds: int, folder: Path) -> Conversion:
    """Leaves the two files in `folder`."""
    ours, peers = case.files_in(folder)
    copy = folder / f"{case.name}.copy"
    floor = [sys.executable, "-c", FLOOR, str(copy), *_weights_of(case.model)]
    measure(case.our_command(ours), ours)  # This brings the model into the file cache.
    our_costs, floor_costs, peer_costs, imports = [], [], [], []
    for _ in range(rounds):
        cost, printed = _run_afresh(case.peer_command(peer_python, peers), peers)
        peer_costs.append(cost)
        imports.append(float(printed.split()[-1]))
        for _ in range(_OUR_RUNS_PER_ROUND):
            our_costs.append(measure(case.our_command(ours), ours))
            floor_costs.append(measure(floor, copy))
    copy.unlink()
    return Conversion(
        case.name,
        _median(our_costs),
        _median(peer_costs),
        statistics.median(imports),
        _median(floor_costs).seconds,
        ours.stat().st_size / 1e6,
        int(_run([sys.executable, "-c", LARGEST_TENSOR, str(ours)])[1]) / 1e6,
    )


def time_help() -> Help:
    commands = [sys.executable, "-m", "tflower", "--help"], [sys.executable, "-c", "pass"]
    rounds = [[_run(command)[0].seconds for command in commands] for _ in range(_HELP_ROUNDS)]
    return Help(*map(statistics.median, zip(*rounds, strict=True)))


def mean_speedup(results: list[Conversion]) -> float:
    return statistics.geometric_mean(result.speedup for result in results)


def mean_speedup_after_imports(results: list[Conversion]) -> float:
    return statistics.geometric_mean(result.speedup_after_imports for result in results)


def mean_floor_ratio(results: list[Conversion]) -> float:
    return statistics.geometric_mean(result.floor_ratio for result in results)


def memory_misses(results: list[Conversion]) -> list[str]:
    return [f"{r.name} takes too much memory" for r in results if r.ours.megabytes > r.memory_limit]


def misses(results: list[Conversion]) -> list[str]:
    found = memory_misses(results)
    if mean_speedup(results) < LEAST_SPEEDUP:
        found.append(f"conversions are under {LEAST_SPEEDUP}x faster")
    if mean_speedup_after_imports(results) < LEAST_SPEEDUP_AFTER_IMPORTS:
        found.append(
            f"without its imports, the peer is under {LEAST_SPEEDUP_AFTER_IMPORTS}x slower"
        )
    return found


def report(results: list[Conversion]) -> list[str]:
    """Prints the table, and returns the targets that were missed."""
    print("| model | MB | seconds | faster by | after imports | of floor | peak MB | limit |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for r in results:
        print(
            f"| {r.name} | {r.file_megabytes:.1f} | {r.ours.seconds:.2f} / {r.peers.seconds:.1f} "
            f"| {r.speedup:.1f}x | {r.speedup_after_imports:.1f}x | {r.floor_ratio:.1f}x "
            f"| {r.ours.megabytes:.0f} / {r.peers.megabytes:.0f} | {r.memory_limit:.0f} |"
        )
    print(
        f"| geometric mean | | | {mean_speedup(results):.1f}x "
        f"| {mean_speedup_after_imports(results):.1f}x | {mean_floor_ratio(results):.1f}x | | |"
    )
    return misses(results)


def report_help(result: Help) -> list[str]:
    """As `report`."""
    print(
        f"\n`tflower --help` takes {result.seconds * 1e3:.0f} ms, which is {result.ratio:.1f}x "
        f"the {result.bare_seconds * 1e3:.0f} ms of `python -c pass`."
    )
    is_slow = result.ratio >= MOST_HELP_RATIO
    return [f"--help takes over {MOST_HELP_RATIO}x a bare Python's time"] if is_slow else []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path, help="case folders, or folders of them")
    parser.add_argument("--peer-python", required=True, help="a Python that has tensorflow-cpu")
    parser.add_argument("--runs", type=int, default=3, help="of the peer; we run thrice after each")
    options = parser.parse_args()
    cases = [case for case in find_cases(options.cases) if case.suits_peer]
    if not cases:
        sys.exit("the peer converts none of these models")
    prepare(options.peer_python)
    results = []
    for case in cases:
        with tempfile.TemporaryDirectory() as scratch:
            results.append(compare(case, options.peer_python, options.runs, Path(scratch)))
    sys.exit("\n".join(report(results) + report_help(time_help())) or None)


if __name__ == "__main__":
    main()
