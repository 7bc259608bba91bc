import numpy as np
import pytest

from tests.harness import LiteRT, build, check_conversion, random, tensor, to_bytes
from tflower import Error
from tflower.dialects import tf
from tflower.ir.types import F16
from tflower.pipelines import TO_TFLITE
from tflower.rewrite import observing, run_passes


@pytest.mark.parametrize(
    "threshold, chooser", [(0.5, "NON_MAX_SUPPRESSION_V4"), (1.0, "WHILE")], ids=["builtin", "loop"]
)
def test_there_may_be_no_boxes_at_run_time(threshold, chooser):
    def body(*inputs):
        padded = {"pad_to_max_output_size": True}
        return tf.NonMaxSuppressionV4.build([*inputs, 3, threshold, 0.0], padded).results

    calls = [[random(count, 4), random(count)] for count in (6, 0, 2)]
    assert chooser in check_conversion(body, tensor(None, 4), tensor(None), calls=calls).ops


def test_the_file_does_not_grow_with_the_boxes_or_the_classes():
    def body(boxes, scores):
        return tf.CombinedNonMaxSuppression.build([boxes, scores, 100, 100, 0.5, 0.25]).results

    module = build(body, tensor(1, 8400, 1, 4), tensor(1, 8400, 80))
    with observing(None):
        run_passes(module, TO_TFLITE)
    converted = LiteRT(to_bytes(module))
    assert converted.ops.count("NON_MAX_SUPPRESSION_V4") == 1
    assert len(converted.content) < 64_000


def test_softening_in_half_precision_is_refused():
    def body(*inputs):
        return tf.NonMaxSuppressionV5(*inputs, 3, *(np.array(0.5, np.float16),) * 3)

    module = build(body, tensor(5, 4, element=F16), tensor(5, element=F16))
    with pytest.raises(Error, match="must be hard, with constant thresholds"):
        run_passes(module, TO_TFLITE)
