import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_example_converts_its_model_and_classifies_well():
    command = [sys.executable, "examples/shapes/classify.py"]
    printed = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    assert float(re.search(r"accuracy on 1,000 new images: ([\d.]+)%", printed)[1]) > 98


def test_the_example_model_is_small():
    files = (ROOT / "examples/shapes/saved_model").rglob("*")
    assert 0 < sum(file.stat().st_size for file in files if file.is_file()) < 300_000
