"""yoke-tune: the tuned run and the default against an exhaustive search, its predictions, and the time it takes.

TUNE_PROGRAMS='life mpdata' keeps to those programs."""

import json
import os
from typing import Any

from session import CORES_ONLY, Session

Row = dict[str, Any]


def tune(session: Session, *arguments: str) -> dict[str, Any]:
    programs = os.environ.get("TUNE_PROGRAMS", "").split()
    command = [session.prefix / "bin" / "yoke-tune", *arguments, "--report=-", *programs]
    return dict(json.loads(session.run(command, CORES_ONLY).stdout))


def excess(row: Row, name: str) -> float:
    return float(row[f"{name}_s"] / min(row["best_s"], row["default_s"], row["tuned_s"]) - 1)


def judge(session: Session, program: str, rows: list[Row]) -> None:
    """Records the worst of its sizes."""
    figures = (
        ("tuned above the exhaustive optimum", lambda row: excess(row, "tuned"), 5),
        ("default above the exhaustive optimum", lambda row: excess(row, "default"), 20),
        ("error of the predicted time", lambda row: abs(row["predicted_s"] / row["median_s"] - 1), 15),
    )
    for what, figure, most in figures:
        worst = max(rows, key=figure)
        place = f"{worst['kind']} {worst['size']}, ±{100 * worst['standard_error']:.1f}%"
        session.record(f"{program}: {what}, worst of {len(rows)} ({place})", 100 * figure(worst), "%", most=most)


def run(session: Session) -> None:
    report = tune(session)
    programs = sorted({row["program"] for row in report["sizes"]})
    session.record(f"tuning {len(programs)} programs", report["wall_s"], "s", most=300)
    searches = [row["complete"] for row in report["sizes"] if row["phase"] == "install"]
    session.row("searches that the budget cut short", f"{searches.count(False)} of {len(searches)}")

    rows = tune(session, "--check", "--search=exhaustive")["sizes"]
    for program in programs:
        judge(session, program, [row for row in rows if row["program"] == program])
    guided_s, exhaustive_s = sum(row["guided"]["search_s"] for row in rows), sum(row["search_s"] for row in rows)
    what = f"guided over exhaustive time, on {len(rows)} sizes ({guided_s:.0f} s and {exhaustive_s:.0f} s)"
    session.record(what, guided_s / exhaustive_s, "x", most=0.2)
