"""Bar charts of ratios, side by side in one SVG file."""

from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

_PANEL, _LABELS, _BARS = 420, 150, 210
_TOP, _ROW, _MARGIN = 58, 24, 20
_INK, _MUTED, _BAR = "#1f2328", "#59636e", "#2a6fbb"


class Panel(NamedTuple):
    title: str
    ratios: dict[str, float]
    digits: int


def write_chart(panels: list[Panel], path: Path) -> None:
    width = _PANEL * len(panels)
    height = _TOP + _ROW * max(len(panel.ratios) for panel in panels) + _MARGIN
    style = {"font-family": "system-ui, sans-serif", "font-size": "13", "fill": _INK}
    size = {"width": str(width), "height": str(height), "viewBox": f"0 0 {width} {height}"}
    svg = ElementTree.Element("svg", size | style, xmlns="http://www.w3.org/2000/svg")

    def add(tag: str, text: str | None = None, **attrs: object) -> None:
        named = {name.replace("_", "-"): str(value) for name, value in attrs.items()}
        ElementTree.SubElement(svg, tag, named).text = text

    add("rect", width=width, height=height, rx=6, fill="white")
    for column, panel in enumerate(panels):
        left, unit = column * _PANEL + _LABELS, _BARS / max(1, *panel.ratios.values())
        add("text", panel.title, x=column * _PANEL + _MARGIN, y=26, font_size=15, font_weight=600)
        for row, (name, ratio) in enumerate(panel.ratios.items()):
            y, length = _TOP + row * _ROW, round(ratio * unit, 1)
            add("text", name, x=left - 8, y=y + 13, text_anchor="end")
            add("rect", x=left, y=y, width=length, height=_ROW - 7, fill=_BAR)
            add("text", f"{ratio:.{panel.digits}f}x", x=left + max(length, unit) + 6, y=y + 13)
        level, bottom = round(left + unit, 1), _TOP + _ROW * len(panel.ratios)
        add("line", x1=level, x2=level, y1=_TOP - 8, y2=bottom, stroke=_INK, stroke_dasharray=3)
        add("text", "TFLiteConverter", x=level, y=_TOP - 12, fill=_MUTED, text_anchor="middle")
    ElementTree.indent(svg)
    path.write_text(ElementTree.tostring(svg, "unicode") + "\n")
