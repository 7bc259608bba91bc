"""Charts in SVG. Their labels are HTML, so that they stay readable at any width."""

from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from tflower.inspection.page.elements import tag

_HEIGHT = 1000


class Bar(NamedTuple):
    """`row` is the number of the op that it leads to."""

    label: str
    value: float
    text: str
    row: int | None = None


def bars(title: str, listed: Sequence[Bar], longest: float | None = None) -> Element:
    """A line for each."""
    longest = longest or max((bar.value for bar in listed), default=0) or 1
    lines = []
    for bar in listed:
        # Nested names differ at their ends, so the style cuts off the start.
        name = tag("bdi", bar.label)
        label = name if bar.row is None else tag("a", name, href=f"#op-{bar.row}")
        drawn = tag("rect", width=f"{max(bar.value, 0) / longest:.2%}", height="100%", rx=2)
        lines.append(
            tag(
                "li",
                tag("span", label, class_="label", title=bar.label),
                tag("svg", drawn, aria_hidden="true"),
                tag("span", bar.text, class_="value"),
            )
        )
    return tag("figure", tag("figcaption", title), tag("ol", *lines, class_="bars"))


def columns(title: str, steps: Sequence[Bar], marked: int, ticks: Sequence[str]) -> Element:
    """One outline for any number of steps. `ticks` label the top, the middle and the bottom.

    The script shows the label of the step under the pointer, in place of the marked one's.
    """
    top = max(step.value for step in steps) or 1
    levels = [round(_HEIGHT * (1 - max(step.value, 0) / top)) for step in steps]
    outline = f"M0 {_HEIGHT}{''.join(f'V{level}h1' for level in levels)}V{_HEIGHT}z"
    drawing = tag(
        "svg",
        tag("path", d=f"M0 0h{len(steps)}M0 {_HEIGHT // 2}h{len(steps)}", class_="grid"),
        tag("path", d=outline, class_="area"),
        tag("path", d=f"M{marked} {_HEIGHT}V{levels[marked]}h1V{_HEIGHT}z", class_="marked"),
        tag("rect", width=1, height=_HEIGHT, class_="cursor", visibility="hidden"),
        viewBox=f"0 0 {len(steps)} {_HEIGHT}",
        preserveAspectRatio="none",
        role="img",
        aria_label=title,
    )
    readings = [
        tag(
            "li",
            tag("b", step.text),
            " at ",
            step.label if step.row is None else tag("a", step.label, href=f"#op-{step.row}"),
            **({"class_": "shown"} if place == marked else {}),
        )
        for place, step in enumerate(steps)
    ]
    return tag(
        "figure",
        tag("figcaption", title),
        tag("div", *(tag("span", tick) for tick in ticks), class_="ticks"),
        drawing,
        tag("div", tag("span", "first op"), tag("span", "last op"), class_="ends"),
        tag("ol", *readings, class_="readings"),
        class_="columns",
    )
