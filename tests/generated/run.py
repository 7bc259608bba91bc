"""Long runs of generated graphs.

    python -m tests.generated.run --graphs 2000 --seed 1 --save failures
    python -m tests.generated.run failures/*.pb

With `--on tensorflow`, in an environment that has it, the same seed gives the same graphs.
"""

import argparse
import os
import random
import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from tests.generated.cases import Case, generate
from tests.generated.checking import FAULTS, Finding, check
from tests.generated.runtimes import RUNTIMES
from tests.harness.rewrite_checker import all_rules
from tflower import Error
from tflower.isolation import Worker

_SECONDS_FOR_A_GRAPH = 120
_GRAPHS_FOR_A_WORKER = 1000  # An MLIR context keeps every constant that it has seen.
_QUICK_COMPILATION = (
    "--xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true "
    "--xla_cpu_use_fusion_emitters=false --xla_cpu_parallel_codegen_split_count=1"
)


def distinct_cases(seed, count):
    names, numbers = set(), random.Random(seed)
    while len(names) < count:
        case = generate(numbers)
        if case.name not in names:
            names.add(case.name)
            yield case


def checked(cases, runtimes):
    """Each case, its findings and the rules that fired, from a process that may crash."""
    with ExitStack() as stack:
        worker = None
        for number, case in enumerate(cases):
            if worker is None or number % _GRAPHS_FOR_A_WORKER == 0:
                stack.close()
                worker = stack.enter_context(Worker(check.__module__))
            worker.start(check, case, runtimes)
            try:
                yield case, *worker.finish("the check ended", _SECONDS_FOR_A_GRAPH)
            except Error as problem:
                worker = None
                yield case, [Finding("crash", " or ".join(runtimes), str(problem))], set()


def main(arguments=None):
    parser = argparse.ArgumentParser(description="Check generated graphs on real runtimes.")
    parser.add_argument("saved", nargs="*", type=Path, help="graphs to run in place of new ones")
    parser.add_argument("--graphs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--on", nargs="+", choices=RUNTIMES, default=["litert", "xla"])
    parser.add_argument("--save", type=Path, help="the folder for refused and failing graphs")
    parser.add_argument("--verbose", action="store_true", help="name each graph and unfired rule")
    options = parser.parse_args(arguments)
    os.environ.setdefault("XLA_FLAGS", _QUICK_COMPILATION)

    cases = map(Case.load, options.saved)
    if not options.saved:
        cases = distinct_cases(options.seed, options.graphs)
    counts, fired, total = Counter(), set(), 0
    for case, findings, rules in checked(cases, options.on):
        total += 1
        fired |= rules
        counts.update((finding.kind, finding.runtime) for finding in findings)
        problems = [finding for finding in findings if finding.detail]
        for line in problems or ["agrees"] * options.verbose:
            print(case.name, line, flush=True)
        if problems and options.save:
            case.save(options.save)

    known = {rule.name for rule in all_rules()}
    for name in sorted(known - fired) if options.verbose else ():
        print("unfired:", name)
    print(f"{total} graphs fired {len(known & fired)} of {len(known)} rules")
    for (kind, runtime), count in sorted(counts.items()):
        print(f"{count:6} {kind} on {runtime}")
    return int(any(kind in FAULTS for kind, _ in counts))


if __name__ == "__main__":
    sys.exit(main())
