"""Parsing `loc(...)`. It is kept as written, and gives an op the first name that it holds."""

from tflower.formats.mlir.aliases import ALIAS
from tflower.formats.mlir.scanner import Scanner


class LocationParser:
    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        # For each location as written: its names and aliases, in order, and where it stands.
        self._parts: dict[str, tuple[list[tuple[bool, str]], int]] = {}
        self._aliases: dict[str, str] = {}
        self._names: dict[str, str] = {"": ""}

    def optional(self) -> str:
        """What the `loc(...)` that comes next holds, if one does."""
        scanner = self.scanner
        if not scanner.take_word("loc"):
            return ""
        scanner.expect("(")
        start = scanner.at
        parts: list[tuple[bool, str]] = []
        self._location(parts)
        written = scanner.since(start)
        scanner.expect(")")
        self._parts.setdefault(written, (parts, start))
        return written

    def define(self, alias: str, written: str) -> None:
        self._aliases[alias] = written
        self.name_of(written)  # Now, so that a long chain of aliases needs no recursion.

    def name_of(self, written: str) -> str:
        """Ops may use aliases that are defined after them, so ask only at the end of the text."""
        if written not in self._names:
            parts, start = self._parts[written]
            names = []
            for is_alias, part in parts:
                if is_alias and self._aliases.get(part) not in self._names:
                    self.scanner.fail(f"the location {part} is not defined", start)
                names.append(self._names[self._aliases[part]] if is_alias else part)
            # TensorFlow writes a node as fused["Conv2D:", "its/name"].
            self._names[written] = next((n for n in names if n and not n.endswith(":")), "")
        return self._names[written]

    def _location(self, parts: list[tuple[bool, str]]) -> None:
        scanner = self.scanner
        with scanner.nested():
            if alias := scanner.match(ALIAS):
                parts.append((True, alias[0]))
            elif scanner.take_word("fused"):
                if scanner.sees("<"):
                    scanner.skip_brackets()
                scanner.bracketed("[", lambda: self._location(parts))
            elif scanner.take_word("callsite"):
                scanner.expect("(")
                self._location(parts)
                scanner.expect("at")
                self._location(parts)
                scanner.expect(")")
            elif scanner.sees('"'):
                self._name_or_file(parts)
            elif not scanner.take_word("unknown"):
                scanner.fail_expecting("a location")

    def _name_or_file(self, parts: list[tuple[bool, str]]) -> None:
        scanner = self.scanner
        name = scanner.string()
        if not scanner.sees(":"):
            parts.append((False, name))
            if scanner.take("("):
                self._location(parts)
                scanner.expect(")")
        while scanner.take(":") or scanner.take_word("to"):  # "file":1:2, or a range from there.
            scanner.take(":")
            scanner.natural()
