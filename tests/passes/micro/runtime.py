"""Running a file on tflite-micro, in a process of its own, since its checks abort."""

import atexit
from functools import cache
from importlib import import_module

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tflower.errors import Error
from tflower.isolation import Worker

_MICRO = "tflite_micro.python.tflite_micro.runtime"


def _run(content, calls):
    interpreter = import_module(_MICRO).Interpreter.from_bytes(content, arena_size=1 << 22)
    count = schema.Model.GetRootAs(content, 0).Subgraphs(0).OutputsLength()
    results = []
    for inputs in calls:
        for place, array in enumerate(inputs):
            interpreter.set_input(array, place)
        interpreter.invoke()
        results.append([np.array(interpreter.get_output(place)) for place in range(count)])
    return results


@cache
def _worker():
    pytest.importorskip(_MICRO)
    worker = Worker(_MICRO)
    atexit.register(worker.__exit__)
    return worker


def on_micro(content, *calls):
    """The outputs of each call in turn. Raises an Error if micro refuses the file, or crashes."""
    _worker().start(_run, content, calls)
    try:
        return _worker().finish("micro")
    except Error as problem:
        if "crashed" in str(problem):
            _worker.cache_clear()
        raise
