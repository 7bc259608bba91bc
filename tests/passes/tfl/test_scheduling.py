from random import Random

import numpy as np
import pytest

from tests.harness import (
    LiteRT,
    body_of,
    build,
    check_conversion,
    interpret,
    random,
    tensor,
    to_bytes,
)
from tests.harness.building import outside
from tests.harness.quantizing import quantized
from tests.harness.regions import variable
from tests.passes.tfl.wirings import projected, wired
from tflower import convert
from tflower.dialects import func, tf, tfl
from tflower.formats.mlir import write_mlir
from tflower.formats.tflite import read_tflite
from tflower.interpreter import Interpreter
from tflower.passes.tfl.memory import Activations
from tflower.pipelines import FINISH, TO_TFLITE
from tflower.rewrite import observing, run_passes


def memory_of(module):
    return Activations(body_of(module))


def scheduled(module):
    run_passes(module, ["tfl-schedule"])
    return memory_of(module)


def partitions(file):
    return sum(op["op_name"] == "DELEGATE" for op in file.interpreters[0]._get_ops_details())


@pytest.mark.parametrize("seed", range(40))
def test_a_schedule_is_valid_keeps_values_and_is_never_worse(seed):
    module, x = build(wired(seed), tensor(1, 16), dialect=tfl.DIALECT), random(1, 16)
    expected = {f"out{place}": value for place, value in enumerate(interpret(module, x))}
    run_passes(module, FINISH)
    before, content, twin = memory_of(module), to_bytes(module), module.clone()
    after = scheduled(module)
    module.verify()
    assert len(after.ops) == len(before.ops)
    assert set(after.ops) == set(before.ops)
    assert after.arena() < before.arena() or to_bytes(module) == content
    scheduled(twin)
    assert to_bytes(twin) == to_bytes(module)
    files = LiteRT(content), LiteRT(to_bytes(module))
    for file in files:
        file.check({"in0": x}, expected)
    assert 0 < partitions(files[1]) <= partitions(files[0])


def least_peak(memory):
    """Of all orders, by way of every set of ops that can have run."""
    makers = {tensor: op for op in memory.given for tensor in memory.writes[op]}
    peaks = {frozenset(): 0}
    for _ in memory.given:
        longer = {}
        for done, peak in peaks.items():
            left = set(memory.given) - done
            made = {*memory.inputs, *(tensor for op in done for tensor in memory.writes[op])}
            wanted = {*memory.outputs, *(tensor for op in left for tensor in memory.reads[op])}
            for op in left:
                if all(makers[t] in done for t in memory.reads[op] if t in makers):
                    live = max(peak, memory.bytes_of([*made & wanted, *memory.writes[op]]))
                    longer[done | {op}] = min(live, longer.get(done | {op}, live))
        peaks = longer
    return min(peaks.values())


def test_small_graphs_come_close_to_the_least_peak_of_any_order():
    given, found = [], []
    for seed in range(20):
        module = build(wired(seed, nodes=9), tensor(1, 16), dialect=tfl.DIALECT)
        least = least_peak(memory_of(module))
        given.append(memory_of(module).arena() / least)
        found.append(scheduled(module).arena() / least)
    assert 1 <= np.mean(found) < 1.03 < 1.1 < np.mean(given)


def widening_first(count):
    def body(x):
        wide = [outside(projected(x, 256)) for _ in range(count)]
        return tfl.concatenation(*(projected(y, 4) for y in wide), axis=1)

    return body


@pytest.mark.parametrize("batch", [1, None])
@pytest.mark.parametrize("count", [3, 600])
def test_one_branch_is_finished_before_the_next(batch, count):
    with observing(None):
        module = build(widening_first(count), tensor(batch, 4), dialect=tfl.DIALECT)
        assert max(scheduled(module).course()) == max(1024 + 16 * count, 32 * count)


def test_every_block_of_a_long_graph_is_ordered():
    def body(x):
        for _ in range(300):
            x = outside(projected(widening_first(2)(x), 4))
        return x

    with observing(None):
        assert max(scheduled(build(body, tensor(1, 4), dialect=tfl.DIALECT)).course()) == 1024 + 32


def test_a_chain_is_numbered_so_that_the_planner_leaves_smaller_gaps():
    def body(x):
        return projected(projected(projected(x, 8), 8), 16)

    file = check_conversion(body, tensor(1, 12), passes=["tfl-schedule"], dialect=tfl.DIALECT)
    results = [op.outputs[0] for op in file.model.subgraphs[0].operators]
    assert results == sorted(results, reverse=True)
    assert list(file.model.subgraphs[0].inputs) == [0]


def test_an_op_that_xnnpack_may_not_take_stays_first():
    """With the projections first, XNNPACK would get a partition before it and one after."""

    def body(x):
        sums = outside(tfl.cumsum(x, 1))
        return tfl.concatenation(projected(projected(x, 256), 4), sums, axis=1)

    module = build(body, tensor(1, 16), dialect=tfl.DIALECT)
    scheduled(module)
    file = LiteRT(to_bytes(module))
    file.interpreters[0].allocate_tensors()
    assert partitions(file) == 1


@pytest.mark.parametrize("seed", range(10))
def test_variables_keep_their_values_from_call_to_call(seed):
    draw = Random(seed)

    def body(x):
        handles = [outside(variable(name, random(1, 8))) for name in "abc"]
        values = [x, *(outside(tf.ReadVariableOp(h, dtype=x.element)) for h in handles)]
        for _ in range(8):
            a, b = draw.sample(values, 2)
            wide = outside(tf.Tanh(tf.MatMul(a, random(8, draw.choice([16, 64, 128])))))
            values.append(tf.Tanh(tf.MatMul(wide, random(wide.shape[1], 8) / 16) + b))
        for handle in handles:
            handle.op.parent.add(tf.AssignVariableOp.build([handle, draw.choice(values[4:])]))
        return tf.ConcatV2(*values[1:], 1)

    module, calls = build(body, tensor(1, 8)), [random(1, 8) for _ in range(3)]
    reference = Interpreter(module)
    expected = [reference.call(func.entries(module)[0], [x])[0] for x in calls]
    run_passes(module, TO_TFLITE)
    file = LiteRT(to_bytes(module))
    for x, y in zip(calls, expected, strict=True):
        file.check({"in0": x}, {"out0": y})


@pytest.mark.parametrize("mode", ["int8", "float16"])
def test_a_quantized_model_is_ordered_by_its_own_tensors(mode):
    """In float16, the weights are among them from their DEQUANTIZE on."""
    result = quantized(widening_first(4), tensor(1, 16), mode=mode, dialect=tfl.DIALECT)
    one_branch = {"int8": 256, "float16": 4 * (16 * 256 + 2 * 256)}[mode]
    assert one_branch < memory_of(result.module).arena() < 1.5 * one_branch


def test_a_file_is_ordered_anew_but_text_is_written_as_it_is(tmp_path):
    module = build(widening_first(3), tensor(1, 4), dialect=tfl.DIALECT)
    (tmp_path / "given.tflite").write_bytes(to_bytes(module))
    with (tmp_path / "given.mlir").open("wb") as file:
        write_mlir(module, file)
    peaks = {}
    for suffix in ("tflite", "mlir"):
        convert(tmp_path / f"given.{suffix}", tmp_path / "out.tflite", verify=True)
        peaks[suffix] = max(memory_of(read_tflite(tmp_path / "out.tflite")).course())
    assert peaks == {"tflite": 1024 + 48, "mlir": 3 * 1024 + 16}
