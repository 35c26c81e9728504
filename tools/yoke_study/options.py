"""The command line."""

import argparse
import dataclasses
import math
import os
import re
import shlex
from pathlib import Path

from yoke_common import platforms
from yoke_common.programs import Invalid, Parser

from . import mixes
from .plan import EQUAL, MODEL, SIZE, SPEED, Plan

DESCRIPTION = """\
Runs a Yoke program under every combination of the settings below. It calibrates
first, interleaves the repeats, checks that the answers agree, and writes
DIR/results.csv, DIR/index.html and a Paje trace for each configuration. The
same command resumes a study that was interrupted.
"""
EXAMPLES = """\
  yoke-study --workers 1mic+1generic -o pair -- yoke-life --random 0.5 --size 8192x8192
  yoke-study --workers 1,2 --sizes 1e7,2e7 --weak -o weak -- yoke-saxpy --size {size}
  yoke-study --platform epyc-zen5-4gpu -o gpus -- yoke-life --random 0.5 --size 8192x8192
"""
SCHEDULERS = f"dmda, lws, eager, {EQUAL}, {SPEED}"
REPEATS = 3
LAUNCHER = "mpirun --bind-to none"


@dataclasses.dataclass(frozen=True)
class Options:
    plan: Plan
    folder: Path
    repeats: int
    timeout_s: float | None
    traces: bool
    restart: bool
    quiet: bool


def _parser(version: str) -> Parser:
    parser = Parser("[OPTION...] -o DIR -- COMMAND...", DESCRIPTION, EXAMPLES, "a run failed or gave another answer")
    add = parser.add_argument_group("What to vary (a LIST is separated by commas)").add_argument
    add("--schedulers", metavar="LIST", default=SCHEDULERS, help=f"Default: %(default)s; also {MODEL}")
    add("--workers", metavar="LIST", help="Workers of each rank, such as 4, 1mic+1generic, 7cpu+1cuda or all")
    add("--models", metavar="LIST", help=", ".join(mixes.MODELS))
    add("--ranks", metavar="LIST", help="Rank counts; without --workers, a node's ranks divide its cores")
    add("--tiles", metavar="LIST", help="Values of the program's --tile")
    add("--sizes", metavar="LIST", help=f"Problem sizes, which replace {SIZE} in COMMAND")
    add("--weak", action="store_true", help="Pair the sizes with the ranks or workers: weak scaling")
    add("--slow", metavar="WHO", action="append", help="Also run with a straggler, such as worker=1,factor=3")
    add("--ownership", metavar="LIST", help="Ranks own tiles by nominal or measured speed (both if slowed)")
    add = parser.add_argument_group("How to run").add_argument
    add("-o", dest="folder", metavar="DIR", type=Path, required=True, help="The folder for the results")
    add("--repeat", metavar="N", help=f"Timed runs of each configuration (default: {REPEATS})")
    add("--platform", metavar="NAME", help="Simulate each run once on this platform; see yoke-simulate --list")
    add("--iterations", metavar="N", help="With --platform, the turns of a loop that ends on its data")
    add("--timeout", metavar="S", type=float, help="End a run after S seconds (default: from the calibration)")
    add("--launcher", metavar="TEXT", default=LAUNCHER, help="Starts ranks, given -n N (default: %(default)s)")
    add("--no-trace", action="store_true", help="Leave out the traced runs, and so the Gantt charts")
    add("--restart", action="store_true", help="Discard the study that DIR holds")
    add("-q", "--quiet", action="store_true", help="Print no progress")
    add("-h", "--help", action="help", help="Print this help")
    add("--version", action="version", version=f"yoke-study (Yoke) {version}", help="Print the version")
    parser.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def _items(option: str, text: str | None) -> list[str]:
    items = [] if text is None else [item.strip() for item in text.split(",")]
    if "" in items or len(set(items)) < len(items):
        raise Invalid(f'{option} is "{text}", which has an empty or repeated item')
    return items


def _count(option: str, text: str) -> int:
    if not re.fullmatch("[1-9][0-9]{0,8}(e[0-9])?", text):
        raise Invalid(f'{option} has "{text}"; it takes whole numbers from 1')
    return int(float(text))


def _straggler(text: str) -> str:
    match = re.fullmatch(r"(?:(?:rank|worker)=[0-9]{1,6},){1,2}factor=([0-9]+\.?[0-9]*)", text)
    if not match or not 1 <= float(match[1]) <= 1000:
        raise Invalid(f'--slow is "{text}"; write worker=1,factor=3 or rank=1,factor=3, with a factor of 1 to 1000')
    return text


def _words(launcher: str) -> list[str]:
    try:
        return shlex.split(launcher)
    except ValueError as error:
        raise Invalid(f'--launcher is "{launcher}": {error}') from error


def _plan(given: argparse.Namespace) -> Plan:
    platform = None if given.platform is None else platforms.find(given.platform)
    chosen = [mixes.workers(text, platform) for text in _items("--workers", given.workers)]
    chosen += [mixes.model(name, platform) for name in _items("--models", given.models)]
    inherited = {name: value for name, value in sorted(os.environ.items()) if name.startswith(("STARPU_", "YOKE_"))}
    return Plan(
        command=given.command[1:] if given.command[:1] == ["--"] else given.command,
        launcher=_words(given.launcher),
        environment=inherited,
        schedulers=_items("--schedulers", given.schedulers),
        mixes=list(dict.fromkeys(chosen)) or [mixes.workers("", platform)],
        ranks=[_count("--ranks", text) for text in _items("--ranks", given.ranks)],
        tiles=[_count("--tiles", text) for text in _items("--tiles", given.tiles)],
        sizes=_items("--sizes", given.sizes),
        weak=given.weak,
        stragglers=[_straggler(text) for text in dict.fromkeys(given.slow or [])],
        ownerships=_items("--ownership", given.ownership),
        platform=platform,
        iterations=None if given.iterations is None else _count("--iterations", given.iterations),
    )


def parse(version: str) -> Options:
    given = _parser(version).parse_args()
    if given.timeout is not None and not 0 < given.timeout < math.inf:
        raise Invalid(f"--timeout is {given.timeout:g}; it takes seconds above 0")
    plan = _plan(given)
    repeats = (1 if plan.platform else REPEATS) if given.repeat is None else _count("--repeat", given.repeat)
    if plan.platform and repeats > 1:
        raise Invalid("a simulation has no noise, so leave out --repeat with --platform")
    if plan.platform and (given.launcher != LAUNCHER or plan.command and plan.has_own_launcher):
        raise Invalid("a simulation needs no launcher, so give only --ranks with --platform")
    if plan.iterations and not plan.platform:
        raise Invalid("--iterations needs --platform; a real run ends its loops by its data")
    plan.check(repeats)
    return Options(plan, given.folder, repeats, given.timeout, not given.no_trace, given.restart, given.quiet)
