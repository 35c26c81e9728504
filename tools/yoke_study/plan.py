"""The configurations of a study, and the command that runs each."""

import dataclasses
import itertools
import math
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from yoke_common.platforms import Platform
from yoke_common.programs import SELF, Invalid
from yoke_simulate.builds import simulated_program

from .mixes import Environment, Mix
from .report import Report

EQUAL, SPEED, MODEL = STATIC = "static-equal", "static-speed", "static-model"
NOMINAL, MEASURED = "nominal", "measured"
SIZE = "{size}"
OPEN_MPI = ("mpirun", "mpiexec")
MAX_RUNS = 100_000


@dataclasses.dataclass(frozen=True)
class Setting:
    """A job on a machine: all that a configuration fixes but the policy."""

    size: str
    mix: Mix
    ranks: int
    tile: int  # 0: the program's choice
    straggler: str

    def axes(self) -> dict[str, str]:
        return {
            "size": self.size,
            "workers": self.mix.name,
            "ranks": str(self.ranks),
            "tile": str(self.tile or ""),
            "slow": self.straggler,
        }


@dataclasses.dataclass(frozen=True)
class Configuration:
    setting: Setting
    scheduler: str
    ownership: str = NOMINAL

    @property
    def policy(self) -> str:
        return self.scheduler + (" weighted" if self.ownership == MEASURED else "")

    @property
    def needs_speeds(self) -> bool:
        return self.scheduler == SPEED or self.ownership == MEASURED


@dataclasses.dataclass(frozen=True)
class Command:
    words: list[str]
    environment: Environment  # every STARPU_ and YOKE_ variable of the run

    def __str__(self) -> str:
        return " ".join([*(f"{k}={shlex.quote(v)}" for k, v in self.environment.items()), shlex.join(self.words)])


