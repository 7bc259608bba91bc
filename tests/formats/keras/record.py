"""Saves a family's models with real Keras, and records their outputs.

    python -m tests.formats.keras.record FAMILY...

It needs an environment with TensorFlow, Keras 3, tf-keras and scipy.
"""

import importlib
import os
import sys
import tempfile
import warnings
import zlib
from pathlib import Path

import keras
import numpy as np
import tf_keras

from tests.formats.keras import archive
from tests.formats.keras.cases import CASES

_KERAS = {2: tf_keras, 3: keras}
_DYNAMIC_SIZES = ((2, 7, 8, 6, 5), (3, 10, 5, 9, 4))


def _randomize(model, random):
    """Keras starts biases at 0 and scales at 1, which would hide a mix-up of weights."""
    for weight in (each for each in model.weights if hasattr(each, "assign")):  # Not a vocabulary.
        if weight.trainable or any(role in weight.name for role in ("moving", "kernel", "bias")):
            values = random.uniform(-1, 1, weight.shape)
            fan_in = np.prod(weight.shape[:-1]) if "kernel" in weight.name else 1
            values = values * 1.5 / np.sqrt(fan_in)
            values = np.abs(values) + 0.3 if "variance" in weight.name else values
            weight.assign(values.astype(weight.numpy().dtype))


def _model(k, case):
    k.backend.clear_session()
    k.backend.set_image_data_format("channels_last")
    k.mixed_precision.set_global_policy("float32")
    inputs = [
        k.Input(batch_shape=spec.shape, dtype=spec.dtype, name=f"in{place}")
        for place, spec in enumerate(case.inputs)
    ]
    made = case.build(k, *inputs)
    return made if isinstance(made, k.Model) else k.Model(inputs if inputs[1:] else inputs[0], made)


def _predict(model, inputs):
    if isinstance(model, tf_keras.Model):  # Its `predict` only adds a check of the batch sizes.
        return model(inputs, training=False)
    model.make_predict_function(force=True)  # Or it would be traced for sizes that it is not told.
    return model.predict_on_batch(inputs)


def _array(tensor):
    array = np.asarray(tensor)
    return array.astype(bytes) if array.dtype == object else array


def _call(model, case, dynamic_sizes, random):
    inputs = []
    for spec in case.inputs:
        sizes = [dynamic_sizes[axis] if n is None else n for axis, n in enumerate(spec.shape)]
        dtype = bytes if spec.dtype == "string" else spec.dtype
        inputs.append(np.asarray(spec.make(random, sizes)).astype(dtype))
    tensors = list(map(keras.ops.convert_to_tensor, inputs))
    structure = getattr(model, "input", None) if len(inputs) > 1 else None
    fed = keras.tree.pack_sequence_as(structure, tensors) if structure else tensors[0]
    outputs = _predict(model, fed) if case.expectations.get("predicted") else model(fed)
    return inputs, list(map(_array, keras.tree.flatten(outputs)))


def _record(k, name, case):
    random = np.random.default_rng(zlib.crc32(name.encode()))
    model = _model(k, case)
    _randomize(model, random)
    files = {}
    with tempfile.TemporaryDirectory() as folder:
        for suffix in case.suffixes:
            model.save(str(path := Path(folder, f"model{suffix}")))
            files[suffix] = path.read_bytes()
    calls = [_call(model, case, sizes, random) for sizes in _DYNAMIC_SIZES]
    return archive.Recording(files, calls, case.expectations)


def main(families):
    os.environ["TF_USE_LEGACY_KERAS"] = "1"  # Some layers of tf-keras refer to `tf.keras`.
    warnings.simplefilter("ignore")
    for family in families:
        CASES.clear()
        importlib.import_module(f"tests.formats.keras.families.{family}")
        recordings = {}
        for name, case in CASES.items():
            for generation in case.generations:
                print(key := f"{name}-{generation}", flush=True)
                recordings[key] = _record(_KERAS[generation], name, case)
        archive.save(family, recordings)


if __name__ == "__main__":
    main(sys.argv[1:])
