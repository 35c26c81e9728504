"""Runs one command within a time limit, and leaves none of its processes behind."""

import contextlib
import dataclasses
import json
import os
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

from .plan import Command
from .report import NO_REPORT, Report

OK, FAILED, TIMEOUT = "ok", "failed", "timeout"
GRACE_S = 2


@dataclasses.dataclass(frozen=True)
class Record:
    command: str
    status: str
    message: str = ""
    exit_status: int | None = None
    wall_s: float = 0
    report: dict[str, Any] | None = None

    def parsed(self) -> Report | None:
        return Report(self.report) if self.report else None


def launch(command: Command, stem: Path, limit_s: float, trace: Path | None = None) -> Record:
    """Keeps stderr in STEM.log. The program's own results on stdout are dropped."""
    report, log = stem.with_name(f"{stem.name}.report"), stem.with_name(f"{stem.name}.log")
    report.unlink(missing_ok=True)
    words = [*command.words, "--report", str(report), *(["--trace", str(trace)] if trace else [])]
    begin_s = time.monotonic()
    code = _wait(Command(words, command.environment), log, limit_s)
    record = Record(str(command), FAILED, exit_status=code, wall_s=time.monotonic() - begin_s)
    if code is None:
        return dataclasses.replace(record, status=TIMEOUT, message=f"timed out after {limit_s:.3g} s; see --timeout")
    if code != 0:
        return dataclasses.replace(record, message=_complaint(log, code))
    try:
        data = json.loads(report.read_bytes())
        Report(data)
    except (OSError, *NO_REPORT):
        return dataclasses.replace(record, message="it wrote no report of a Yoke program")
    report.unlink()
    return dataclasses.replace(record, status=OK, report=data)


def _wait(command: Command, log: Path, limit_s: float) -> int | None:
    others = {name: value for name, value in os.environ.items() if not name.startswith(("STARPU_", "YOKE_"))}
    others["YOKE_TUNING"] = "off"  # tuned workers and tiles would differ between the runs that are compared
    with log.open("wb") as stderr:
        process = subprocess.Popen(
            command.words,
            env=others | command.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=stderr,
            start_new_session=True,
        )
    try:
        return process.wait(limit_s)
    except subprocess.TimeoutExpired:
        return None
    finally:
        _end(process)


def _end(process: "subprocess.Popen[bytes]") -> None:
    """Asks first, so that a launcher takes its remote ranks along. Local ranks have process groups of their own, so
    what remains is found by its session."""
    try:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGTERM)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(GRACE_S)
    finally:
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            with contextlib.suppress(OSError):
                if os.getsid(pid) == process.pid:
                    os.kill(pid, signal.SIGKILL)
        process.wait()


def _complaint(log: Path, code: int) -> str:
    """The first line that is no note. A launcher's remarks follow the program's, or stand between rules."""
    with log.open(errors="replace") as file:
        lines = [line.strip() for line in file.read(1 << 16).splitlines()]
    said = next((line for line in lines if line.strip("-") and ": note: " not in line), "")[:400]
    how = f"exit status {code}" if code > 0 else f"{signal.strsignal(-code)} (signal {-code})"
    return f"{said} ({how})" if said else how
