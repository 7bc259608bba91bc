import re
from pathlib import Path

from tflower.dialects import tf

ROOT = Path(__file__).parents[1]


def test_the_op_tables_list_every_op_as_converted_or_refused():
    listed = (ROOT / "docs" / "ops.md").read_text().partition("## Optimisations")[0]
    unlisted = set(tf.DIALECT.ops) - set(re.findall(r"`(\w+)`", listed))
    internal = {"IfRegion", "WhileRegion", "Yield"}
    assert {name for name in unlisted if not name.startswith("Assign")} == internal
