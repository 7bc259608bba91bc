"""Convert the shape classifier with tflower and run it on LiteRT. Needs no TensorFlow."""

import tempfile
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from drawing import NAMES, draw

import tflower

SHOWN = 5


def main():
    with tempfile.TemporaryDirectory() as folder:
        converted = Path(folder) / "shapes.tflite"
        tflower.convert(Path(__file__).parent / "saved_model", converted)
        content = converted.read_bytes()
    print(f"converted the SavedModel to {len(content):,} bytes of .tflite")

    classify = Interpreter(model_content=content).get_signature_runner("serving_default")
    images, labels = draw(1000, np.random.default_rng(1))  # Training used another seed.
    probabilities = classify(image=images)["probabilities"]
    guesses = probabilities.argmax(axis=1)

    for label, guess, row in zip(labels[:SHOWN], guesses, probabilities, strict=False):
        print(f"drew a {NAMES[label]:<8}  saw a {NAMES[guess]:<8}  ({row[guess]:.1%} sure)")
    print(f"accuracy on {len(images):,} new images: {np.mean(guesses == labels):.1%}")


if __name__ == "__main__":
    main()
