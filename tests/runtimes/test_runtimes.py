import numpy as np
import pytest

from tests.harness import assert_close
from tests.models import calls_of, path_of
from tflower.formats.request import Request
from tflower.loading import load
from tflower.runtimes.registry import RUNTIMES


@pytest.mark.parametrize("runtime", RUNTIMES.values(), ids=RUNTIMES)
def test_calls_may_differ_in_shape(runtime):
    module = load(path_of("keras3_cnn"), Request("serve"), runtime.FORMAT)
    (images,), (scores,) = (part.values() for part in calls_of("keras3_cnn")["serve"])
    first, second = runtime.run(module, [[images[:1]], [images[1:]]])
    assert_close(np.concatenate([*first, *second]), scores)
