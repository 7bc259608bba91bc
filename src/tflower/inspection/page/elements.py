"""Building HTML as a tree. A string is always text, which the serialiser escapes."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from tflower.errors import inert

Content = Element | str | None


def tag(name: str, /, *contents: Content, **attributes: object) -> Element:
    """`class_` is `class`, and `data_key` is `data-key`."""
    named = {k.strip("_").replace("_", "-"): inert(str(v)) for k, v in attributes.items()}
    element = Element(name, named)
    for content in contents:
        if isinstance(content, Element):
            element.append(content)
        elif content and len(element):
            element[-1].tail = (element[-1].tail or "") + inert(content)
        elif content:
            element.text = (element.text or "") + inert(content)
    return element


def note(*contents: Content) -> Element:
    return tag("p", *contents, class_="note")


def section(key: str, title: str, *contents: Content) -> Element:
    return tag("section", tag("h2", title), *contents, id=key)


def table(headings: Sequence[str], rows: Iterable[Sequence[Content]]) -> Element:
    head = tag("thead", tag("tr", *(tag("th", heading) for heading in headings)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag("table", head, body)
