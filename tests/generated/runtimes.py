"""Each runtime makes, of a case and its imported module, a function from inputs to outputs."""

import os
import re
from functools import partial

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from tests.harness import to_bytes
from tflower import Error
from tflower.dialects.tfl.runtime import targeting
from tflower.formats.files import temporary_file
from tflower.formats.mlir import print_module
from tflower.formats.tflite import read_tflite, write_tflite
from tflower.pipelines import REOPTIMIZE, TO_STABLEHLO, TO_TFLITE
from tflower.rewrite import run_passes

_KERNELS = {
    "xnnpack": OpResolverType.AUTO,
    "builtin": OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
}


_OLDER_RELEASES = ("2.3", "2.7", "2.11", "2.14")


def litert(case, module, passes=TO_TFLITE):
    run_passes(module, passes)
    module.verify()
    content = to_bytes(module)
    return {
        name: partial(_run_litert, content, kernels, case) for name, kernels in _KERNELS.items()
    }


def older_litert(case, module):
    """The forms for an older release, which are run on the current one."""
    with targeting(_OLDER_RELEASES[int(case.name, 16) % len(_OLDER_RELEASES)]):
        return {f"older {name}": run for name, run in litert(case, module).items()}


def reoptimized(case, module):
    """The `.tflite` file, converted once more."""
    run_passes(module, TO_TFLITE)
    with temporary_file(partial(write_tflite, module)) as path:
        runs = litert(case, read_tflite(path), REOPTIMIZE)
    return {f"reoptimized {name}": run for name, run in runs.items()}


def _run_litert(content, kernels, case):
    """One interpreter takes all calls, so its tensors are resized between them."""
    interpreter = Interpreter(model_content=content, experimental_op_resolver_type=kernels)
    details = interpreter.get_input_details()
    for call in case.calls:
        feeds = [
            (tensor["index"], array) for tensor, array in zip(details, call.values(), strict=True)
        ]
        for index, array in feeds:
            interpreter.resize_tensor_input(index, array.shape, strict=True)
        interpreter.allocate_tensors()
        for index, array in feeds:
            interpreter.set_tensor(index, array)
        interpreter.invoke()
        yield [
            np.empty(x["shape"], x["dtype"])
            if 0 in x["shape"]
            else interpreter.get_tensor(x["index"])
            for x in interpreter.get_output_details()
        ]


def xla(case, module):
    from tests.generated.xla import run_on_xla  # TensorFlow's environment has no jax.

    run_passes(module, TO_STABLEHLO)
    module.verify()
    return {"xla": partial(run_on_xla, print_module(module), case.calls)}


def tensorflow(case, module):
    """It refuses what it has no kernel for on a CPU. Only oneDNN's take channels first."""
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    import tensorflow.compat.v1 as tf

    try:
        results = list(_run_tensorflow(tf, case))
    except (tf.OpError, ValueError) as problem:
        raise Error(re.sub(r"(?s).*Node: '\w+'|\[\[.*", "", str(problem))) from None
    return {"tensorflow": lambda: results}


def _run_tensorflow(tf, case):
    config = tf.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    with tf.Graph().as_default(), tf.Session(config=config) as session:
        tf.import_graph_def(tf.GraphDef.FromString(case.graph), name="")
        outputs = [name if ":" in name else f"{name}:0" for name in case.outputs]
        for call in case.calls:
            feeds = {f"{name}:0": array for name, array in call.items()}
            yield list(map(np.asarray, session.run(outputs, feeds)))


RUNTIMES = {
    "litert": litert,
    "older-litert": older_litert,
    "reoptimized": reoptimized,
    "xla": xla,
    "tensorflow": tensorflow,
}
