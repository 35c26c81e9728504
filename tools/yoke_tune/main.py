"""From the command line to the tuning files."""

import argparse
import dataclasses
import json
import math
import os
import sys
import time
from pathlib import Path
from typing import Any, NoReturn

from yoke_common.programs import (
    SELF,
    Failure,
    Invalid,
    conduct,
    counted,
    find_program,
    installed_programs,
    note,
    output_of,
    refuse_crowding,
    take_survey,
)

from .campaign import Campaign
from .job import OutOfTime
from .progress import Progress
from .search import SEARCHES
from .space import VARIABLES
from .table import FORMAT, Kind, kinds_of, write_whole
from .tuner import Row, Tuner

BUDGET_S = 240
FIT_SHARE, FIT_S = 0.05, 5  # the part of the budget for the machine's models, and its most seconds
# The parts of the budget by which the searches, the timing of their winners, the validation and all runs have ended.
MILESTONES = 0.7, 0.8, 0.9, 1

PURPOSE = """\
Finds the fastest way to run Yoke programs on this machine, and stores it.
PROGRAM is a name such as gemm, or the path of your own program. The default
is all installed programs."""
EXAMPLES = """\
  yoke-tune
  yoke-tune --search exhaustive gemm ./my-program
  yoke-tune --check --search exhaustive life
  yoke-tune --kind volume --size 512 mpdata
"""


def positive(text: str) -> float:
    if not float(text) > 0:
        raise ValueError(text)
    return float(text)


def size(text: str) -> int:
    if not 1 <= float(text) < 2**63 or not float(text).is_integer():
        raise ValueError(text)
    return int(float(text))


def add_options(options: Any) -> None:
    add = options.add_argument
    add("--search", choices=SEARCHES, default="guided", metavar="HOW", help="guided (default), exhaustive or model")
    add(
        "--budget",
        type=positive,
        metavar="S",
        help=f"Take at most S seconds (default: {BUDGET_S}; no limit if exhaustive)",
    )
    add(
        "--tolerance",
        type=positive,
        default=10,
        metavar="P",
        help="A guided search goes on until the time is P percent worse than the best (default: 10)",
    )
    add(
        "--check",
        action="store_true",
        help="Store nothing; compare the stored choice with a search at the validation sizes",
    )
    add("--kind", metavar="NAME", help="Take only the jobs of this kind; PROGRAM --tuning lists the kinds")
    add(
        "--size",
        type=size,
        action="append",
        metavar="N",
        help="Tune or check one kind of job at this size, in place of its own sizes; may be repeated",
    )
    add("--report", metavar="FILE", help="Write the times as JSON; - is stdout")
    add("-q", "--quiet", action="store_true", help="Show no progress bar")


def refuse_fixed_parameters() -> None:
    """The stored times must be those of a run with nothing set."""
    for name in VARIABLES.values():
        if os.environ.pop(name, ""):
            limit = ", and use taskset to tune on fewer cores" if name == VARIABLES["cores"] else ""
            raise Invalid(f"{name} fixes what is to be tuned; unset it{limit}")
    if os.environ.get("YOKE_TUNING") == "off":
        raise Invalid("YOKE_TUNING=off leaves no place for the results; unset it")


def named_kinds(name: str) -> list[Kind]:
    kinds = kinds_of(find_program(name))
    if not kinds:
        raise Invalid(f"{name} names no jobs to tune; a Yoke program lists them in its command's .tuning")
    return kinds


def narrowed(kinds: list[Kind], request: argparse.Namespace) -> list[Kind]:
    chosen = [kind for kind in kinds if request.kind in (None, kind.name)]
    if not chosen:
        raise Invalid(f"there is no kind {request.kind}; there are {', '.join(map(str, kinds))}")
    if not request.size:
        return chosen
    if len(chosen) > 1:
        raise Invalid(f"--size needs one program and one --kind, of {', '.join(map(str, chosen))}")
    sizes = sorted(set(request.size))
    return [dataclasses.replace(chosen[0], install=sizes, validate=sizes if request.check else [])]


def fit_models(budget_s: float, progress: Progress) -> dict[str, Any]:
    progress.show("time models")
    seconds = f"{min(FIT_S, FIT_SHARE * budget_s):g}"
    try:
        fit: dict[str, Any] = json.loads(output_of(SELF.with_name("yoke-fit"), "--json", "--budget", seconds))
    except Failure as failure:
        note(f"note: the time models keep their built-in constants: {failure}")
        return {}
    progress.say(fit["text"])
    return fit


def tune(request: argparse.Namespace, kinds: list[Kind], progress: Progress, rows: list[Row]) -> int:
    """Returns how many kinds failed."""
    budget_s = request.budget or (math.inf if request.search == "exhaustive" else BUDGET_S)
    searched_s, timed_s, validated_s, end_s = (progress.begin_s + share * budget_s for share in MILESTONES)
    fit = {} if request.check and request.search != "model" else fit_models(budget_s, progress)
    tuners = [Tuner(kind, request.search, request.tolerance / 100, fit, end_s, progress, rows) for kind in kinds]
    campaign = Campaign(tuners, progress)
    try:
        campaign.search(request.check, searched_s)
        if not request.check:
            campaign.race(timed_s)
            campaign.for_each(Tuner.plan_validation)
        campaign.race(validated_s, "validation")
    except OutOfTime:
        progress.clear()
        left = ", ".join(str(tuner.kind) for tuner in campaign.unsearched) or "the validation was complete"
        note(f"note: the budget of {budget_s:g} s ended before {left}; see --budget")
    return len(kinds) - len(campaign.tuners)


def run(request: argparse.Namespace) -> None:
    refuse_fixed_parameters()
    report = Path(request.report) if request.report not in (None, "-") else None
    if report and (report.is_dir() or not os.access(report.parent, os.W_OK)):
        raise Invalid(f"{report}: cannot write there")
    progress = Progress(0, sys.stderr if request.report == "-" else sys.stdout, request.quiet)
    tables = (
        map(named_kinds, dict.fromkeys(request.programs)) if request.programs else installed_programs(kinds_of).values()
    )
    kinds = narrowed([kind for table in tables for kind in table], request)
    refuse_crowding(take_survey())
    progress.steps = sum(len(kind.validate if request.check else kind.install) for kind in kinds)
    rows: list[Row] = []
    try:
        failures = tune(request, kinds, progress, rows)
    finally:
        progress.clear()

    wall_s = time.monotonic() - progress.begin_s
    stored = sum(row["phase"] == "install" for row in rows)
    if stored:
        progress.say(f"{counted(stored, 'size')} tuned in {wall_s:.0f} s, and stored in {kinds[0].file.parent}")
    text = json.dumps({"format": FORMAT, "search": request.search, "wall_s": wall_s, "sizes": rows}, indent=2) + "\n"
    if report:
        write_whole(report, text)
    elif request.report:
        print(text, end="", flush=True)
    if failures:
        raise Failure(f"{counted(failures, 'kind')} of job could not be tuned")
    if not rows:
        raise Failure("the budget was too short to measure anything")


def main(_version: str) -> NoReturn:
    conduct(PURPOSE, EXAMPLES, add_options, run)
