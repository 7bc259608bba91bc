"""Reading a configuration into a tree of layers, each matched with its kind."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from tflower.errors import Error, Unsupported, quote, quote_all
from tflower.formats.keras.catalog import builtin_kind
from tflower.formats.keras.kinds import Description, Kind
from tflower.formats.keras.nests import flatten
from tflower.formats.keras.tree import Layer, blaming
from tflower.formats.keras.wiring import OP_LAYERS, wiring_of
from tflower.ir import Location

DEEPEST_NESTING = 32
MOST_CALLS = 1_000_000

_LOST_INPUTS = "Keras lost its inputs, as two models share a layer; save as .keras"
_PACKAGES = ("keras", "tf_keras", "keras_core", "tensorflow")
# Keras 3 saves `tf.nn.softmax` as it saves a user's function, but no user would choose this name.
_OF_TENSORFLOW = ("softmax_v2", "log_softmax_v2")


class Reader:
    def __init__(self, version: tuple[int, ...], described: Sequence[Description]) -> None:
        self._version, self._described = version, described
        self._shared_ids = cache(_shared_ids)
        self._doubted: set[Layer] = set()
        self._shared: dict[int, tuple[Layer, Any]] = {}

    def model(self, spec: Any) -> Layer:
        with blaming(Location("model")):
            model = self._layer(spec, None, 0)
        _refuse_unknown(model)
        if _count_calls(model) > MOST_CALLS:
            raise Error(f"it calls layers over {MOST_CALLS:,} times")
        return model

    def _layer(self, spec: Any, parent: Layer | None, depth: int, role: str = "") -> Layer:
        if depth > DEEPEST_NESTING:
            raise Error(f"its layers are nested more than {DEEPEST_NESTING} deep")
        config = spec["config"]
        if isinstance(config, list):  # A Sequential from before Keras 2.2.3.
            config = {"layers": config}
        class_name = spec["class_name"].rpartition(">")[2]  # After the package, if registered.
        name = str(spec.get("name") or config.get("name") or role or class_name)
        prefix = f"{parent.location.name}/" if parent and depth > 1 else ""
        layer = Layer(class_name, config, name, prefix + name)
        with blaming(layer.location):
            layer.built_for = (spec.get("build_config") or {}).get("input_shape")
            is_wired = parent and "input_layers" in parent.config and "module" not in spec
            if parent and is_wired and "shared_object_id" in spec:
                self._check_shared(spec, parent)
            self._classify(layer, spec)
            if layer.kind:
                self._fill(layer, layer.kind, depth)
        return layer

    def _check_shared(self, spec: Any, parent: Layer) -> None:
        """In `.h5`, Keras 2 overwrites a layer's inputs with those it has in an inner model."""
        first, nodes = self._shared.setdefault(
            spec["shared_object_id"], (parent, spec.get("inbound_nodes"))
        )
        is_outer = first is not parent and not first.sublayers  # It is still being read.
        if is_outer and nodes and nodes == spec.get("inbound_nodes"):
            # They may truly be the same, if both models share the layers that give them too.
            ours, theirs = map(self._shared_ids, (parent, first))
            sources = {leaf for leaf in flatten(nodes) if isinstance(leaf, str) and leaf in ours}
            if any(ours[name] is None or ours[name] != theirs.get(name) for name in sources):
                raise Unsupported(_LOST_INPUTS)
            self._doubted.add(first)

    def _classify(self, layer: Layer, spec: Any) -> None:
        module, key = spec.get("module", "keras") or "", spec["class_name"]
        is_builtin = module.partition(".")[0] in _PACKAGES
        if self._version >= (3,) and is_builtin and "inbound_nodes" in spec:
            # An `.h5` file has no modules, and `Add` is the name of both a layer and an op.
            may_be_op = "trainable" not in layer.config and key != "InputLayer"
            is_op_name = may_be_op and builtin_kind(f"keras.ops.{key}")
            layer.is_operation = bool(is_op_name) or "ops" in module.split(".")
        if layer.is_operation:
            key = f"keras.ops.{key}"
        elif key in OP_LAYERS:
            key = f"tf.{layer.config['function']}"
        if layer.is_operation or layer.class_name in OP_LAYERS:
            layer.location = layer.location._replace(op_type=key)
        self._choose_kind(layer, builtin_kind(key) if is_builtin else None)

    def _choose_kind(self, layer: Layer, builtin: Kind | None) -> None:
        described = [
            kind
            for class_name, pattern, kind in self._described
            if class_name.rpartition(">")[2] == layer.location.op_type
            if fnmatchcase(layer.name, pattern)
        ]
        kind = described[0] if described else builtin
        if kind and self._version >= kind.since:
            layer.why_unknown = kind.misfit(layer.config)
            layer.kind = None if layer.why_unknown else kind

    def _fill(self, layer: Layer, kind: Kind, depth: int) -> None:
        if "Quantized" in str(layer.config.get("dtype")) or layer.config.get("quantization_config"):
            raise Unsupported("it was quantized by Keras; convert the model as it was before")
        layer.slots = list(kind.slots(layer.config))
        for option in kind.options:
            if option.endswith("activation") and option in layer.config and not kind.is_described:
                layer.functions.add(option)
                layer.sublayers[option] = self._activation(layer.config[option], layer, depth + 1)
        for attribute, held in (kind.sublayers(layer.config) if kind.sublayers else {}).items():
            if isinstance(held, list):
                roles = [f"{attribute}_{i}" if kind.is_described else "" for i in range(len(held))]
                listed = zip(held, roles, strict=True)
                layer.sublayers[attribute] = [
                    self._layer(x, layer, depth + 1, r) for x, r in listed
                ]
            else:
                layer.sublayers[attribute] = self._layer(held, layer, depth + 1, attribute)
        if "input_layers" in kind.options:
            layer.wiring = wiring_of(layer.config, self._version)
        if layer in self._doubted:  # If inputs were lost, what gave them is left unused.
            unused = set(layer.children()).difference(layer.used())
            if any(inner.class_name != "InputLayer" for inner in unused):
                raise Unsupported(_LOST_INPUTS)

    def _activation(self, spec: Any, owner: Layer, depth: int) -> Layer:
        is_builtin = True
        if isinstance(spec, dict):
            if spec["class_name"] != "function":
                return self._layer(spec, owner, depth)
            module, spec = str(spec.get("module")), spec["config"]
            is_builtin = module.partition(".")[0] in _PACKAGES or spec in _OF_TENSORFLOW
            if spec == "gelu" and module.startswith("keras") and "ops" in module.split("."):
                spec = "ops.gelu"  # The default of `keras.ops`, unlike the activation's.
        function = (spec or "linear").rpartition(">")[2]
        layer = Layer(function, {}, owner.name, owner.location.name)
        self._choose_kind(
            layer, builtin_kind(f"activation.{spec or 'linear'}") if is_builtin else None
        )
        if layer.kind:
            layer.location = owner.location
        return layer


