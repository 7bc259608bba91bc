"""Convert a model with tf.lite.TFLiteConverter's defaults: peer.py MODEL OUTPUT FACTS_AS_JSON.

It runs in TensorFlow's environment, and prints the seconds that its imports took.
"""

import importlib
import json
import sys
import time
from pathlib import Path


def keras_package(model: Path) -> str:
    return {".keras": "keras", ".h5": "tf_keras"}.get(model.suffix, "tensorflow")


def main() -> None:
    model, output, facts = Path(sys.argv[1]), Path(sys.argv[2]), json.loads(sys.argv[3])
    if facts.get("input_shapes") and model.suffix not in (".pb", ".pbtxt"):
        sys.exit("the peer takes input shapes only for a GraphDef")
    start = time.perf_counter()
    tf, keras = map(importlib.import_module, ("tensorflow", keras_package(model)))
    importing = time.perf_counter() - start
    if model.is_dir():
        keys = [facts["signature"]] if facts.get("signature") else None
        converter = tf.lite.TFLiteConverter.from_saved_model(str(model), signature_keys=keys)
    elif keras is not tf:
        loaded = keras.models.load_model(model, compile=False)
        converter = tf.lite.TFLiteConverter.from_keras_model(loaded)
    else:
        outputs = [name.removesuffix(":0") for name in facts["outputs"]]
        converter = tf.compat.v1.lite.TFLiteConverter.from_frozen_graph(
            str(model), facts["inputs"], outputs, facts.get("input_shapes")
        )
    output.write_bytes(converter.convert())
    print(f"\n{importing}")


if __name__ == "__main__":
    main()
