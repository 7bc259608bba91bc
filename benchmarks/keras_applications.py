"""Writes one model of each `keras.applications` family with what to compare it with.

    python benchmarks/keras_applications.py FOLDER [FAMILY...]

It needs TensorFlow, Keras 3 and tf-keras. Each case has Keras's output for a random image, and the
ops that `tf.lite.TFLiteConverter` writes for the model.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

os.environ["TF_USE_LEGACY_KERAS"] = "1"  # Some layers of tf-keras refer to `tf.keras`.

import keras
import numpy as np
import tensorflow as tf
import tf_keras
from tensorflow.lite.python import schema_py_generated as schema

FAMILIES = (
    "ConvNeXtTiny DenseNet121 EfficientNetB0 EfficientNetV2B0 InceptionResNetV2 InceptionV3 "
    "MobileNet MobileNetV2 MobileNetV3Small MobileNetV3Large NASNetMobile RegNetX002 RegNetY002 "
    "ResNet50 ResNet50V2 ResNetRS50 VGG16 VGG19 Xception"
).split()
BUILTINS = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}


def randomize(model, images, random):
    """Keras's own start gives the same output for every image, which would prove nothing."""
    for weight in model.weights:
        if weight.trainable and len(weight.shape) == 1:
            is_scale = "gamma" in weight.name or "variable" in weight.name
            weight.assign(random.uniform(*((0.5, 1) if is_scale else (-0.2, 0.2)), weight.shape))
        elif weight.trainable:
            is_depthwise = len(weight.shape) == 4 and weight.shape[-1] == 1
            fan_in = np.prod(weight.shape[: 2 if is_depthwise else -1])
            weight.assign(random.normal(0, fan_in**-0.5, weight.shape))
    norms = [layer for layer in model._flatten_layers() if hasattr(layer, "moving_mean")]
    for layer in norms:
        layer.momentum = 0.0
    model(images, training=True)  # Now the statistics are those of such images.


def peer_ops(model):
    with tempfile.TemporaryDirectory() as folder:
        model.export(folder)
        content = tf.lite.TFLiteConverter.from_saved_model(folder).convert()
    written = schema.ModelT.InitFromPackedBuf(content, 0)
    codes = [BUILTINS[code.builtinCode] for code in written.operatorCodes]
    return [codes[op.opcodeIndex] for op in written.subgraphs[0].operators]


def write_case(library, family, file, folder):
    library.backend.clear_session()
    shape = (224, 224, 3) if "Net" in family and family.startswith(("Reg", "NAS")) else (96, 96, 3)
    model = getattr(library.applications, family)(weights=None, input_shape=shape)
    random = np.random.default_rng(0)
    images = random.uniform(0, 255, (9, *shape)).astype(np.float32)
    images *= random.uniform(0.2, 1, (9, 1, 1, 3))
    randomize(model, images[1:], random)
    folder.mkdir(parents=True, exist_ok=True)
    model.save(str(folder / file))
    outputs = np.asarray(model(images[:2], training=False))
    assert np.abs(outputs[0] - outputs[1]).max() > 0.01 * outputs.max(), "it ignores its input"
    np.savez(folder / "io.npz", in0=images[:1], out0=outputs[:1])
    peer = {"status": "ok", "ops": peer_ops(model)}
    case = {"model": file, "inputs": ["image"], "outputs": ["scores"], "tf_ops": [], "peer": peer}
    (folder / "case.json").write_text(json.dumps(case))


def main(folder, *families):
    for family in families or FAMILIES:
        for library, file in ((keras, "model.keras"), (tf_keras, "model.h5")):
            if hasattr(library.applications, family):
                write_case(
                    library, family, file, Path(folder, f"{family}_{file.partition('.')[2]}")
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
