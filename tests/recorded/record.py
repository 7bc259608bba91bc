"""Records what TensorFlow computes for small graphs, for `test_recorded.py` to compare against.

Run `python -m tests.recorded.record [FAMILY]...` from the checkout, where TensorFlow is installed.
"""

import importlib
import sys

from tests.recorded import archive, recording

if __name__ == "__main__":
    archive.save_outputs(recording.outputs_by_op())
    for family in sys.argv[1:] or archive.FAMILIES:
        recording.cases.clear()
        importlib.import_module(f"tests.recorded.families.{family}").record()
        archive.save(family, recording.cases)
        print(f"{family}: {len(recording.cases)} cases")
