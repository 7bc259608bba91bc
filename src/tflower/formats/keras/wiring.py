"""How the layers of a functional model are connected."""

from collections import Counter, defaultdict
from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tflower.errors import Unsupported, quote
from tflower.formats.keras.kinds import Config
from tflower.formats.keras.nests import flatten, is_sequence, map_leaves, unwrapped
from tflower.formats.keras.serialization import Reference

_Key: TypeAlias = tuple[str, int]
"""A layer's name, and which of its calls is meant."""

_CONSTANT = "_CONSTANT_VALUE"
OP_LAYERS = ("TFOpLambda", "SlicingOpLambda")
"""Keras 2's calls of TensorFlow functions."""
_TENSOR_ARGUMENTS = "mask attention_mask value key initial_state count_weights".split()


class Step(NamedTuple):
    """One call of a layer. Its arguments hold a `Reference` for each tensor."""

    layer: str
    node: int
    args: list[Any]
    kwargs: dict[str, Any]


class Wiring(NamedTuple):
    inputs: Any
    outputs: Any
    steps: list[Step]
    """Only those that the outputs need, each after those that it needs."""


def wiring_of(config: Config, version: tuple[int, ...]) -> Wiring:
    specs = {spec["name"]: spec for spec in config["layers"]}
    if len(specs) != len(config["layers"]):
        raise Unsupported("two of its layers have one name")
    inputs, outputs = (_revived(config[key], specs) for key in ("input_layers", "output_layers"))
    steps = [
        Step(name, place, *_arguments(node, spec["class_name"], specs))
        for name, spec in specs.items()
        for place, node in enumerate(spec["inbound_nodes"])
    ]
    if version >= (3,):  # There, only the outputs count a nested model's own node.
        outputs = map_leaves(lambda r: r._replace(node=r.node - _is_functional(specs, r)), outputs)
    if (3,) <= version < (3, 3):
        steps = _recounted(steps, outputs, are_lost=version >= (3, 2))
    used: dict[str, set[int]] = defaultdict(set)
    for reference in _references([outputs, [[step.args, step.kwargs] for step in steps]]):
        used[reference.layer].add(reference.node)

    def renumbered(leaf: Any) -> Any:
        """Releases differ in whether a nested model's calls count from 0 or from 1."""
        if not isinstance(leaf, Reference):
            return leaf
        if leaf.layer not in specs:
            raise Unsupported(f"it has no layer {quote(leaf.layer)}")
        count, numbers = len(specs[leaf.layer]["inbound_nodes"]), used[leaf.layer]
        if count <= 1 and len(numbers) <= 1:
            return leaf._replace(node=0)
        is_from_1 = version < (3,) and count in numbers and 0 not in numbers
        return leaf._replace(node=leaf.node - is_from_1)

    inputs, outputs = map_leaves(renumbered, [inputs, outputs])
    steps = [Step(s.layer, s.node, *map_leaves(renumbered, [s.args, s.kwargs])) for s in steps]
    return Wiring(inputs, outputs, _needed(steps, inputs, outputs))


def _recounted(steps: list[Step], outputs: Any, are_lost: bool) -> list[Step]:
    """In arguments, Keras 3.0 and 3.1 count calls outside the model too, and 3.2 writes only 0."""
    counts, numbers = Counter(step.layer for step in steps), {}
    passed: dict[str, set[int]] = defaultdict(set)
    for reference in _references([[step.args, step.kwargs] for step in steps]):
        passed[reference.layer].add(reference.node)
    given_out = {reference[:2] for reference in _references(outputs)}
    for name, written in passed.items():
        if counts[name] > 1:
            # Every call is used, so those that are not outputs are arguments.
            inner = [node for node in range(counts[name]) if (name, node) not in given_out]
            fits = [nodes for nodes in (inner, range(counts[name])) if len(nodes) == len(written)]
            if are_lost or not fits:
                problem = f"the Keras that saved it did not tell the calls of {quote(name)} apart"
                raise Unsupported(problem)
            numbers[name] = dict(zip(sorted(written), fits[0], strict=True))

    def recounted(leaf: Any) -> Any:
        is_shared = isinstance(leaf, Reference) and leaf.layer in numbers
        return leaf._replace(node=numbers[leaf.layer][leaf.node]) if is_shared else leaf

    return [Step(s.layer, s.node, *map_leaves(recounted, [s.args, s.kwargs])) for s in steps]


