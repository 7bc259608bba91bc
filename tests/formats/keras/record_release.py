"""Records, with an older release of Keras, the cases in which releases differ.

    python -m tests.formats.keras.record_release FOLDER

FOLDER holds that release's unpacked wheel: Keras 3, or 2.0 to 2.2.
It needs the same environment as `record.py`.
"""

import collections.abc
import importlib
import os
import sys
import tempfile
import warnings
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np

from tests.formats.keras import archive
from tests.formats.keras.cases import CASES, case, floats, with_gaps

_OF_KERAS_3 = (
    "multi_head_masks multi_head_axes through_layers through_recurrent_layers through_a_transformer"
)
_NOT_NEEDED = (
    "keras_applications keras_preprocessing keras.applications keras.preprocessing keras.datasets "
    "scipy scipy.sparse yaml tensorflow.contrib.tensorboard.plugins"
)


def _keras_2():
    """It expects TensorFlow 1, and an older Python."""
    os.environ["TF_USE_LEGACY_KERAS"] = "1"
    import tensorflow as tf
    from tensorflow.python.framework import ops
    from tensorflow.python.ops import control_flow_ops

    tf.compat.v1.disable_v2_behavior()
    vars(collections).update(Iterable=collections.abc.Iterable)
    control_flow_ops.while_loop = tf.compat.v1.while_loop
    ops._TensorLike = tf.Tensor
    ops.is_dense_tensor_like = lambda x: isinstance(x, tf.Tensor | tf.Variable)
    sys.modules.update(dict.fromkeys(_NOT_NEEDED.split(), MagicMock()), tensorflow=tf.compat.v1)
    keras = importlib.import_module("keras")
    sys.modules["tensorflow"] = tf
    return keras


@case(with_gaps(4, 6, 2), floats(4, 2), floats(4, 2))
def masked(k, x, h, c):
    x = k.layers.Masking()(x)
    return [
        k.layers.LSTM(2, return_sequences=True)(x, initial_state=[h, c]),
        k.layers.GRU(2, return_sequences=True, unroll=True)(x, initial_state=h),
        k.layers.Bidirectional(k.layers.SimpleRNN(2, return_sequences=True))(x),
    ]


@case(with_gaps(4, 6, 2))
def stacked(k, x):
    cells = [[k.layers.LSTMCell(2), k.layers.GRUCell(units)] for units in (2, 3)]
    masked = k.layers.RNN(cells[0], return_sequences=True)(k.layers.Masking()(x))
    return [masked, *k.layers.RNN(cells[1], return_state=True)(x)]


@case(floats(2, 3, 2), floats(2, 2), floats(2, 2, 3, 3, 1))
def stateful(k, x, h, frames):
    return [
        k.layers.GRU(2, stateful=True)(x, initial_state=h),
        k.layers.ConvLSTM2D(2, 2, stateful=True)(frames),
    ]


def _record_2(k, case):
    random = np.random.default_rng(0)
    inputs = [k.layers.Input(batch_shape=spec.shape) for spec in case.inputs]
    model = k.models.Model(inputs, case.build(k, *inputs))
    model.set_weights([random.uniform(-1, 1, weight.shape) for weight in model.get_weights()])
    with tempfile.TemporaryDirectory() as folder:
        model.save(str(path := Path(folder, "model.h5")))
        files = {".h5": path.read_bytes()}
    fed = [[s.make(random, s.shape).astype(s.dtype) for s in case.inputs] for _ in range(2)]
    return archive.Recording(files, [(each, model.predict_on_batch(each)) for each in fed], {})


def main(folder):
    warnings.simplefilter("ignore")
    sys.path.insert(0, folder)
    if Path(folder, "keras", "src").is_dir():
        import keras

        from tests.formats.keras.families import attention, masks  # noqa: F401
        from tests.formats.keras.record import _record

        cases = {name: CASES[name]._replace(suffixes=[".keras"]) for name in _OF_KERAS_3.split()}
        recordings = {name: _record(keras, name, each) for name, each in cases.items()}
    else:
        keras = _keras_2()
        names = [name for name in CASES if name != "stacked" or hasattr(keras.layers, "RNN")]
        recordings = {name: _record_2(keras, CASES[name]) for name in names}
    archive.save(keras.__version__.replace(".", "_"), recordings, archive.RELEASES)


if __name__ == "__main__":
    main(*sys.argv[1:])
