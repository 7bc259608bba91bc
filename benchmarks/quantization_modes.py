"""Quantize models in every mode, and run each result on both of LiteRT's kernel sets.

Each folder has a `case.json` that gives the `model`, its `inputs` and `outputs`, and perhaps a
`signature` and `input_shapes`. The arrays of `calibration.npz`, or else of `io.npz`, are `in0` and
so on. Prints the worst error of an output against the float file, in percent, on the inputs of
`io.npz`; that shows that a file runs, and not how accurate it is. Exits 1 if a model that converts
in float fails in some mode.
"""

import argparse
import json
import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

import tflower

MODES = ("float16", "dynamic", "weight-only-int8", "weight-only-int4", "int16x8", "int8")
KERNELS = (OpResolverType.AUTO, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
MICRO_ARENA = 1 << 20


def named_inputs(case: dict, path: Path) -> dict[str, np.ndarray]:
    arrays = np.load(path)
    return {name: arrays[f"in{place}"] for place, name in enumerate(case["inputs"])}


def run(path: Path, inputs: dict[str, np.ndarray], kernels: OpResolverType) -> dict:
    runner = Interpreter(str(path), experimental_op_resolver_type=kernels).get_signature_runner()
    return runner(**inputs)


def error(got: np.ndarray, expected: np.ndarray) -> float:
    if got.shape != expected.shape:
        return 1.0
    if expected.dtype.kind != "f":
        return float(np.mean(got != expected))
    return float(np.linalg.norm(got - expected) / (np.linalg.norm(expected) or 1))


def run_on_micro(path: Path, inputs: dict[str, np.ndarray]) -> dict:
    """For one input and one output."""
    from tflite_micro.python.tflite_micro import runtime

    small = runtime.Interpreter.from_file(str(path), arena_size=MICRO_ARENA)
    small.set_input(*inputs.values(), 0)
    small.invoke()
    (name,) = Interpreter(str(path)).get_signature_runner().get_output_details()
    return {name: small.get_output(0).copy()}


def row(folder: Path, output: Path, on_micro: bool) -> list[str] | None:
    """None if the model does not convert in float."""
    case = json.loads((folder / "case.json").read_text())
    request = {key: case[key] for key in ("signature", "input_shapes") if case.get(key)}
    if "signature" not in request and case["model"].endswith((".pb", ".pbtxt")):
        request |= {"inputs": case["inputs"], "outputs": case["outputs"]}
    inputs = named_inputs(case, folder / "io.npz")
    data = folder / "calibration.npz"
    samples = named_inputs(case, data) if data.exists() else [inputs]
    try:
        tflower.convert(folder / case["model"], output, **request)
    except tflower.Error:
        print(f"{folder.name} does not convert in float", file=sys.stderr)
        return None
    (signature,) = Interpreter(str(output)).get_signature_list().values()
    names = {name.removesuffix(":0"): name for name in signature["inputs"]}
    inputs = {names[name.removesuffix(":0")]: array for name, array in inputs.items()}
    expected, cells = run(output, inputs, KERNELS[0]), []
    for mode in MODES:
        given = samples if mode.startswith("int") else None
        try:
            tflower.convert(
                folder / case["model"], output, **request, quantize=mode, calibration=given
            )
            results = [run(output, inputs, kernels) for kernels in KERNELS]
            results += [run_on_micro(output, inputs)] if on_micro and mode == "int8" else []
        except (tflower.Error, RuntimeError, ValueError) as problem:
            print(f"{folder.name}, {mode}: {problem}", file=sys.stderr)
            cells.append("FAILS")
        else:
            errors = [error(got[name], expected[name]) for got in results for name in expected]
            cells.append(f"{100 * np.max(errors):.2f}")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, help="folders; others are passed over")
    parser.add_argument("--micro", metavar="GLOB", help="run these in int8 on tflite-micro too")
    options = parser.parse_args()
    folders = [m for m in options.models if (m / "case.json").exists()]
    logging.getLogger("tflower").setLevel(logging.ERROR)
    print(f"| model | {' | '.join(MODES)} |\n|---|{'--:|' * len(MODES)}")
    outcomes = []
    with tempfile.TemporaryDirectory() as scratch:
        for folder in folders:
            on_micro = bool(options.micro) and folder.match(options.micro)
            if cells := row(folder, Path(scratch, "model.tflite"), on_micro):
                print(f"| {folder.name} | {' | '.join(cells)} |", flush=True)
                outcomes += [cell not in ("FAILS", "nan", "inf") for cell in cells]
    print(f"\n{sum(outcomes)} of {len(outcomes)} run")
    sys.exit(not (outcomes and all(outcomes)))


if __name__ == "__main__":
    main()
