"""The findings in the format of `--json`. A later release may add keys, and changes none."""

import json
import math
from collections.abc import Mapping
from typing import Any

from tflower.inspection.figures import Figure
from tflower.inspection.findings import Conversion, Findings, Signature
from tflower.inspection.weights import Amount
from tflower.inspection.wording import total_of
from tflower.ir import TensorType
from tflower.ir.types import QuantizedType
from tflower.naming import type_name

VERSION = 1


def as_json(findings: Findings) -> str:
    tflite, stablehlo = (findings.conversions[to] for to in ("tflite", "stablehlo"))
    document = {
        "version": VERSION,
        "model": {"path": findings.path, "format": findings.format, "bytes": findings.size},
        "signatures": list(map(_signature, findings.signatures)),
        "ops": findings.ops,
        "weights": None if findings.weights is None else _weights(findings.weights),
        "min_runtime_version": findings.oldest_runtime,
        "conversions": {
            "tflite": {**_conversion(tflite), "target": findings.target, "bytes": tflite.size},
            "stablehlo": _conversion(stablehlo),
        },
    }
    return json.dumps(document, indent=2)


def _signature(signature: Signature) -> dict[str, Any]:
    return {
        "key": signature.key,
        "inputs": _tensors(signature.inputs),
        "outputs": None if signature.outputs is None else _tensors(signature.outputs),
        "assumes_batch_of_1": signature.is_batch_assumed,
        "multiply_accumulates": _figure(signature.products),
        "peak_activation_bytes": _figure(signature.peak),
    }


def _tensors(tensors: Mapping[str, TensorType]) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "type": type_name(tensor.element),
            "shape": tensor.shape,
            "quantization": _quantization(tensor),
        }
        for name, tensor in tensors.items()
    ]


def _quantization(tensor: TensorType) -> dict[str, Any] | None:
    if not isinstance(tensor.element, QuantizedType):
        return None
    quantization = tensor.element.quantization
    return {
        "scales": [float(s) if math.isfinite(s) else None for s in quantization.scales],
        "zero_points": list(map(int, quantization.zero_points)),
        "axis": quantization.blocks[0][0] if quantization.blocks else None,
    }


def _figure(figure: Figure) -> dict[str, Any]:
    return {
        "value": None if figure.doubt else figure.value,
        "at_least": figure.value,
        "reason": figure.doubt or None,
    }


def _amount(amount: Amount) -> dict[str, Any]:
    return {"count": amount.elements, "bytes": amount.size}


def _weights(weights: Mapping[str, Amount]) -> dict[str, Any]:
    by_type = {name: _amount(amount) for name, amount in weights.items()}
    return {**_amount(total_of(weights)), "by_type": by_type}


def _conversion(conversion: Conversion) -> dict[str, Any]:
    obstacles = [
        {"op": op, "nodes": list(nodes), "cause": cause}
        for op, nodes, cause in conversion.obstacles
    ]
    return {"converts": not obstacles, "obstacles": obstacles, "ops": conversion.ops}
