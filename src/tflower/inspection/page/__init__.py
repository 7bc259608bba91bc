"""The page of `--report`: one file, which may load nothing and run only its own script."""

import base64
import hashlib
from collections.abc import Iterator
from importlib.resources import files
from pathlib import PurePath
from xml.etree.ElementTree import Element, tostring

from tflower.inspection import wording
from tflower.inspection.findings import FORMATS, Findings
from tflower.inspection.page import costs, overview
from tflower.inspection.page.elements import note, tag
from tflower.inspection.page.ops import ops_section
from tflower.quantization.report import Report


def page_of(findings: Findings, source: str | None = None, report: Report | None = None) -> str:
    """With a `source`, the findings are those of what it was converted to."""
    (style, style_hash), (script, script_hash) = _asset("style", "css"), _asset("script", "js")
    policy = (
        f"default-src 'none'; style-src {style_hash}; script-src {script_hash}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    name = PurePath(findings.path).name or findings.path
    about = f"{FORMATS[findings.format]}, {wording.in_bytes(findings.size)}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{name} - tflower"),
        style,
    )
    parts = list(_sections(findings, report))
    links = (
        tag("a", part.get("id", "").title(), href=f"#{part.get('id')}")
        for part in parts
        if part.get("id")
    )
    header = tag(
        "header",
        tag("h1", name),
        note(about, source and f", converted from {source}"),
        overview.tiles(findings),
        tag("nav", *links),
    )
    page = tag("html", head, tag("body", header, tag("main", *parts), script), lang="en")
    return f"<!DOCTYPE html>\n{tostring(page, 'unicode', method='html')}\n"


def _asset(element: str, suffix: str) -> tuple[Element, str]:
    """Its element, and the hash by which the policy allows it."""
    asset = Element(element)
    asset.text = files(__name__).joinpath(f"report.{suffix}").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(asset.text.encode()).digest()).decode()
    return asset, f"'sha256-{digest}'"


def _sections(findings: Findings, report: Report | None) -> Iterator[Element]:
    if findings.conversions:
        yield overview.conversion_section(findings)
    if findings.signatures:
        yield overview.signatures_section(findings)
    if (detail := findings.detail) is None:
        if findings.ops:
            yield overview.kinds_section(findings)
        return
    if findings.is_detail_converted:
        yield tag("p", "What follows is the model as converted for LiteRT.", class_="turn")
    yield costs.size_section(detail)
    yield costs.compute_section(detail)
    yield costs.memory_section(detail, "" if findings.oldest_runtime else "if none is fused")
    if report:
        yield costs.quantization_section(report, detail)
    yield ops_section(detail.rows)
