"""Show where the time of .tflite files goes: each kind of op runs alone, on its real operands.

LiteRT's Python package has no profiler. Each kind pays for a call of its own, and XNNPACK fuses
nothing across kinds, so they add up to more than the whole.
"""

import argparse
import copy
from collections import defaultdict
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from cases import Case, find_cases
from latency import builtin_ops, in_turn, ready_to_run


def _running_only(
    model: schema.ModelT, ops: list[schema.OperatorT], whole: Interpreter
) -> Interpreter:
    graph, part = copy.copy(model.subgraphs[0]), copy.copy(model)
    part.subgraphs, part.signatureDefs = [graph, *model.subgraphs[1:]], None
    graph.operators = ops
    graph.outputs = [index for op in ops for index in op.outputs]
    read = {index for op in ops for index in op.inputs if index >= 0}.difference(graph.outputs)
    graph.inputs = [i for i in sorted(read) if model.buffers[graph.tensors[i].buffer].data is None]
    builder = flatbuffers.Builder()
    builder.Finish(part.Pack(builder), b"TFL3")
    interpreter = Interpreter(model_content=bytes(builder.Output()), num_threads=1)
    values = {index: whole.get_tensor(index) for index in graph.inputs}
    for index, value in values.items():
        interpreter.resize_tensor_input(index, value.shape)
    interpreter.allocate_tensors()
    for index, value in values.items():
        interpreter.set_tensor(index, value)
    interpreter.invoke()
    return interpreter


def profile(case: Case, file: Path, seconds: float) -> dict[str, tuple[int, float]]:
    """The count and the seconds of each kind of op in the first subgraph, and of `all`."""
    model = schema.ModelT.InitFromPackedBuf(file.read_bytes(), 0)
    kinds = defaultdict(list)
    for op, kind in zip(model.subgraphs[0].operators, builtin_ops(file), strict=False):
        kinds[kind].append(op)
    kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    whole = ready_to_run(
        file, case, experimental_preserve_all_tensors=True, experimental_op_resolver_type=kernels
    )
    usual, found = ready_to_run(file, case), {}
    for kind, ops in kinds.items():
        rounds = in_turn([usual, _running_only(model, ops, whole)], seconds)
        found[kind] = len(ops), np.median(rounds[:, 1] / rounds[:, 0])
    total = float(np.median(in_turn([usual], seconds)))
    shares = {"all": (len(model.subgraphs[0].operators), 1.0), **found}
    return {kind: (count, share * total) for kind, (count, share) in shares.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", type=Path, help="a case folder, for its inputs")
    parser.add_argument("files", nargs="+", type=Path, help="its conversions, without state")
    parser.add_argument("--seconds", type=float, default=0.2, help="of timing, for each kind")
    options = parser.parse_args()
    (case,) = find_cases([options.case])
    for file in options.files:
        kinds = profile(case, file, options.seconds)
        print(f"\n| {file.name} | ops | µs | share |\n|---|--:|--:|--:|")
        for kind, (count, seconds) in sorted(kinds.items(), key=lambda item: -item[1][1]):
            print(f"| {kind} | {count} | {seconds * 1e6:,.1f} | {seconds / kinds['all'][1]:.0%} |")


if __name__ == "__main__":
    main()
