"""Finds and runs Yoke programs, for the commands that are installed beside them."""

import argparse
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Sized
from pathlib import Path
from typing import Any, NoReturn, TypeVar

Environment = dict[str, str]
Survey = dict[str, Any]
Offer = TypeVar("Offer", bound=Sized)

SELF = Path(sys.argv[0]).resolve()
RUN_LIMIT_S = 300

# These would keep a variant from running or from learning, or make each run join a launcher's ranks.
DROPPED = {"YOKE_NMIC", "YOKE_CPU_ISA", "YOKE_SLOW", "YOKE_SPLIT", "YOKE_RANK_WEIGHTS", "STARPU_CALIBRATE"}
DROPPED |= {"STARPU_SCHED", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMIX_RANK"}
# Under these, times would be those of workers that take turns.
CROWDED = {"oversubscription", "overlapping-binding", "cpu-quota"}


class Failure(Exception):
    status = 1


class Invalid(Failure):
    status = 2


class TooSlow(Failure):
    pass


def note(text: str) -> None:
    print(f"{SELF.name}: {text}", file=sys.stderr)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def output_of(program: Path, *arguments: str, settings: Environment | None = None, limit_s: float = RUN_LIMIT_S) -> str:
    environment = {name: value for name, value in os.environ.items() if name not in DROPPED} | (settings or {})
    try:
        run = subprocess.run(
            [program, *arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=limit_s,
        )
    except subprocess.TimeoutExpired:
        raise TooSlow(f"{shlex.join([program.name, *arguments])} took over {limit_s:.3g} s") from None
    except OSError as error:
        raise Failure(f"{program}: {error.strerror}") from None
    if run.returncode != 0:
        cause = run.stderr.strip() or f"{program.name} ended with status {run.returncode}"
        raise (Invalid if run.returncode == Invalid.status else Failure)(cause)
    return run.stdout


def answer_to(program: Path, option: str) -> str:
    """Empty for anything but a Yoke program, which is given no other option than --help."""
    return output_of(program, option) if option in output_of(program, "--help") else ""


def installed_programs(ask: Callable[[Path], Offer]) -> dict[Path, Offer]:
    """The programs beside this one for which `ask` finds anything."""
    programs = {}
    for path in sorted(SELF.parent.glob("yoke-*")):
        if path != SELF and path.is_file() and os.access(path, os.X_OK):
            try:
                programs[path] = ask(path)
            except Failure as failure:
                note(f"note: {path.name} is left out: {failure}")
    programs = {path: offer for path, offer in programs.items() if len(offer)}
    if not programs:
        raise Failure(f"there is no Yoke program in {SELF.parent}")
    return programs


def find_program(name: str) -> Path:
    places = [] if os.sep in name else [f"{SELF.parent}/{name}", f"{SELF.parent}/yoke-{name}"]
    found = next(filter(None, map(shutil.which, [*places, name])), None)
    if not found:
        raise Invalid(f"there is no program {name}; give a path, such as ./{Path(name).name}, for one of your own")
    return Path(found).absolute()


# ---- The machine ----


def ask_info(*arguments: str) -> str:
    return output_of(SELF.with_name("yoke-info"), *arguments)


def take_survey(*arguments: str) -> Survey:
    survey: Survey = json.loads(ask_info("--json", *arguments))
    return survey


def model_directory(survey: Survey) -> Path:
    for finding in survey["findings"]:
        if finding["kind"] == "unwritable-models":
            raise Failure(f"{finding['what']}; {finding['remedy']}")
    return Path(survey["model_directory"])


def refuse_crowding(survey: Survey) -> None:
    for finding in survey["findings"]:
        if finding["kind"] in CROWDED:
            raise Invalid(f"{finding['what']}, which would spoil the times; {finding['remedy']}")


# ---- The command line ----


class Formatter(argparse.RawDescriptionHelpFormatter):
    def add_usage(self, usage: Any, actions: Any, groups: Any, prefix: str | None = None) -> None:
        super().add_usage(usage, actions, groups, "Usage: " if prefix is None else prefix)


class Parser(argparse.ArgumentParser):
    """Its help and its one-line complaints look like those of the programs."""

    def __init__(self, usage: str, description: str, examples: str, failure: str = "a run failed") -> None:
        super().__init__(
            prog=SELF.name,
            usage=f"%(prog)s {usage}",
            description=description,
            epilog=f"Examples:\n{examples}\nExit status: 0 done, 1 {failure}, 2 bad usage or input.",
            formatter_class=Formatter,
            add_help=False,
        )

    def error(self, message: str) -> NoReturn:
        note(f"{message}; --help lists the options")
        sys.exit(Invalid.status)


def command_parser(usage: str, description: str, examples: str) -> tuple[Parser, Any]:
    """Returns it and its group of options."""
    parser = Parser(usage, description, examples)
    options, last = parser.add_argument_group("Options"), parser.add_argument_group()
    last.add_argument("-h", "--help", action="help", help="Print this help")
    last.add_argument("--version", action="store_true", help="Print the version")
    return parser, options


def conduct(
    description: str,
    examples: str,
    add_options: Callable[[Any], None],
    run: Callable[[argparse.Namespace], None],
) -> NoReturn:
    """The life of a command that takes a list of programs."""
    parser, options = command_parser("[OPTION...] [PROGRAM...]", description, examples)
    parser.add_argument("programs", nargs="*", help=argparse.SUPPRESS)
    add_options(options)
    finish(parser.parse_intermixed_args(), run)


def finish(request: argparse.Namespace, run: Callable[[argparse.Namespace], None]) -> NoReturn:
    """From a command's parsed arguments to its exit status."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the run in progress ends too
    try:
        if request.version:
            print(ask_info("--version").replace("yoke-info", SELF.name), end="")
        else:
            run(request)
    except Failure as failure:
        note(str(failure).removeprefix("yoke-info: "))
        sys.exit(failure.status)
    except OSError as error:
        note(f"{error.filename or 'cannot write'}: {error.strerror}")
        sys.exit(Failure.status)
    except KeyboardInterrupt:
        note("interrupted")
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
    sys.exit(0)
