"""Variables that a model writes, over several calls."""

import numpy as np
import pytest

from tests.harness import LiteRT, assert_close, random, tensor, to_bytes
from tflower import Error
from tflower.dialects import func, tf
from tflower.interpreter import Interpreter
from tflower.ir import Module, Region, TensorType, dense
from tflower.ir.graph import arithmetic_dialect
from tflower.ir.types import BOOL, F32, I32, I64, UNTYPED
from tflower.pipelines import TO_TFLITE
from tflower.rewrite import run_passes


class Program:
    """Builds ops in the order of the Python statements."""

    def __init__(self, *types):
        self.region = Region(types)

    def variable(self, name, value, *shape):
        attrs = {"shape": TensorType(UNTYPED, *shape)} if shape else {}
        return self.add(tf.VarHandleOp(shared_name=name, initial_value=dense(value), **attrs))

    def add(self, value):
        return self.region.add(value.op).result

    def read(self, handle):
        return self.add(tf.ReadVariableOp(handle, dtype=handle.element.held.element))

    def write(self, handle, *operands, by=tf.AssignVariableOp):
        self.region.add(by.build([handle, *operands]))

    def nest(self, definition, operands, *bodies, types=()):
        regions = [Program(*types).filled(body, tf.Yield) for body in bodies]
        return self.region.add(definition.build(operands, {}, regions)).results

    def filled(self, body, terminator):
        self.region.add(terminator.build(body(self, *self.region.arguments) or []))
        return self.region


def module_of(types, **entries):
    module, token = Module(), arithmetic_dialect.set(tf.DIALECT)
    for key, body in entries.items():
        region = Program(*types).filled(body, func.return_)
        inputs = tuple(f"in{i}" for i in range(len(types)))
        outputs = tuple(f"out{i}" for i in range(len(region.yielded)))
        func.define(
            module, key, region, signatures=(key,), input_names=inputs, output_names=outputs
        )
    arithmetic_dialect.reset(token)
    module.verify()
    return module


def check_calls(module, *calls):
    """Each call is a signature's key and its inputs. Both interpreters must keep the values."""

    def run():
        interpreter = Interpreter(module)
        return [interpreter.call(func.functions(module)[key], inputs) for key, *inputs in calls]

    expected = run()
    run_passes(module, TO_TFLITE)
    converted = LiteRT(to_bytes(module))
    for (key, *inputs), results, again in zip(calls, expected, run(), strict=True):
        named = {f"in{i}": array for i, array in enumerate(inputs)}
        converted.check(named, {f"out{i}": array for i, array in enumerate(results)}, key)
        for got, value in zip(again, results, strict=True):
            assert_close(got, value)
    return converted


@pytest.mark.parametrize("order", ["ababba", "bbaaba"])
def test_the_initializer_runs_once_whichever_entry_is_first(order):
    start = random(2, 3)

    def add(p, x):
        p.write(p.variable("v", start), x, by=tf.AssignAddVariableOp)
        return [p.read(p.variable("v", start))]

    def subtract(p, x):
        before = p.read(v := p.variable("v", start))
        p.write(v, x, by=tf.AssignSubVariableOp)
        return [tf.Tanh(before)]

    module = module_of([tensor(2, 3)], a=add, b=subtract)
    converted = check_calls(module, *((key, random(2, 3)) for key in order))
    assert len(converted.model.subgraphs) == 3


def test_a_read_keeps_its_value_after_a_write():
    def swap(p, x):
        a, b = p.variable("a", random(4)), p.variable("b", random(4))
        old_a, old_b = p.read(a), p.read(b)
        p.write(a, x)
        p.write(a, old_b + p.read(a))
        p.write(b, old_a)
        return [old_a - x, old_b, p.read(a)]

    converted = check_calls(module_of([tensor(4)], f=swap), *[("f", random(4)) for _ in range(3)])
    assert (converted.ops.count("READ_VARIABLE"), converted.ops.count("ASSIGN_VARIABLE")) == (2, 4)


def test_an_op_may_use_one_read_twice():
    def main(p, x):
        before = p.read(v := p.variable("v", random(2, 4)))
        p.write(v, x)
        return [before + before]

    check_calls(module_of([tensor(2, 4)], f=main), ("f", random(2, 4)), ("f", random(2, 4)))


def test_a_variable_that_only_a_dead_branch_writes_is_frozen():
    def main(p, x):
        mean, is_training = p.variable("mean", random(3)), p.variable("phase", np.array(False))
        p.nest(tf.IfRegion, [p.read(is_training)], lambda q: q.write(mean, x), lambda _: [])
        return [x - p.read(mean)]

    assert check_calls(module_of([tensor(3)], f=main), ("f", random(3))).ops == ["SUB"]


def test_branches_and_loops_write_variables():
    def main(p, x, flag, turns):
        total, count = p.variable("total", random(3)), p.variable("count", np.int32(0))

        def step(q, i):
            q.nest(tf.IfRegion, [flag], lambda r: r.write(total, r.read(total) * x), lambda _: [])
            q.write(count, i, by=tf.AssignAddVariableOp)
            return [i + 1]

        def goes_on(q, i):
            return [tf.LogicalAnd(tf.Less(i, turns), tf.Less(q.read(count), 8))]

        p.nest(tf.WhileRegion, [0], goes_on, step, types=[tensor(element=I32)])
        return [p.read(total), p.read(count)]

    module = module_of([tensor(3), tensor(element=BOOL), tensor(element=I32)], f=main)
    settings = [(True, 2), (False, 3), (True, 0), (True, 9)]
    check_calls(module, *[("f", random(3), np.array(f), np.array(n, "i4")) for f, n in settings])


