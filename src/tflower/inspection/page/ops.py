"""The table of ops, with the source's nodes that each came from."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from tflower.inspection.page.elements import note, section, tag
from tflower.inspection.survey import Row
from tflower.inspection.wording import bounded, in_bytes, plain, rounded, shape_text, type_text

_HEADINGS = {"#": True, "Op": False, "Source nodes": False, "Result": False}
_HEADINGS |= {"Weights": True, "MACs": True}
"""Whether each column has numbers, by which it can be sorted."""
_MOST_RESULTS = 3
_LONGEST_NAME = 2000
"""TFLiteConverter joins the names that it fuses, and each can be searched for."""
_NO_MATCH = "No op matches. A node that was folded into weights, or was not needed, has no op."


def ops_section(rows: Sequence[Row]) -> Element:
    headings = [
        tag("th", tag("button", text, type="button") if has_numbers else text)
        for text, has_numbers in _HEADINGS.items()
    ]
    hint = "Search by node, op, type or shape"
    return section(
        "ops",
        "Ops and their source nodes",
        tag(
            "div",
            tag("input", type="search", id="search", placeholder=hint, aria_label=hint),
            tag("output", id="count", for_="search"),
            class_="search",
        ),
        tag("table", tag("thead", tag("tr", *headings)), tag("tbody", *map(_row, rows))),
        tag("div", note(_NO_MATCH), id="no-match", hidden=""),
        tag("button", "Show all", type="button", id="show-all", hidden=""),
    )


def _row(row: Row) -> Element:
    sources = (
        tag("div", plain(name, _LONGEST_NAME), " ", tag("small", plain(kind)))
        for name, kind in row.sources
    )
    results = [f"{type_text(tensor)} {shape_text(tensor)}" for tensor in row.results]
    if len(results) > _MOST_RESULTS + 1:
        results[_MOST_RESULTS:] = [f"and {len(results) - _MOST_RESULTS} more"]
    weights = in_bytes(row.weight_bytes) if row.weight_bytes else ""
    products = bounded(row.products, rounded) if any(row.products) else ""
    return tag(
        "tr",
        tag("td", str(row.number), data_value=row.number),
        tag(
            "td",
            plain(row.kind),
            tag("div", tag("small", f"in {plain(row.place)}")) if row.place else None,
        ),
        tag("td", *sources),
        tag("td", *(tag("div", result) for result in results)),
        tag("td", weights, data_value=row.weight_bytes),
        tag("td", products, data_value=row.products.value),
        id=f"op-{row.number}",
    )
