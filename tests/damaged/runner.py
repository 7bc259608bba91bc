"""Converts damaged files in a child process, under limits, and sorts what comes of them.

A family of mutants is a module with a generator `mutants(random)` that never ends. For a long run:

    python -m tests.damaged.runner tests.damaged.text --count 10000 --seed 1 --keep FOLDER
"""

import argparse
import faulthandler
import gc
import os
import pickle
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from itertools import islice
from pathlib import Path
from random import Random

import tflower

MEMORY = 2 << 30
LARGEST_FILE = 1 << 28  # Past this, the disk seems full.
SECONDS = 10  # Of CPU time for one mutant: a guard against hangs, not a measure of speed.
LONGEST_MESSAGE = 10_000
_SERVE = "import sys; sys.path[:] = sys.argv[1:]; import tests.damaged.runner as r; r.serve()"


@dataclass
class Mutant:
    """Paths are relative to an empty folder, where `call(model, output, **options)` runs."""

    files: dict[str, bytes]
    model: str
    output: str = "out.tflite"
    options: dict = field(default_factory=dict)
    note: str = ""  # Where it came from.
    call: Callable | None = None  # By default, `tflower.convert`.

    def write(self, folder):
        for name, data in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)


@dataclass
class Outcomes:
    counts: Counter = field(default_factory=Counter)  # Of "result", "error" and kinds of failure.
    failures: dict = field(default_factory=dict)  # By kind, the first mutant and what it caused.

    def __str__(self):
        lines = [f"{count:6} {kind}" for kind, count in self.counts.most_common()]
        for kind, (mutant, detail) in self.failures.items():
            lines.append(f"\n{kind}: {mutant.note} to {mutant.output} {mutant.options}\n{detail}")
        return "\n".join(lines)


class Runner:
    """It starts a new Python, since a fork of a process that has jax's threads may deadlock."""

    def __init__(self, seconds=SECONDS):
        self.seconds, self.child = seconds, None
        self.output_size = 0  # Of the last result.

    def __enter__(self):
        self.root = Path(tempfile.mkdtemp(prefix="mutants-"))
        return self

    def __exit__(self, *_):
        self._stop()
        shutil.rmtree(self.root)

    def outcome(self, mutant):
        """Its kind, which is "result", "error" or a failure's, and the message or traceback."""
        folder = self.root / "case"
        folder.mkdir()
        try:
            mutant.write(folder)
            before = set(folder.rglob("*"))
            kind, detail = self._ask(folder, mutant)
            output = folder / mutant.output
            self.output_size = output.stat().st_size if output.is_file() else 0
            added = {str(path.relative_to(folder)) for path in set(folder.rglob("*")) - before}
        finally:
            shutil.rmtree(folder)
        if kind == "error" and len(detail) > LONGEST_MESSAGE:
            return "an overlong message", detail[:500]
        if (kind == "error" and added) or (kind == "result" and added - {mutant.output}):
            return "a file left behind", f"{sorted(added)} {detail}"
        return kind, detail

    def _ask(self, folder, mutant):
        if self.child is None:
            with (self.root / "log").open("wb") as log:
                self.child = subprocess.Popen(
                    [sys.executable, "-c", _SERVE, *map(os.path.abspath, sys.path)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},  # Each reserves memory.
                )
        request = folder, mutant.call, mutant.model, mutant.output, mutant.options, self.seconds
        try:
            pickle.dump(request, self.child.stdin)
            self.child.stdin.flush()
            return pickle.load(self.child.stdout)
        except (EOFError, BrokenPipeError):
            status = self.child.wait()
            self._stop()
            log = (self.root / "log").read_text(errors="replace")
            kind = "a hang" if status == -signal.SIGXCPU else f"a crash with status {status}"
            return kind, "".join(log.rpartition("(most recent call first)")[1:])[:2000]

    def _stop(self):
        if self.child:
            self.child.kill()
            with suppress(BrokenPipeError), self.child:
                self.child = None


def run(mutants, seconds=SECONDS):
    outcomes = Outcomes()
    with Runner(seconds) as runner:
        for mutant in mutants:
            kind, detail = runner.outcome(mutant)
            outcomes.counts[kind] += 1
            if kind not in ("result", "error"):
                outcomes.failures.setdefault(kind, (mutant, detail))
    return outcomes


def serve():
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_FSIZE, (LARGEST_FILE, LARGEST_FILE))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.enable()
    faulthandler.register(signal.SIGXCPU, chain=True)
    warnings.simplefilter("error", RuntimeWarning)
    convert = tflower.convert
    while sys.stdin.buffer.peek(1):
        folder, call, model, output, options, seconds = pickle.load(sys.stdin.buffer)
        os.chdir(folder)
        modules = len(sys.modules)
        _, hard = resource.getrlimit(resource.RLIMIT_CPU)
        resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 1 + seconds, hard))
        reply = _attempt(call or convert, model, output, options)
        gc.collect()
        if len(sys.modules) != modules:
            gc.freeze()  # Later collections need not walk the modules.
        pickle.dump(reply, replies)
        replies.flush()


def _attempt(call, model, output, options):
    try:
        call(model, output, **options)
    except tflower.Error as error:
        return "error", str(error)
    except Exception as problem:
        frames = traceback.extract_tb(problem.__traceback__)
        ours = [frame for frame in frames if "/tflower/" in frame.filename] or frames
        place = f"{ours[-1].filename.rpartition('/tflower/')[2]}:{ours[-1].lineno}"
        detail = "".join(traceback.format_list(frames[-4:])) + repr(problem)[:300]
        return f"{type(problem).__name__} at {place}", detail
    return "result", ""


def flip(data, random):
    """A few bytes get one bit flipped, or a value at the edge of a range."""
    changed = bytearray(data)
    for _ in range(random.choice([1, 1, 2, 4]) if data else 0):
        at = random.randrange(len(data))
        edge = random.choice([0, 1, 0x7F, 0x80, 0xFF])
        changed[at] = random.choice([edge, changed[at] ^ 1 << random.randrange(8)])
    return bytes(changed)


def truncate(data, random):
    return data[: random.randrange(len(data) or 1)]


def splice(data, random):
    """A run of bytes is dropped, inserted, or replaced by one from elsewhere in the data."""
    at, source = (random.randrange(len(data) or 1) for _ in range(2))
    length = random.choice([1, 2, 4, 8, 32, 256])
    dropped, added = random.choice([(length, 0), (0, length), (length, length), (length, length)])
    return data[:at] + data[source : source + added] + data[at + dropped :]


def damage(data, random):
    return random.choice([flip, flip, flip, splice, splice, truncate])(data, random)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("family", help="a module that has mutants(random)")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=int, default=SECONDS, help="of CPU time for each")
    parser.add_argument("--keep", type=Path, help="a folder for one mutant of each kind of failure")
    arguments = parser.parse_args()
    mutants = import_module(arguments.family).mutants(Random(arguments.seed))
    outcomes = run(islice(mutants, arguments.count), arguments.seconds)
    print(outcomes)
    for index, (kind, (mutant, _)) in enumerate(outcomes.failures.items()):
        if arguments.keep:
            folder = arguments.keep / f"{arguments.seed}-{index}"
            mutant.write(folder)
            print(f"{folder / mutant.model}: {kind}")
    return 1 if outcomes.failures else 0


if __name__ == "__main__":
    sys.exit(main())