@dataclasses.dataclass(frozen=True)
class Plan:
    command: list[str]
    launcher: list[str]
    environment: Environment
    schedulers: list[str]
    mixes: list[Mix]
    ranks: list[int]
    tiles: list[int]
    sizes: list[str]
    weak: bool
    stragglers: list[str]
    ownerships: list[str]
    platform: Platform | None  # None: the runs are real
    iterations: int | None

    @property
    def has_own_launcher(self) -> bool:
        return Path(self.command[0]).stem in (*OPEN_MPI, "srun")

    def check(self, repeats: int) -> None:
        self._check_command()
        for name in set(self.ownerships) - {NOMINAL, MEASURED}:
            raise Invalid(f'--ownership has "{name}"; it takes {NOMINAL} and {MEASURED}')
        if self.weak and (len(self.sizes) < 2 or len(self.sizes) not in (len(self.ranks), len(self.mixes))):
            raise Invalid("--weak needs two or more --sizes, one for each of --ranks or of --workers")
        axes = (self.schedulers, self.mixes, self.ranks, self.tiles, [] if self.weak else self.sizes)
        if repeats * math.prod(len(axis) or 1 for axis in axes) * (1 + len(self.stragglers)) > MAX_RUNS:
            raise Invalid(f"a study may have {MAX_RUNS} runs; vary less at once")
        settings = self.settings()
        for straggler in set(self.stragglers) - {setting.straggler for setting in settings}:
            raise Invalid(f"--slow {straggler} names a rank that no run has; raise --ranks")
        if not self.platform and any(s.ranks > 1 for s in settings):
            if self.has_own_launcher:
                raise Invalid(f"the study sets the ranks, so move {self.command[0]} and its options to --launcher")
            if not self.launcher or not shutil.which(self.launcher[0]):
                raise Invalid(f'cannot find the launcher "{shlex.join(self.launcher)}"; name one with --launcher')

    def _check_command(self) -> None:
        if not self.command:
            raise Invalid("give the command to study after --; see --help")
        if self.platform:
            simulated_program(self.command[0])
        elif not shutil.which(self.command[0]):
            raise Invalid(f"{self.command[0]}: no such program")
        if any(SIZE in word for word in self.command) != bool(self.sizes):
            raise Invalid(f"--sizes and {SIZE} in the command need each other")
        for option in {word.partition("=")[0] for word in self.command} & {"--report", "--trace"}:
            raise Invalid(f"leave {option} out of the command; the study keeps reports and traces in its folder")

    def _jobs(self) -> Iterator[tuple[str, Mix, int]]:
        for (i, size), (j, mix) in itertools.product(enumerate(self.sizes or [""]), enumerate(self.mixes)):
            for k, ranks in enumerate(self.ranks or [mix.default_ranks]):
                if not self.weak or i == (k if len(self.ranks) == len(self.sizes) else j):
                    yield size, mix, ranks

    def settings(self) -> list[Setting]:
        return [
            Setting(size, mix, ranks, tile, straggler)
            for size, mix, ranks in self._jobs()
            for tile in self.tiles or [0]
            for straggler in ["", *self.stragglers]
            if self.has_own_launcher or all(int(rank) < ranks for rank in re.findall(r"rank=(\d+)", straggler))
        ]

    def configurations(self) -> list[Configuration]:
        return [
            Configuration(setting, scheduler, ownership)
            for setting in self.settings()
            for scheduler in self.schedulers
            for ownership in self._ownerships(setting, scheduler)
        ]

    def _ownerships(self, setting: Setting, scheduler: str) -> list[str]:
        """A static split brings its own ownership."""
        if scheduler in STATIC or (setting.ranks == 1 and not self.has_own_launcher):
            return [NOMINAL]
        return self.ownerships or ([NOMINAL, MEASURED] if setting.straggler else [NOMINAL])

    def command_for(self, configuration: Configuration, probe: Report | None) -> Command:
        """`probe` is the report of an equal split in the same setting, if there is one."""
        setting = configuration.setting
        variables = self.environment | setting.mix.environment(setting.ranks, self.platform)
        variables |= _steering(configuration, probe)
        if probe and all(worker.variant in ("cpu", "mic") for worker in probe.workers):
            # Tracing starts devices that a small job leaves alone, and the trace would show another run.
            variables |= {name: "0" for name in ("STARPU_NCUDA", "STARPU_NOPENCL") if not variables.get(name)}
        variables = {name: value for name, value in variables.items() if value}
        words = [word.replace(SIZE, setting.size) for word in self.command]
        if setting.tile:
            words += ["--tile", str(setting.tile)]
        if self.platform:
            where = ["--platform", str(self.platform.path), "--ranks", str(setting.ranks)]
            loops = ["--iterations", str(self.iterations)] if self.iterations else []
            words = [str(SELF.with_name("yoke-simulate")), *where, *loops, "--", *words]
        elif setting.ranks > 1:
            words = [*self.launcher, "-n", str(setting.ranks), *words]
        if Path(words[0]).stem in OPEN_MPI:  # other nodes get only the variables that are named
            words[1:1] = [word for name in variables for word in ("-x", name)]
        return Command(words, variables)


def _steering(configuration: Configuration, probe: Report | None) -> Environment:
    setting, scheduler = configuration.setting, configuration.scheduler
    variables = {"STARPU_SCHED": "" if scheduler in STATIC else scheduler, "YOKE_SPLIT": ""}
    if setting.straggler:
        variables["YOKE_SLOW"] = setting.straggler
    if scheduler == EQUAL:
        variables["YOKE_SPLIT"] = "equal"
        ranks = probe.ranks if probe else setting.ranks
        variables["YOKE_RANK_WEIGHTS"] = _weights([1] * ranks) if ranks > 1 else ""
    if scheduler == MODEL:
        variables["YOKE_SPLIT"] = "model"
    if probe and scheduler == SPEED:
        variables["YOKE_SPLIT"] = _weights(probe.worker_speeds())
    if probe and probe.ranks > 1 and configuration.needs_speeds:
        variables["YOKE_RANK_WEIGHTS"] = _weights(probe.rank_speeds())
    return variables


def _weights(speeds: list[float]) -> str:
    return ",".join(f"{max(speed / max(speeds), 0.001):.3g}" for speed in speeds)
