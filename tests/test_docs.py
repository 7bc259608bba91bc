import re
from pathlib import Path

from tflower.dialects import tf

ROOT = Path(__file__).parents[1]


def test_the_op_table_lists_every_op_that_can_convert():
    converted = (ROOT / "docs" / "ops.md").read_text().partition("## Refused")[0]
    unlisted = set(tf.DIALECT.ops) - set(re.findall(r"`(\w+)`", converted))
    internal = {"IfRegion", "WhileRegion", "Yield"}
    assert {name for name in unlisted if not name.startswith("Assign")} == internal
