"""The writes in a function that nothing waits for.

`tf.function` lists those that must run. An older function lists none, and TensorFlow then runs them
all, unless it merges the function into the calling graph.
"""

from collections.abc import Collection, Mapping

from tflower.formats.tensorflow.nodes import ancestors, data_inputs
from tflower.formats.tensorflow.protos import Message
from tflower.ir import Effect
from tflower.ir.declarations import find_op

_LOWERED = "_lower_using_switch_merge"
_STATEFUL_CALLERS = ("StatefulPartitionedCall", "If", "Case", "While")


def runs_every_write(caller: Message) -> bool:
    is_merged = _LOWERED in caller.attr and caller.attr[_LOWERED].b
    return caller.op in _STATEFUL_CALLERS and not is_merged


def loose_writes(
    function: Message, nodes: Mapping[str, Message], handles: Collection[str]
) -> list[str]:
    """`handles` are the parameters through which it could write."""
    if function.control_ret or not handles:
        return []
    reached = {node.name for node in ancestors(nodes, function.ret.values())}
    return [n for n, node in nodes.items() if n not in reached and _may_write(node, handles)]


def _may_write(node: Message, handles: Collection[str]) -> bool:
    definition = find_op(f"tf.{node.op}")
    if definition and node.op not in _STATEFUL_CALLERS:
        return bool(definition.semantics.effects & Effect.WRITES)
    return any(port.node in handles for port in data_inputs(node))
