"""Running IR on the reference interpreter, and `.tflite` files on real LiteRT."""

import io

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter as LiteRTInterpreter
from ai_edge_litert.interpreter import OpResolverType

from tests.harness.building import build, ops_of, random_of, type_of
from tests.harness.comparing import assert_close
from tflower.dialects import func, tf
from tflower.formats.tflite import write_tflite
from tflower.interpreter import Interpreter
from tflower.pipelines import TO_TFLITE
from tflower.rewrite import run_passes
from tflower.rewrite.observation import current_observer

_BUILTINS = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}


class LiteRT:
    """A `.tflite` file's bytes, loaded twice: with XNNPACK, and with the builtin kernels alone."""

    def __init__(self, content):
        self.content = content
        self.model = schema.ModelT.InitFromPackedBuf(content, 0)
        self.interpreters = [
            LiteRTInterpreter(model_content=content, experimental_op_resolver_type=kernels)
            for kernels in (OpResolverType.AUTO, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
        ]

    @property
    def ops(self):
        """The builtins of all subgraphs, in order."""
        codes = [_BUILTINS[code.builtinCode] for code in self.model.operatorCodes]
        graphs = self.model.subgraphs
        return [codes[op.opcodeIndex] for graph in graphs for op in graph.operators or ()]

    def check(self, inputs, expected, signature="serving_default"):
        """Both kinds of kernels turn the named `inputs` into the named `expected` outputs."""
        for interpreter, label in zip(self.interpreters, ("XNNPACK", "builtin"), strict=True):
            got = interpreter.get_signature_runner(signature)(**inputs)
            assert got.keys() == expected.keys()
            for name, value in expected.items():
                assert_close(got[name], value, f"{name} on {label} kernels")


def interpret(module, *inputs):
    """The results of the module's first entry function."""
    return Interpreter(module).call(func.entries(module)[0], inputs)


def to_bytes(module):
    file = io.BytesIO()
    write_tflite(module, file)
    return file.getvalue()


def examples_of(inputs):
    arrays = [x if isinstance(x, np.ndarray) else random_of(type_of(x)) for x in inputs]
    if observer := current_observer.get():
        observer.expect_inputs_like(arrays)
    return arrays


def rewritten(passes, body, *inputs, dialect=tf.DIALECT):
    """The ops that `body` has after `passes`, which must keep its values."""
    module = build(body, *inputs, dialect=dialect)
    arrays = examples_of(inputs)
    expected = interpret(module, *arrays)
    run_passes(module, passes.split())
    for got, value in zip(interpret(module, *arrays), expected, strict=True):
        assert_close(got, value)
    return ops_of(module)


def check_conversion(body, *inputs, calls=(), passes=TO_TFLITE, dialect=tf.DIALECT):
    """Convert `body`, and check that LiteRT gives what the reference interpreter gives for it.

    Each input is a type or an array. `calls` are lists of arrays to run on, in turn, in place of
    the inputs. Returns the loaded file.
    """
    module = build(body, *inputs, dialect=dialect)
    calls = [examples_of(calls[0] if calls else inputs), *calls[1:]]
    expected = [interpret(module, *call) for call in calls]
    run_passes(module, passes)
    converted = LiteRT(to_bytes(module))
    for call, results in zip(calls, expected, strict=True):
        converted.check(
            {f"in{i}": array for i, array in enumerate(call)},
            {f"out{i}": array for i, array in enumerate(results)},
        )
    return converted