def test_the_condition_of_a_loop_may_write():
    def main(p, x, limit):
        count = p.variable("count", np.int32(0))

        def goes_on(q, _):
            q.write(count, 1, by=tf.AssignAddVariableOp)
            return [tf.Less(q.read(count), limit)]

        (y,) = p.nest(tf.WhileRegion, [x], goes_on, lambda _, y: [y * 2.0], types=[x.type])
        return [y, p.read(count)]

    module = module_of([tensor(3), tensor(element=I32)], f=main)
    check_calls(module, *[("f", random(3), np.array(limit, "i4")) for limit in (3, 0, 9)])


def test_what_can_be_asked_of_a_variable():
    def main(p, x):
        v = p.variable("v", random(3, 2))
        picked = p.add(tf.ResourceGatherNd(v, [[2, 1], [0, 0]], dtype=F32))
        p.write(v, x)
        return [picked, tf.VariableShape(v, out_type=I64), tf.VarIsInitializedOp(v)]

    check_calls(module_of([tensor(3, 2)], f=main), ("f", random(3, 2)), ("f", random(3, 2)))


def test_a_large_variable_of_zeros_takes_no_room():
    def main(p, x):
        p.write(v := p.variable("v", np.zeros((300, 300), "f4")), x, by=tf.AssignAddVariableOp)
        return [p.read(v)]

    calls = [("f", random(300, 300)) for _ in range(2)]
    assert len(check_calls(module_of([tensor(300, 300)], f=main), *calls).content) < 4000


def test_a_variable_that_is_only_written_may_change_its_shape():
    def variable(p):
        return p.variable("v", random(2, 2), (None, 2))

    module = module_of(
        [tensor(None, 2)],
        put=lambda p, x: p.write(variable(p), x) or [tf.Tanh(x)],
        get=lambda p, x: [tf.Tanh(p.read(variable(p)))],
    )
    calls = [(key, random(size, 2)) for size in (500, 1, 3) for key in ("get", "put", "get")]
    check_calls(module, *calls)


def test_a_variable_whose_rank_changes_is_not_given_one():
    def main(p, x):
        before = p.read(v := p.variable("v", random(2), None))
        p.write(v, x)
        return [before]

    module = module_of([tensor(2, 2)], f=main)
    run_passes(module, ["tf-freeze-variables"])
    assert func.entries(module)[0].regions[0].yielded[0].shape is None


def test_a_value_of_another_size_fails_and_overruns_nothing():
    def main(p, x):
        before = p.read(v := p.variable("v", random(3)))
        p.write(v, x)
        return [before]

    converted = check_calls(module_of([tensor(None)], f=main), ("f", random(3)), ("f", random(3)))
    for interpreter in converted.interpreters:
        with pytest.raises(RuntimeError):
            interpreter.get_signature_runner("f")(in0=random(500))


def test_a_write_that_cannot_fit_is_refused():
    module = module_of([tensor(4)], f=lambda p, x: p.write(p.variable("v", random(3)), x))
    with pytest.raises(Error, match="writes a tensor<4xf32> to a variable of type tensor<3xf32>"):
        run_passes(module, TO_TFLITE)


def test_a_written_variable_of_strings_is_refused():
    def main(p):
        p.write(p.variable("v", np.array([b"a"], object)), np.array([b"b"], object))

    with pytest.raises(Error, match="LiteRT cannot read a variable of strings"):
        run_passes(module_of([], f=main), TO_TFLITE)


def test_a_variable_that_a_branch_chooses_is_refused():
    def main(p, x, flag):
        a, b = p.variable("a", random(3)), p.variable("b", random(3))
        p.write(*p.nest(tf.IfRegion, [flag], lambda _: [a], lambda _: [b]), x)

    with pytest.raises(Error, match="is chosen at run time"):
        run_passes(module_of([tensor(3), tensor(element=BOOL)], f=main), TO_TFLITE)


def test_a_variable_of_more_axes_than_xnnpack_takes():
    shape = (1,) * 6 + (3,)

    def swap(program, x):
        handle = program.variable("v", random(*shape))
        old = program.read(handle)
        program.write(handle, x)
        return [old]

    check_calls(module_of([tensor(*shape)], swap=swap), *[("swap", random(*shape)) for _ in "ab"])


@pytest.mark.parametrize("is_shown", [False, True])
def test_a_counter_that_no_signature_shows_is_dropped(is_shown):
    def count(program, x):
        handle = program.variable("seed", np.int64([7, 0]))
        program.write(handle, program.read(handle) + np.int64([0, 1]))
        return [-x]

    def show(program, x):
        return [program.read(program.variable("seed", np.int64([7, 0]))) if is_shown else -x]

    module = module_of([tensor(2)], count=count, show=show)
    check_calls(module, ("count", random(2)), ("show", random(2)))
    assert is_shown == any(op.definition.name == "tfl.var_handle" for op in module.body.walk())