def _is_functional(specs: Config, reference: Reference) -> bool:
    return reference.node > 0 and "input_layers" in specs[reference.layer]["config"]


def _references(nest: Any) -> list[Reference]:
    return [leaf for leaf in flatten(nest) if isinstance(leaf, Reference)]


def _revived(nest: Any, names: Collection[str]) -> Any:
    """Keras 2 writes a tensor as `[layer, node, output]`."""
    if type(nest) is dict:
        return {key: _revived(value, names) for key, value in nest.items()}
    if not is_sequence(nest):
        return nest
    if list(map(type, nest)) == [str, int, int] and nest[0] in names:
        return Reference(*nest)
    return [_revived(item, names) for item in nest]


def _arguments(node: Any, class_name: str, names: Collection[str]) -> tuple[Any, Any]:
    if type(node) is dict and "args" in node and node.keys() <= {"args", "kwargs"}:
        return list(node["args"]), dict(node.get("kwargs", {}))
    kwargs: dict[str, Any] = {}
    is_op = class_name in OP_LAYERS

    def first_argument(nest: Any) -> Any:
        """Each of its tensors repeats all the other arguments."""
        if type(nest) is dict:
            return {key: first_argument(value) for key, value in nest.items()}
        if not nest or not isinstance(nest[0], str):
            return [first_argument(item) for item in nest]
        if len(nest) > 3 and not kwargs:
            kwargs.update(_revived(nest[3] or {}, names))
        if nest[0] != _CONSTANT:
            return Reference(*nest[:3])
        return nest[2] if is_op else _as_array(nest[2])

    first = first_argument(node)
    if is_op:  # Any other layer's first argument is saved as a list.
        return [first], kwargs
    for name in kwargs:
        if name in _TENSOR_ARGUMENTS and is_sequence(given := kwargs[name]):
            is_list = name == "initial_state" or (name == "mask" and len(flatten(first)) > 1)
            kwargs[name] = list(map(_as_array, given)) if is_list else _as_array(given)
    return [unwrapped(first)], kwargs


def _as_array(nest: Any) -> Any:
    """Keras 2 saves a constant tensor as lists of numbers."""
    if not all(isinstance(leaf, int | float) for leaf in flatten(nest)):
        return nest
    array = np.array(nest)
    return array.astype({"f": np.float32, "i": np.int32}.get(array.dtype.kind, array.dtype))


def _needed(steps: list[Step], inputs: Any, outputs: Any) -> list[Step]:
    by_call = {(step.layer, step.node): step for step in steps}
    given = {reference[:2] for reference in _references(inputs)}
    needs: dict[_Key, list[_Key]] = {}
    waiting = [reference[:2] for reference in _references(outputs)]
    while waiting:
        call = waiting.pop()
        if call in given or call in needs:
            continue
        if call not in by_call:
            problem = f"its outputs need a call of {quote(call[0])} that it does not have"
            raise Unsupported(f"{problem}; Keras 2 loses those of a layer that is renamed")
        step = by_call[call]
        needs[call] = [reference[:2] for reference in _references([step.args, step.kwargs])]
        waiting += needs[call]
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as cycle:
        raise Unsupported(f"its layer {quote(cycle.args[1][0][0])} feeds itself") from None
    return [by_call[call] for call in _in_order(needs, [r[:2] for r in _references(outputs)])]


def _in_order(needs: dict[_Key, list[_Key]], outputs: list[_Key]) -> list[_Key]:
    """Keras's own order, furthest from the outputs first. It matters to a layer that has state,
    and after one that takes the mask off its input."""
    finished: dict[_Key, None] = {}
    waiting = [(call, False) for call in reversed(outputs)]
    while waiting:
        call, is_ready = waiting.pop()
        if is_ready:
            finished[call] = None
        elif call in needs and call not in finished:
            waiting += [(call, True), *((need, False) for need in reversed(needs[call]))]
    depths: dict[_Key, int] = {}
    by_layer: dict[str, int] = {}
    for call in reversed(finished):
        depths[call] = by_layer[call[0]] = max(depths.get(call, 0), by_layer.get(call[0], 0))
        for need in needs[call]:
            depths[need] = max(depths.get(need, 0), depths[call] + 1)
    return sorted((call for call in depths if call in needs), key=lambda call: -depths[call])
