"""One call of `TFLiteConverter.convert`."""

import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tflower.conversion import convert
from tflower.isolation import needing_temporary_space
from tflower.lite.planning import Plan, refuse
from tflower.lite.sources import Source
from tflower.lite.surveying import has_trained_ranges, own_order, request_for, usual_signatures
from tflower.lite.switches import FORBIDDING
from tflower.lite.wording import in_its_words


def convert_to_bytes(source: Source, attributes: Mapping[str, Any]) -> bytes:
    plan = Plan(attributes)
    with ExitStack() as stack:
        with needing_temporary_space():
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tflower-")))
        saved = source(folder, not attributes["experimental_lower_to_saved_model"])
        path, output = saved.path, folder / "model.tflite"
        part = {**saved.part, "allow_custom_ops": bool(attributes["allow_custom_ops"])}
        with in_its_words(saved, plan.permits_flex):
            part["signature"] = part.get("signature") or usual_signatures(path, request_for(part))
            if saved.order:
                part |= own_order(path, request_for(part), *saved.order)
            arguments = plan.arguments(lambda: has_trained_ranges(path, request_for(part)))
            convert(path, output, **part, **arguments)
        content = output.read_bytes()
    for name, (usual, op) in FORBIDDING.items():
        if bool(attributes[name]) != usual and _has_builtin(content, op):
            refuse(f"{name} = {not usual}", f"the converted model has {op} ops")
    return content


def _has_builtin(content: bytes, op: str) -> bool:
    from ai_edge_litert import schema_py_generated as schema

    model = schema.Model.GetRootAs(content)
    codes = map(model.OperatorCodes, range(model.OperatorCodesLength()))
    return any(code.BuiltinCode() == getattr(schema.BuiltinOperator, op) for code in codes)
