"""Messages in the words of a converter's attributes, where the compiler speaks of flags."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tflower.errors import Error
from tflower.lite.planning import INT16X8
from tflower.lite.sources import Saved
from tflower.lite.switches import NO_FLEX
from tflower.rewrite.conversion import Unconverted

_PHRASES = {
    "--integer-only cannot be met; these would stay in float": (
        "target_spec permits only integer ops, but these would stay in float "
        "(to permit that, add OpsSet.TFLITE_BUILTINS to supported_ops)"
    ),
    "--input-shape NAME=SIZE,SIZE,...": "--input-shape",
    "--input-shape": "the model's input signature or input_shapes",
    "--allow-custom-ops": "allow_custom_ops",
    "--calibration": "representative_dataset",
    "the calibration data": "representative_dataset",
    "--quantize int16x8": f"OpsSet.{INT16X8}",
    "--quantize int8": "Optimize.DEFAULT",
    "--quantize dynamic": "Optimize.DEFAULT",
    "--quantize float16": "float16 in target_spec.supported_types",
    "--io-type": "with inference_input_type and inference_output_type of",
    "--target gpu": "'GPU' in target_spec.experimental_supported_backends",
    "--inputs": "input_arrays",
    "--outputs": "output_arrays",
    "--signature": "signature_keys",
    "Export a SavedModel with model.export(folder) and convert that": (
        "Use from_keras_model, with Keras on its TensorFlow back end"
    ),
    "a --plugin": "a plugin of tflower.convert",
}
_FLAG = re.compile(r"(?<![^\s(])--([a-z][a-z-]+)")


def reworded(message: str, saved: Saved) -> str:
    """A flag that has no attribute becomes the argument of `tflower.convert`."""
    message = message.replace(str(saved.path), saved.name)
    for phrase, attribute in _PHRASES.items():
        message = re.sub(rf"(?<![^\s(]){re.escape(phrase)}(?![\w-])", attribute, message)
    return _FLAG.sub(lambda flag: f"tflower.convert's {flag[1].replace('-', '_')}", message)


@contextmanager
def in_its_words(saved: Saved, permits_flex: bool) -> Iterator[None]:
    """For errors, and for what this thread logs."""
    thread, logger = threading.get_ident(), logging.getLogger("tflower")

    def reword(record: logging.LogRecord) -> bool:
        if threading.get_ident() == thread:
            record.msg, record.args = reworded(record.getMessage(), saved), ()
        return True

    logger.addFilter(reword)
    try:
        yield
    except Error as problem:
        message = reworded(str(problem), saved)
        if permits_flex and isinstance(problem.__context__, Unconverted):
            message += f"\nSELECT_TF_OPS does not help: {NO_FLEX}."
        raise Error(message) from _users_own(problem)
    finally:
        logger.removeFilter(reword)


def _users_own(problem: BaseException | None) -> BaseException | None:
    """What a representative_dataset has raised, whose traceback the user needs."""
    while isinstance(problem, Error):
        if problem.__cause__:
            return problem.__cause__
        problem = problem.__context__
    return None
