"""LiteRT's interpreter, as a worker process holds it. It imports little, to start quickly."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

_Array = np.ndarray[Any, np.dtype[Any]]


class Signature(NamedTuple):
    """Without a `key`, it is the first subgraph, whose tensors go by position."""

    key: str | None
    subgraph: int
    inputs: Sequence[str]
    outputs: Sequence[str]


class _Session:
    interpreter: Any = None


def load(path: Path | None, threads: int = 1, with_xnnpack: bool = True) -> None:
    """With None, only let go of the last file."""
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    kernels = OpResolverType["AUTO" if with_xnnpack else "BUILTIN_WITHOUT_DEFAULT_DELEGATES"]
    _Session.interpreter = path and Interpreter(
        str(path), num_threads=threads, experimental_op_resolver_type=kernels
    )


def run(calls: Sequence[tuple[Signature, Sequence[_Array]]]) -> list[list[_Array]]:
    """Variables last from call to call, until the next `load`."""
    interpreter, results = _Session.interpreter, []
    for signature, given in calls:
        arrays = list(map(_as_litert_reads_it, given))
        if signature.key is None:
            results.append(_by_position(interpreter, arrays))
        else:
            results.append(_by_name(interpreter, signature, arrays))
    return results


def load_and_run(
    path: Path,
    calls: Sequence[tuple[Signature, Sequence[_Array]]],
    threads: int = 1,
    with_xnnpack: bool = True,
) -> list[list[_Array]]:
    load(path, threads, with_xnnpack)
    results = run(calls)
    load(None)
    return results


def _as_litert_reads_it(array: _Array) -> _Array:
    """It takes the memory of a scalar for the string itself."""
    if array.ndim or array.dtype != object:
        return array
    return np.ndarray((), f"S{len(array.item())}", array.item())


def _by_name(interpreter: Any, signature: Signature, arrays: Sequence[_Array]) -> list[_Array]:
    runner = interpreter.get_signature_runner(signature.key)
    try:
        named = runner(**dict(zip(signature.inputs, arrays, strict=True)))
        return [named[name] for name in signature.outputs]
    except ValueError as problem:
        if not any(sign in str(problem) for sign in ("Invalid tensor size", "data is null")):
            raise
    details = runner.get_output_details()
    return [_output(interpreter, details[name], signature.subgraph) for name in signature.outputs]


def _by_position(interpreter: Any, arrays: Sequence[_Array]) -> list[_Array]:
    feeds = list(zip(interpreter.get_input_details(), arrays, strict=True))
    for details, array in feeds:
        if tuple(details["shape"]) != array.shape:
            interpreter.resize_tensor_input(details["index"], array.shape)
    interpreter.allocate_tensors()
    for details, array in feeds:
        interpreter.set_tensor(details["index"], array)
    interpreter.invoke()
    return [_output(interpreter, details, 0) for details in interpreter.get_output_details()]


def _output(interpreter: Any, details: Any, subgraph: int) -> _Array:
    """LiteRT refuses to give a tensor that has no elements."""
    if 0 in details["shape"]:
        return np.empty(details["shape"], details["dtype"])
    array: _Array = interpreter.get_tensor(details["index"], subgraph)
    return array
