"""The order of a study: calibration, interleaved repeats, traces."""

import dataclasses
import random
import sys
from pathlib import Path

from yoke_common.programs import Invalid

from . import trace
from .launch import FAILED, OK, Record, launch
from .options import Options
from .plan import EQUAL, Configuration, Setting
from .report import Report
from .results import Outcome, Run
from .store import Store

CALIBRATION_LIMIT_S = 3600
MAX_WARM_UPS = 3


class Study:
    """Fills in `outcomes` as runs end, so that an interrupted study has what there is. One run at a time: runs share
    the machine, the models and the command's own output files."""

    def __init__(self, options: Options, store: Store, outcomes: list[Outcome]) -> None:
        self.options = options
        self.store = store
        self.outcomes = outcomes
        self._probes: dict[Setting, Record] = {}

    def run(self) -> None:
        for number, setting in enumerate(self.options.plan.settings(), 1):
            if not self.options.plan.platform:
                self._calibrate(f"calibration-{number}", setting)
            elif self._needs_speeds(setting):  # a platform brings its models
                self._probes[setting] = self._run(f"calibration-{number}.speeds", Configuration(setting, EQUAL))
        if self._probes and all(probe.exit_status == 2 for probe in self._probes.values()):
            raise Invalid(next(iter(self._probes.values())).message)
        for repeat in range(1, self.options.repeats + 1):
            # A new order each round, so that neither drift nor a neighbour's leavings favour one configuration.
            for outcome in random.Random(repeat).sample(self.outcomes, len(self.outcomes)):
                self._say(f"round {repeat} of {self.options.repeats}: {outcome.label}")
                record = self._run(f"{outcome.name}.{repeat}", outcome.configuration)
                outcome.runs.append(Run(record, record.parsed(), record.status))
        for outcome in self.outcomes:
            if self.options.traces and outcome.reports:
                self._trace(outcome)

    def _calibrate(self, name: str, setting: Setting) -> None:
        """An equal split makes every worker run every codelet, which fills the models and measures the speeds. The
        first run of all also pays for cold caches, so the speeds come from a second one."""
        self._say(f"calibrating: {name.partition('-')[2]} of {len(self.options.plan.settings())}")
        equal = Configuration(setting, EQUAL)
        self._probes[setting] = self._run(f"{name}.equal", equal)
        if self._probes[setting].status != OK:
            return
        for attempt in range(0 if setting.straggler else MAX_WARM_UPS):  # a slowed run stores no models
            report = self._run(f"{name}.dmda-{attempt + 1}", Configuration(setting, "dmda")).parsed()
            if not report or report.calibrated:
                break
        if self._needs_speeds(setting):
            again = self._run(f"{name}.speeds", equal)
            if again.status == OK:
                self._probes[setting] = again

    def _needs_speeds(self, setting: Setting) -> bool:
        return any(each.configuration.setting == setting and each.configuration.needs_speeds for each in self.outcomes)

    def _trace(self, outcome: Outcome) -> None:
        self._say(f"tracing: {outcome.label}")
        path = Path("traces") / outcome.name / "paje.trace"
        whole_path = self.store.folder.absolute() / path
        record = self._run(f"{outcome.name}.trace", outcome.configuration, whole_path)
        outcome.trace_problem = record.message
        if record.status == OK:
            try:
                outcome.timeline, outcome.trace = trace.read(whole_path), path
            except (OSError, LookupError, ValueError):
                outcome.trace_problem = f"{path} cannot be read"

    def _run(self, name: str, configuration: Configuration, trace_path: Path | None = None) -> Record:
        stored = self.store.load(name)
        if stored and (not trace_path or trace_path.exists()):
            return stored
        probe = self._probes.get(configuration.setting)
        speeds: Report | None = probe.parsed() if probe else None
        command = self.options.plan.command_for(configuration, speeds)
        if probe and not speeds and configuration.needs_speeds:
            return dataclasses.replace(probe, status=FAILED, message=f"no speeds were measured: {probe.message}")
        limit_s = self.options.timeout_s or (60 + 50 * probe.wall_s if probe and speeds else CALIBRATION_LIMIT_S)
        record = launch(command, self.store.stem(name), limit_s, trace_path.parent if trace_path else None)
        self.store.save(name, record)
        return record

    def _say(self, text: str) -> None:
        if not self.options.quiet and sys.stderr.isatty():
            # The line is not wrapped, and the cursor returns to its start, where the next one erases it.
            print(f"\x1b[K\x1b[?7l{text}\x1b[?7h", end="\r", file=sys.stderr, flush=True)
