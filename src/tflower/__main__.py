from tflower.cli import run

run()
