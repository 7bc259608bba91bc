"""Measure conversion, latency, arena and memory against tf.lite.TFLiteConverter, in one run.

Prints Markdown tables, and exits 1 if a target is missed. It needs the `dev` extra.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import conversion
from cases import Case, cases_to_run, find_cases
from chart import Panel, write_chart


def _converted(
    cases: list[Case], peer_python: str, runs: int, folder: Path
) -> list[conversion.Conversion]:
    return [conversion.compare(case, peer_python, runs, folder) for case in cases]


def _sequence_cases(peer_python: str, folder: Path) -> list[Case]:
    script = Path(__file__).with_name("sequence_models.py")
    subprocess.run([peer_python, script, folder / "sequence"], capture_output=True, check=True)
    return find_cases([folder / "sequence"])


def measure_all(options: argparse.Namespace, folder: Path) -> list[str]:
    """Returns the targets that were missed."""
    peer = options.peer_python
    large, small = cases_to_run(options.large), cases_to_run(options.small)
    middling = _sequence_cases(peer, folder)
    cases = large + middling + small
    conversion.prepare(peer)
    print("## Converting the large models\n")
    conversions = _converted(large, peer, options.runs, folder)
    misses = conversion.report(conversions) + conversion.report_help(conversion.time_help())
    print("\n## Converting the others\n")
    others = _converted(middling, peer, options.runs, folder) + _converted(small, peer, 1, folder)
    conversion.report(others)
    misses += conversion.memory_misses(others)

    # Only now, since a child's peak memory starts at its parent's.
    import arena
    import latency
    import memory

    print("\n## Running the files\n")
    latencies = [latency.compare(case, *case.files_in(folder), options.seconds) for case in cases]
    misses += latency.report(latencies)
    if options.chart:
        charted = latencies[: len(large + middling)]
        converting = {result.name: result.speedup for result in conversions + others}
        panels = [
            Panel("Converts faster by", {r.name: converting[r.name] for r in charted}, 0),
            Panel("Its file runs faster by", {r.name: 1 / r.ratio for r in charted}, 2),
        ]
        write_chart(panels, options.chart)
    print("\n## The arena\n")
    rows = list(arena.measure(cases + arena.branching_cases(peer, folder), peer, folder))
    arena.print_table(rows)
    misses += [f"the arena is larger for {miss}" for miss in arena.misses(rows)]
    print("\n## A huge model\n")
    huge = list(memory.measure(options.megabytes))
    print(*memory.table(huge), sep="\n")
    return misses + ["the huge model misses its limits" for result in huge if not result.is_met]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--large", nargs="+", type=Path, required=True, help="cases held to the targets of speed")
    add("--small", nargs="*", type=Path, default=[], help="further cases, or folders of them")
    add("--peer-python", required=True, help="a Python that has tensorflow-cpu and tf-keras")
    add("--runs", type=int, default=3, help="of the peer, but once for each small model")
    add("--seconds", type=float, default=2, help="of timing each model's files")
    add("--megabytes", type=float, default=4000, help="of the huge model")
    add("--chart", type=Path, help="an SVG file to write")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit("\n".join(measure_all(options, Path(scratch))) or None)


if __name__ == "__main__":
    main()
