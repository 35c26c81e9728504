"""A program's table of jobs, and its tuning file."""

import dataclasses
import fcntl
import json
import os
import shlex
from pathlib import Path
from typing import Any

from yoke_common.programs import Failure, answer_to

FORMAT = 1
Point = dict[str, Any]


@dataclasses.dataclass(frozen=True)
class Kind:
    program: Path
    file: Path
    stamp: dict[str, Any]
    name: str
    template: tuple[str, ...]
    install: list[int]
    validate: list[int]
    parameters: list[str]

    def __str__(self) -> str:
        return f"{self.program.name} {self.name}"

    def arguments(self, size: int) -> list[str]:
        return [word.replace("{size}", str(size)) for word in self.template]

    def store(self, point: Point, constants: dict[str, float]) -> None:
        """Replaces the point of that size, and keeps the others that are still valid."""
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with self.file.with_name(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            kinds = self._stored()
            others = [
                old for old in kinds.get(self.name, []) if all(old[key] != point[key] for key in ("size", "work"))
            ]
            kinds[self.name] = sorted([*others, point], key=lambda each: each["work"])
            head = {"format": FORMAT, "program": self.program.name, "stamp": self.stamp, "constants": constants}
            write_whole(self.file, _readable(head, kinds))

    def _stored(self) -> dict[str, list[Point]]:
        try:
            old = json.loads(self.file.read_bytes())
            numbers = [p[key] for ps in old["kinds"].values() for p in ps for key in ("size", "work", "compute_s")]
            valid = old["format"] == FORMAT and old["stamp"] == self.stamp and all(number > 0 for number in numbers)
            return dict(old["kinds"]) if valid else {}
        except (FileNotFoundError, AttributeError, KeyError, TypeError, ValueError):
            return {}


def _readable(head: dict[str, Any], kinds: dict[str, list[Point]]) -> str:
    """JSON with a line for each point."""
    lines = "".join(f"  {json.dumps(key)}: {json.dumps(value)},\n" for key, value in head.items())
    lists = ",\n".join(
        f"    {json.dumps(name)}: [\n" + ",\n".join(f"      {json.dumps(point)}" for point in points) + "\n    ]"
        for name, points in kinds.items()
    )
    return f'{{\n{lines}  "kinds": {{\n{lists}\n  }}\n}}\n'


def write_whole(path: Path, text: str) -> None:
    part = path.with_name(f".yoke-{os.getpid()}.part")
    try:
        part.write_text(text)
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)


def kinds_of(program: Path) -> list[Kind]:
    text = answer_to(program, "--tuning")
    if not text:
        return []
    try:
        table = json.loads(text)
        if table["format"] != FORMAT:
            raise Failure(f"its tuning table has format {table['format']}; use the yoke-tune of its own release")
        if table["kinds"] and not table["file"]:
            raise Failure("there is no folder for tuning files; set STARPU_HOME or YOKE_TUNING")
        return [
            Kind(
                program,
                Path(table["file"]),
                table["stamp"],
                row["name"],
                tuple(shlex.split(row["arguments"])),
                row["install"],
                row["validate"],
                row["parameters"],
            )
            for row in table["kinds"]
        ]
    except (KeyError, TypeError, ValueError):
        raise Failure(f"{program.name} --tuning printed no tuning table") from None
