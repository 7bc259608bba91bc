"""Stand-ins for a conversion, one for each outcome that the runner tells apart."""

import os
from pathlib import Path

import tflower


def succeed(model, output):
    Path(output).write_bytes(Path(model).read_bytes())


def refuse(model, output, length=5):
    raise tflower.Error("x" * length)


def litter(model, output):
    succeed(model, output)
    refuse(model, output)


def exhaust(model, output):
    bytearray(3 << 30)


def crash(model, output):
    os.abort()


def hang(model, output):
    while True:
        pass
