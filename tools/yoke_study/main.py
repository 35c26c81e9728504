"""From the command line to the exit status."""

import io
import signal
import sys
from typing import NoReturn

from yoke_common.programs import Failure

from . import options, page, results, table
from .run import Study
from .store import Store

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupted(BaseException):
    """Its argument is the signal."""


def _interrupt(number: int, _frame: object) -> NoReturn:
    for each in SIGNALS:  # a second signal must not cut short the ending of the run in progress
        signal.signal(each, signal.SIG_IGN)
    raise Interrupted(number)


def _publish(study: Study, finished: bool) -> None:
    if not study.options.plan.platform:
        results.check_answers(study.outcomes)
    study.store.write("results.csv", table.as_csv(study.options.plan, study.outcomes))
    study.store.write("index.html", page.render(study.options.plan, study.outcomes, sys.argv[1:], finished))


def _conduct(asked: options.Options) -> int:
    outcomes = results.empty_outcomes(asked.plan)
    study = Study(asked, Store(asked.folder, asked.plan, asked.restart), outcomes)
    try:
        study.run()
    except Interrupted:
        if not (asked.folder / "index.html").exists():
            _publish(study, finished=False)
        raise
    finally:
        if sys.stderr.isatty():
            print("\x1b[K", end="", file=sys.stderr, flush=True)
    _publish(study, finished=True)
    print(table.as_text(asked.plan, outcomes), flush=True)
    if not asked.quiet:
        for text in {outcome.trace_problem for outcome in outcomes} - {""}:
            print(f"yoke-study: note: a trace is missing: {text}", file=sys.stderr)
        print(f"yoke-study: see {asked.folder / 'index.html'}", file=sys.stderr)
    problems = [run for outcome in outcomes for run in outcome.problems]
    if problems:
        worst = max(problems, key=lambda run: run.record.exit_status == 2).record
        print(f"yoke-study: {worst.message or 'the runs gave different answers'}", file=sys.stderr)
        return 2 if worst.exit_status == 2 else 1
    return 0


def main(version: str) -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    for number in SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _interrupt)
    try:
        sys.exit(_conduct(options.parse(version)))
    except OSError as error:
        print(f"yoke-study: {error}", file=sys.stderr)
        sys.exit(Failure.status)
    except Failure as failure:
        print(f"yoke-study: {failure}", file=sys.stderr)
        sys.exit(failure.status)
    except Interrupted as stop:
        print("yoke-study: interrupted; the same command resumes", file=sys.stderr, flush=True)
        signal.signal(stop.args[0], signal.SIG_DFL)
        signal.raise_signal(stop.args[0])
        sys.exit(1)
