"""Running passes on MLIR text: what `tflower opt` does."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import tflower.passes  # noqa: F401  (registers them)
from tflower.errors import Diagnosed
from tflower.formats.files import naming_the_input, write_atomically
from tflower.formats.mlir import decode_source, parse_module, print_module, read_source
from tflower.formats.mlir.expectations import SEPARATOR, check_expectations, split_source
from tflower.ir import Module, Operation, Value
from tflower.ir.locations import Diagnostic, Source
from tflower.rewrite import Observer, observing, run_passes
from tflower.rewrite.observation import current_observer


@dataclass(frozen=True)
class Settings:
    passes: Sequence[str] = ()
    verify: bool = True
    split_input: bool = False
    verify_diagnostics: bool = False
    print_after_all: bool = False
    timing: bool = False
    generic: bool = False
    locations: bool = False
    elide_above: int | None = None


def optimize_file(
    path: Path | None, output: Path | None, settings: Settings, log: Callable[[str], None]
) -> None:
    """None stands for standard input or output."""
    name = str(path or "<stdin>")
    session = Session(settings, log)
    with naming_the_input(name):
        text = session.run(read_source(path) if path else decode_source(name, sys.stdin.buffer))
    if output is None:
        rest = memoryview(text.encode())
        while rest:  # Under `python -u`, a write that fills the disk is only short.
            rest = rest[sys.stdout.buffer.write(rest) :]
    if session.diagnostics:
        raise Diagnosed(session.diagnostics)
    if output:
        with write_atomically(output) as file:
            file.write(text.encode())


class Session(Observer):
    """One run over a source. `log` takes what is meant for people: dumps of IR, and times."""

    def __init__(self, settings: Settings, log: Callable[[str], None]) -> None:
        self.settings = settings
        self.log = log
        self.diagnostics: list[Diagnostic] = []
        self._seconds: dict[str, float] = defaultdict(float)
        self._starts: list[float] = []
        self._warnings: list[Diagnostic] = []
        self._outer = current_observer.get() or Observer()

    def run(self, source: Source) -> str:
        """The text of the parts that succeed. What is wrong with the others is in `diagnostics`."""
        parts = split_source(source) if self.settings.split_input else [source]
        with observing(self):
            text = f"{SEPARATOR}\n".join(map(self._run_part, parts))
        if self.settings.timing:
            self.log(self._report())
        return text

    def _run_part(self, source: Source) -> str:
        text = ""
        found: Sequence[Diagnostic] = ()
        self._starts.clear()
        self._warnings.clear()
        try:
            text = self._transform(source)
        except Diagnosed as problem:
            found = problem.diagnostics
        try:
            if self.settings.verify_diagnostics:
                check_expectations(source, [*self._warnings, *found])
            else:
                for warning in self._warnings:
                    self.log(str(warning))
                self.diagnostics += found
        except Diagnosed as problem:
            self.diagnostics += problem.diagnostics
        return text

    def _transform(self, source: Source) -> str:
        with self._timed("(parse)"):
            module = parse_module(source)
        if self.settings.verify or self.settings.passes:  # Passes rely on valid input.
            with self._timed("(verify)"):
                module.verify(refine=True)
        run_passes(module, self.settings.passes)
        with self._timed("(print)"):
            return self._print(module)

    def _print(self, module: Module) -> str:
        settings = self.settings
        return print_module(module, settings.locations, settings.elide_above, settings.generic)

    def before_pass(self, name: str, module: Module) -> None:
        self._outer.before_pass(name, module)
        self._starts.append(time.perf_counter())

    def after_pass(self, name: str, module: Module) -> None:
        spent = time.perf_counter() - self._starts.pop()
        if self._starts:  # Another pass ran this one, and answers for it.
            return self._outer.after_pass(name, module)
        self._seconds[name] += spent
        if self.settings.print_after_all:
            self.log(f"// -----// IR Dump After {name} //----- //\n{self._print(module)}")
        if self.settings.verify:
            with self._timed("(verify)"):
                module.verify()
        self._outer.after_pass(name, module)

    def on_rewrite(self, rule: str, op: Operation, replacements: Sequence[Value | None]) -> None:
        self._outer.on_rewrite(rule, op, replacements)

    def on_warning(self, op: Operation, message: str) -> None:
        self._warnings.append(op.location.diagnostic(message, "warning"))

    @contextmanager
    def _timed(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self._seconds[step] += time.perf_counter() - start

    def _report(self) -> str:
        total = sum(self._seconds.values())
        steps = [*self._seconds.items(), ("total", total)]
        rows = (f"{spent:9.4f} {spent / (total or 1):7.1%}  {step}" for step, spent in steps)
        return "\n".join(["  seconds   share  step", *rows])
