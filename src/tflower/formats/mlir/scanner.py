"""Stepping through MLIR text. There are no tokens: the parser asks for what it expects."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn, TypeVar

from tflower.errors import Diagnosed, quote
from tflower.ir.locations import Diagnostic, Position, Source

DEEPEST_NESTING = 100

IDENTIFIER = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
NUMBER = re.compile(r"-?(?:0x[0-9A-Fa-f]+|[0-9]+(?:\.[0-9]*(?:[eE][-+]?[0-9]+)?)?)")
_NATURAL = re.compile(r"[0-9]{1,18}(?![0-9])")
_SPACE = re.compile(r"(?:\s+|//[^\n]*)*+")
_STRING = re.compile(r'"(?:[^"\\\n]+|\\.)*+"')
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_STRING_OR_CONTROL = re.compile(f"{_STRING.pattern}|{_CONTROL.pattern}")
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)")
_ESCAPED = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
_BRACKETING = re.compile(_STRING.pattern + r'|//[^\n]*|->|>=|[][(){}<>"]')
_CLOSERS = {"<": ">", "(": ")", "[": "]", "{": "}"}
_WORD = re.compile(r"[\w$.%@#!^-]{1,30}|.")

_T = TypeVar("_T")


class Scanner:
    """`at` is always past any white space and comments, and `last_end` is before them."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = source.text
        self.at = self.last_end = 0
        self._depth = self.deepest = 0
        self.advance_to(0)

    def advance_to(self, end: int) -> None:
        space = _SPACE.match(self.text, end)
        assert space
        self.last_end, self.at = end, space.end()

    @property
    def at_end(self) -> bool:
        return self.at == len(self.text)

    def fail(self, message: str, at: int | None = None) -> NoReturn:
        raise Diagnosed([Diagnostic(Position(self.source, self.at if at is None else at), message)])

    def fail_expecting(self, wanted: str) -> NoReturn:
        found = _WORD.match(self.text, self.at)
        if not found:
            self.fail(f"expected {wanted}, but the text ends", self.last_end)
        self.fail(f"expected {wanted}, not {quote(found[0])}")

    def sees(self, literal: str | tuple[str, ...]) -> bool:
        return self.text.startswith(literal, self.at)

    def touches(self, literal: str) -> bool:
        """Whether `literal` comes next, with no space before it."""
        return self.at == self.last_end and self.sees(literal)

    def take(self, literal: str) -> bool:
        if not self.text.startswith(literal, self.at):
            return False
        self.advance_to(self.at + len(literal))
        return True

    def expect(self, literal: str) -> None:
        if not self.take(literal):
            self.fail_expecting(repr(literal))

    def next_word(self) -> str:
        word = IDENTIFIER.match(self.text, self.at)
        return word[0] if word else ""

    def take_word(self, word: str) -> bool:
        return self.sees(word) and self.next_word() == word and self.take(word)

    def expect_word(self, word: str) -> None:
        if not self.take_word(word):
            self.fail_expecting(repr(word))

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.at)
        if found:
            self.advance_to(found.end())
        return found

    def need(self, pattern: re.Pattern[str], wanted: str) -> str:
        return (self.match(pattern) or self.fail_expecting(wanted))[0]

    def natural(self) -> int:
        return int(self.need(_NATURAL, "a whole number"))

    def since(self, start: int) -> str:
        """The text from `start` on, to be printed again. So nothing in it may act on a terminal."""

        def inert(found: re.Match[str]) -> str:
            if not found[0].startswith('"'):
                self.fail("this control character is not in a string", start + found.start())
            return _CONTROL.sub(lambda c: "".join(f"\\{b:02X}" for b in c[0].encode()), found[0])

        text = self.text[start : self.last_end]
        return _STRING_OR_CONTROL.sub(inert, text) if _CONTROL.search(text) else text

    def byte_string(self) -> bytes:
        start = self.at
        if self.sees('"') and not _STRING.match(self.text, start):
            self.fail("this string does not end on its line")

        def unescape(escape: re.Match[bytes]) -> bytes:
            if len(escape[1]) == 2:
                return bytes.fromhex(escape[1].decode())
            return _ESCAPED.get(escape[1]) or self.fail("this string has an unknown escape", start)

        return _ESCAPE.sub(unescape, self.need(_STRING, "a string")[1:-1].encode())

    def string(self) -> str:
        """Bytes that are not UTF-8 are kept as surrogates, so that they print as they came."""
        return self.byte_string().decode(errors="surrogateescape")

    def hex_string(self) -> bytes:
        start, end = self.at, self.text.find('"', self.at + 1)
        if not self.sees('"0x') or end < 0:
            self.fail_expecting('a string of hex digits such as "0x00FF"')
        try:
            data = bytes.fromhex(self.text[start + 3 : end])
        except ValueError:
            self.fail("this string must hold pairs of hex digits")
        self.advance_to(end + 1)
        return data

    def items(self, item: Callable[[], _T]) -> list[_T]:
        """One or more, with commas between."""
        found = [item()]
        while self.take(","):
            found.append(item())
        return found

    def bracketed(self, opener: str, item: Callable[[], _T]) -> list[_T]:
        closer = _CLOSERS[opener]
        with self.nested():
            self.expect(opener)
            found = [] if self.sees(closer) else self.items(item)
            self.expect(closer)
        return found

    def skip_brackets(self) -> None:
        """Step over the bracket that comes next and all that it holds, whatever that means."""
        open_at: list[int] = []
        for mark in _BRACKETING.finditer(self.text, self.at):
            if mark[0] in _CLOSERS:
                open_at.append(mark.start())
            elif open_at and mark[0][0] == _CLOSERS[self.text[open_at[-1]]]:
                if mark[0] == ">=" and len(open_at) > 1:
                    continue  # A comparison in an integer set.
                open_at.pop()
                if not open_at:
                    return self.advance_to(mark.start() + 1)
            elif mark[0] in (")", "]", "}", ">", '"'):
                self.fail(f"this {mark[0]} has no partner", mark.start())
        self.fail("this bracket is never closed", open_at[-1] if open_at else None)

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self._depth == DEEPEST_NESTING:
            self.fail(f"brackets are nested more than {DEEPEST_NESTING} deep")
        self._depth += 1
        self.deepest = max(self.deepest, self._depth)
        try:
            yield
        finally:
            self._depth -= 1
