"""Time our .tflite files and the peer's on LiteRT with XNNPACK, on one thread, in turn.

Prints a Markdown table. Exits 1 if a file is wrong, or misses a target.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from cases import Case, cases_to_run

MOST_SLOWDOWN = 1.02
LEAST_SPEEDUP = 1.15
"""In geometric mean over the models of these families."""
FAMILIES = {
    "transformer": {"BATCH_MATMUL", "SOFTMAX"},
    "ConvNeXt": {"CONV_2D", "GELU"},
    "recurrent": {"WHILE", "TANH"},
}
"""Each is told by ops in the peer's file."""
_LOADS = 6
_LEAST_ROUNDS = 4
_TURN_SECONDS = 0.002


class Latency(NamedTuple):
    name: str
    ours: float
    peers: float
    ratios: list[float]
    """Of our time to the peer's, for each time that the two files were loaded."""
    our_ops: int
    peer_ops: int
    family: str

    @property
    def ratio(self) -> float:
        return statistics.median(self.ratios)

    @property
    def misses(self) -> Iterator[str]:
        if min(self.ratios) > MOST_SLOWDOWN:
            yield f"{self.name} is over {MOST_SLOWDOWN}x slower"
        if self.our_ops > self.peer_ops and max(self.ratios) >= 1:
            yield f"{self.name} has more ops, and is not faster"


def builtin_ops(file: Path) -> list[str]:
    names = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
    model = schema.Model.GetRootAs(np.memmap(file, mode="r").data, 0)
    codes = [model.OperatorCodes(index) for index in range(model.OperatorCodesLength())]
    kinds = [names[max(code.BuiltinCode(), code.DeprecatedBuiltinCode())] for code in codes]
    graphs = [model.Subgraphs(index) for index in range(model.SubgraphsLength())]
    return [kinds[g.Operators(i).OpcodeIndex()] for g in graphs for i in range(g.OperatorsLength())]


def _inputs_in_order(interpreter: Interpreter, case: Case) -> list[dict[str, Any]]:
    """The peer orders the inputs of a signature as it likes."""
    signed = interpreter.get_signature_list()
    named = interpreter.get_signature_runner().get_input_details() if signed else {}
    if named.keys() == set(case.facts["inputs"]):
        return [named[name] for name in case.facts["inputs"]]
    return interpreter.get_input_details()


def ready_to_run(file: Path, case: Case, **options: Any) -> Interpreter:
    """With the case's inputs set. Exits unless it gives the case's outputs."""
    interpreter = Interpreter(str(file), num_threads=1, **options)
    with np.load(case.folder / "io.npz") as data:
        inputs = _inputs_in_order(interpreter, case)
        feeds = {detail["index"]: data[f"in{place}"] for place, detail in enumerate(inputs)}
        expected = [data[f"out{place}"] for place in range(len(case.facts["outputs"]))]
    for detail in inputs:
        if tuple(detail["shape"]) != (shape := feeds[detail["index"]].shape):
            interpreter.resize_tensor_input(detail["index"], shape)
    interpreter.allocate_tensors()
    for index, value in feeds.items():
        interpreter.set_tensor(index, value)
    interpreter.invoke()
    outputs = [interpreter.get_tensor(out["index"]) for out in interpreter.get_output_details()]
    for wanted in expected:
        slack = (case.facts.get("tolerance") or 1e-3) * np.abs(wanted).max()
        if not any(y.shape == wanted.shape and np.allclose(y, wanted, 0, slack) for y in outputs):
            sys.exit(f"{file.name} does not give the outputs of {case.name}")
    return interpreter


def _seconds_per_call(interpreter: Interpreter, calls: int) -> float:
    start = time.thread_time()
    for _ in range(calls):
        interpreter.invoke()
    return (time.thread_time() - start) / calls


def in_turn(interpreters: list[Interpreter], seconds: float) -> np.ndarray:
    """Seconds per call, by round and interpreter. Every other round goes backwards."""
    calls = max(1, int(_TURN_SECONDS / _seconds_per_call(interpreters[0], 2))) if seconds else 1
    rounds: list[list[float]] = []
    end = time.thread_time() + seconds
    while len(rounds) < _LEAST_ROUNDS or time.thread_time() < end:
        step = -1 if len(rounds) % 2 else 1
        rounds.append([_seconds_per_call(one, calls) for one in interpreters[::step]][::step])
    return np.array(rounds)


def compare(case: Case, ours: Path, peers: Path, seconds: float) -> Latency:
    """Where a load puts its memory moves its time by a few percent, so there are several."""
    our_ops, peer_ops = builtin_ops(ours), builtin_ops(peers)

    def timed(step: int, seconds: float) -> np.ndarray:
        loaded = [ready_to_run(file, case) for file in (ours, peers)[::step]]
        return in_turn(loaded, seconds)[:, ::step]

    if "ASSIGN_VARIABLE" in peer_ops:  # Its state, such as a cache, may last only a few calls.
        loads = [np.concatenate([timed(step, 0) for step in (1, -1) * 10]) for _ in range(_LOADS)]
    else:
        loads = [timed((-1) ** load, seconds / _LOADS) for load in range(_LOADS)]
    return Latency(
        case.name,
        *np.median(np.concatenate(loads), axis=0).tolist(),
        [float(np.median(rounds[:, 0] / rounds[:, 1])) for rounds in loads],
        len(our_ops),
        len(peer_ops),
        next((name for name, signs in FAMILIES.items() if signs <= set(peer_ops)), ""),
    )


def mean_speedup(results: list[Latency]) -> float:
    return statistics.geometric_mean(1 / result.ratio for result in results)


def report(results: list[Latency]) -> list[str]:
    """Prints the table, and returns the targets that were missed."""
    print("| model | family | µs | ratio | range | ops |\n|---|---|--:|--:|--:|--:|")
    for r in sorted(results, key=lambda result: result.ratio):
        print(
            f"| {r.name} | {r.family} | {r.ours * 1e6:,.1f} / {r.peers * 1e6:,.1f} "
            f"| {r.ratio:.2f} | {min(r.ratios):.2f} to {max(r.ratios):.2f} "
            f"| {r.our_ops} / {r.peer_ops} |"
        )
    misses = [miss for result in results for miss in result.misses]
    print(f"\nIn geometric mean, all are {mean_speedup(results):.2f}x faster.")
    for name in FAMILIES:
        if members := [result for result in results if result.family == name]:
            print(f"The {len(members)} of the {name} family: {mean_speedup(members):.2f}x.")
    if marked := [result for result in results if result.family]:
        print(f"The {len(marked)} of these families together: {mean_speedup(marked):.2f}x.")
        if mean_speedup(marked) < LEAST_SPEEDUP:
            misses.append(f"these families are under {LEAST_SPEEDUP}x faster")
    return misses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path, help="case folders, or folders of them")
    parser.add_argument("--peer-python", required=True, help="a Python that has tensorflow-cpu")
    parser.add_argument("--files", type=Path, help="keep the files here, and reuse the peer's")
    parser.add_argument("--seconds", type=float, default=2, help="of timing, for each model")
    options = parser.parse_args()
    cases = cases_to_run(options.cases)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.files or Path(scratch)
        results = [
            compare(case, *case.converted(options.peer_python, folder), options.seconds)
            for case in cases
        ]
    sys.exit("\n".join(report(results)) or None)


if __name__ == "__main__":
    main()
