import numpy as np

from tests.harness import build, ops_of, random, rewritten, tensor
from tests.harness.regions import loop, variable
from tflower.dialects import func, tf
from tflower.ir import Location, Region
from tflower.ir.types import F32, I32
from tflower.rewrite import run_passes


def read(handle):
    return tf.ReadVariableOp(handle, dtype=F32)


def test_reads_become_constants():
    def body(x, ids):
        table = variable("table", random(2, 3))
        return x * read(tf.Identity(table)), tf.ResourceGather(table, ids, dtype=F32)

    ops = rewritten("tf-freeze-variables", body, tensor(3), tensor(4, element=I32))
    assert ops == ["Mul", "GatherV2"]


def test_a_variable_that_a_loop_only_carries_is_frozen():
    def body(x):
        def step(i, y, handle):
            return i + 1, y * read(handle), handle

        handle = variable("v", random(2))
        return loop(lambda i, *_: tf.Less(i, 3), step, np.int32(0), x, handle)[1]

    assert "ReadVariableOp" not in rewritten("tf-freeze-variables", body, tensor(2))


def test_a_variable_that_another_entry_writes_is_not_frozen():
    start = random(2)
    module = build(lambda: (read(variable("written", start)), read(variable("fixed", start))))
    writer = Region([tensor(2)])
    handle = tf.Identity(variable("written", start))
    location = Location("reset", "AssignVariableOp")
    writer.add(tf.AssignVariableOp.build([handle, *writer.arguments], location=location))
    writer.add(func.return_.build([]))
    func.define(module, "writer", writer, signatures=("writer",), input_names=("x",))
    run_passes(module, ["tf-freeze-variables"])
    assert ops_of(module) == ["ReadVariableOp", "AssignVariableOp"]
