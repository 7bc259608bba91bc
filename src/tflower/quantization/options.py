"""What a user asks of quantization, checked before any model is read."""

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any, NamedTuple

from tflower.errors import Error, quote, quote_all
from tflower.quantization.modes import IO_TYPES, MODES, WIDTHS


class Options(NamedTuple):
    mode: str
    calibration: Any
    input_type: str
    output_type: str
    keep_float: Sequence[str]
    max_error: float | None
    integer_only: bool

    @property
    def bits(self) -> int | None:
        return WIDTHS.get(self.mode)

    @property
    def has_integer_edges(self) -> bool:
        return not self.input_type == self.output_type == "float32"


def checked_options(
    mode: str | None,
    calibration: Any,
    io_type: str | Sequence[str] | None,
    keep_float: Sequence[str],
    max_error: float | None,
    integer_only: bool,
) -> Options | None:
    patterns = _patterns(keep_float)
    given = {
        "--calibration": calibration is not None,
        "--io-type": io_type is not None,
        "--keep-float": bool(patterns),
        "--max-error": max_error is not None,
        "--integer-only": integer_only,
    }
    if mode is None:
        for flag in filter(given.get, given):
            raise Error(f"{flag} needs --quantize")
        return None
    mode = _one_of(mode, MODES, "--quantize")
    usual = "float32" if not integer_only else "int16" if mode == "int16x8" else "int8"
    if integer_only and mode not in WIDTHS:
        raise Error(f"--integer-only needs --quantize {' or '.join(WIDTHS)}")
    io_type = usual if io_type is None else io_type
    pair = io_type if isinstance(io_type, tuple | list) and len(io_type) == 2 else (io_type,) * 2
    input_type, output_type = (_edge_type(word, mode) for word in pair)
    if integer_only and patterns:
        raise Error("--keep-float and --integer-only contradict each other")
    if max_error is not None:
        if not (isinstance(max_error, Real) and 0 < float(max_error) < 1):
            raise Error("--max-error must be a number between 0 and 1, such as 0.02 for 2%")
        max_error = float(max_error)
        if calibration is None:
            raise Error("--max-error needs --calibration, to measure the error on")
    return Options(mode, calibration, input_type, output_type, patterns, max_error, integer_only)


def _edge_type(word: object, mode: str) -> str:
    name = _one_of(word, tuple(IO_TYPES), "--io-type")
    if mode not in IO_TYPES[name]:
        raise Error(f"--io-type {name} needs --quantize {IO_TYPES[name][0]}")
    return name


def _patterns(given: Any) -> list[str]:
    is_several = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    patterns = list(given) if is_several else [] if given is None else [given]
    for pattern in patterns:
        if not isinstance(pattern, str):
            raise Error(f"--keep-float takes text, such as 'head*', not {type(pattern).__name__}")
    return patterns


def _one_of(word: object, choices: Sequence[str], flag: str) -> str:
    if (lower := str(word).lower()) not in choices:
        raise Error(f"{flag} takes one of {quote_all(choices)}, not {quote(str(word))}")
    return lower
