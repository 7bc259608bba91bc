"""A model to benchmark, and the commands with which tflower and the peer convert it.

A case is a SavedModel's folder, or a folder whose `case.json` names a `model` in it, with its
`signature`, `inputs`, `outputs` and `input_shapes`. An `io.npz` there has inputs `in0`, `in1`...

A child's peak memory starts at its parent's, so this module imports nothing large.
"""

import json
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

_PEER = Path(__file__).with_name("peer.py")


class Case(NamedTuple):
    folder: Path
    facts: dict[str, Any]

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    @property
    def model(self) -> Path:
        return self.folder / self.facts.get("model", "")

    @property
    def suits_peer(self) -> bool:
        """False if the peer is known to refuse the model, or to get it wrong."""
        return self.facts.get("peer", {}).get("status", "ok") == "ok"

    def our_command(self, output: Path) -> list[str]:
        command = [sys.executable, "-m", "tflower", "convert", str(self.model), "-o", str(output)]
        if self.model.suffix in (".pb", ".pbtxt"):
            command += ["--inputs", ",".join(self.facts["inputs"])]
            command += ["--outputs", ",".join(self.facts["outputs"])]
        if self.facts.get("signature"):
            command += ["--signature", self.facts["signature"]]
        for name, shape in (self.facts.get("input_shapes") or {}).items():
            command += ["--input-shape", f"{name}={','.join(map(str, shape))}"]
        return command

    def peer_command(self, python: str, output: Path) -> list[str]:
        """The last line that it prints is the seconds that its imports took."""
        return [python, str(_PEER), str(self.model), str(output), json.dumps(self.facts)]

    def files_in(self, folder: Path) -> tuple[Path, Path]:
        """Where ours and the peer's go."""
        return folder / f"{self.name}.ours.tflite", folder / f"{self.name}.tflite"

    def converted(self, peer_python: str, folder: Path) -> tuple[Path, Path]:
        """Our file and the peer's. The peer's is made only if the folder lacks it."""
        ours, peers = self.files_in(folder)
        ours.unlink(missing_ok=True)
        _run(self.our_command(ours))
        if not peers.exists():
            _run(self.peer_command(peer_python, peers))
        return ours, peers


def find_cases(paths: Iterable[Path]) -> list[Case]:
    """Each path is a case, or a folder of cases."""
    cases = []
    for path in paths:
        if (path / "saved_model.pb").exists():
            cases.append(Case(path, {}))
            continue
        described = sorted([*path.glob("case.json"), *path.glob("*/case.json")])
        if not described:
            sys.exit(f"{path} holds no SavedModel and no case.json")
        cases += [Case(file.parent, json.loads(file.read_text())) for file in described]
    return cases


def cases_to_run(paths: Iterable[Path]) -> list[Case]:
    """Those that the peer converts. Each must have inputs."""
    cases = [case for case in find_cases(paths) if case.suits_peer]
    if lacking := [case.name for case in cases if not (case.folder / "io.npz").exists()]:
        sys.exit(f"there is no io.npz to run {', '.join(lacking)} on")
    return cases


def _run(command: list[str]) -> None:
    done = subprocess.run(command, capture_output=True, errors="replace")
    if done.returncode:
        sys.exit(f"{' '.join(command[:5])} failed:\n{done.stderr[-2000:]}")
