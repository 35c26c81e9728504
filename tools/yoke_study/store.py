"""A study's folder: whose it is, and the runs that have ended."""

import dataclasses
import fcntl
import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

from yoke_common.platforms import MODELS
from yoke_common.programs import Invalid
from yoke_simulate.builds import simulated_program

from .launch import OK, Record
from .plan import Plan
from .report import LARGEST, NO_REPORT

FORMAT = 1
CONTENTS = ("runs", "traces", "results.csv", "index.html")


class Store:
    """Holds the folder's lock for the life of the process."""

    def __init__(self, folder: Path, plan: Plan, restart: bool) -> None:
        self.folder = folder
        marker = folder / "study.json"
        taken = [name for name in CONTENTS if os.path.lexists(folder / name)]
        if taken and not marker.exists():
            raise Invalid(f"{folder} has a {taken[0]} that is not a study's; choose another folder")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._lock = (folder / ".lock").open("w")
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise Invalid(f"{folder} is in use by a study that is still running") from error
        except OSError as error:
            raise Invalid(f"{folder}: cannot write there: {error.strerror}") from error
        self._claim(marker, _identity(plan), restart)
        (folder / "runs").mkdir(exist_ok=True)

    def _claim(self, marker: Path, identity: dict[str, Any], restart: bool) -> None:
        old = _read_json(marker) if marker.exists() else identity
        if not isinstance(old, dict) or "study_format" not in old:
            raise Invalid(f"{marker} is not a study's; choose another folder")
        changed = [key for key in identity if old.get(key) != identity[key]]
        if changed and not restart and any(self.load(path.stem) for path in self.folder.glob("runs/*.json")):
            raise Invalid(
                f"{self.folder} holds another study (different {', '.join(changed)}); "
                "choose another folder, or discard that study with --restart"
            )
        if changed or restart:
            for path in (self.folder / name for name in CONTENTS):
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        self.write(marker.name, json.dumps(identity, indent=2))

    def stem(self, name: str) -> Path:
        return self.folder.absolute() / "runs" / name

    def load(self, name: str) -> Record | None:
        """Only a run that succeeded: a resumed study tries the others again, and those whose file is damaged."""
        try:
            record = Record(**_read_json(self.folder / "runs" / f"{name}.json"))
            texts = isinstance(record.command, str) and isinstance(record.message, str)
            return (
                record if record.status == OK and texts and 0 <= record.wall_s <= LARGEST and record.parsed() else None
            )
        except NO_REPORT:
            return None

    def save(self, name: str, record: Record) -> None:
        self.write(f"runs/{name}.json", json.dumps(dataclasses.asdict(record), indent=2))

    def write(self, name: str, text: str) -> None:
        """Whole or not at all."""
        part = self.folder / ".part"
        part.write_bytes(text.encode(errors="replace"))
        part.replace(self.folder / name)


def file_name(number: int, label: str) -> str:
    return f"{number:02}-" + re.sub(r"[^A-Za-z0-9.+]+", "-", label).strip("-")[:80]


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def _identity(plan: Plan) -> dict[str, Any]:
    """What must be the same for runs to be comparable."""
    # The first word may be only a launcher. What follows -o is an output, even if its mode makes it executable.
    words = [word for before, word in zip(["", *plan.command], plan.command) if before != "-o"]
    files: list[str | Path] = list(filter(None, map(shutil.which, words)))
    if plan.platform:
        files = [simulated_program(plan.command[0]), *sorted((plan.platform.models / MODELS).iterdir())]
    return {
        "study_format": FORMAT,
        **dataclasses.asdict(plan),
        "platform": plan.platform and repr(plan.platform),
        "directory": os.getcwd(),
        "build": [[file.st_size, file.st_mtime_ns] for file in map(os.stat, files)],
    }