def _shared_ids(model: Layer) -> dict[str, int | None]:
    return {spec["name"]: spec.get("shared_object_id") for spec in model.config["layers"]}


def _count_calls(layer: Layer) -> int:
    """Shared models inside shared models can make a short file stand for a vast graph."""
    counts = [(child.name, _count_calls(child)) for child in layer.used()]
    if layer.wiring is None:
        return 1 + sum(count for _, count in counts)
    by_name = dict(counts)
    return 1 + sum(by_name[step.layer] for step in layer.wiring.steps)


def _refuse_unknown(model: Layer) -> None:
    unknown: dict[tuple[str, str], dict[str, None]] = {}
    waiting = [model]
    while waiting:
        layer = waiting.pop()
        waiting += reversed(layer.used())
        if layer.kind is None:
            names = unknown.setdefault((layer.location.op_type, layer.why_unknown), {})
            names[layer.location.name] = None
    if unknown:
        lines = [
            f"  {quote(kind)[1:-1]} ({quote_all(names)})" + (f": {why}" if why else "")
            for (kind, why), names in sorted(unknown.items())
        ]
        raise Error(
            "\n".join(
                [
                    "these layers are unknown, and a model's own code is never run:",
                    *lines,
                    "Export a SavedModel with model.export(folder) and convert that, "
                    "or describe them in a --plugin with @plugin.keras_layer.",
                ]
            )
        )
