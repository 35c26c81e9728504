"""Takes one kind of job through its installation and validation sizes."""

import contextlib
import dataclasses
import functools
import math
import os
import time
from collections.abc import Callable
from typing import Any

from .contests import CLEAR_GAIN, Race, beats_default, heats
from .job import Job, OutOfTime, typical
from .progress import Progress
from .search import SEARCHES, Search
from .space import DEFAULT, Choice, Space, described
from .table import Kind, Point

Row = dict[str, Any]

SEARCH_SHARE = 0.6  # of a size's time; the rest is for confirming the winner
TIMING_S, CHECKING_S = 0.6, 1.5  # the allowance of a race, and of one that judges a search
QUICKEST_GPU_START_S = 0.1


def share_of(end_s: float, fraction: float) -> float:
    """The moment at which this fraction of the time until `end_s` has passed."""
    now_s = time.monotonic()
    return now_s + fraction * (end_s - now_s)


def _smallest_of(sizes: int) -> float:
    """The share of the first of so many sizes, each of which gets twice the time of the one before."""
    return 1 / ((1 << sizes) - 1)


def _ms(seconds: float) -> str:
    return f"{1000 * seconds:9.2f} ms"


def _times(row: Row) -> str:
    return f"{_ms(row['default_s'])} ->{_ms(row['tuned_s'])}"


@dataclasses.dataclass
class Outcome:
    fastest: Choice  # apart from the default
    winner: Choice  # the fastest if it clearly beats the default, or else the default
    row: Row

    @property
    def caveat(self) -> str:
        return "" if self.row["complete"] else " (search cut short)"


@dataclasses.dataclass(eq=False)
class Tuner:
    kind: Kind
    method: str
    tolerance: float
    fit: dict[str, Any]  # what yoke-fit found
    end_s: float  # of the whole budget
    progress: Progress
    rows: list[Row]  # takes the results
    smaller: dict[str, Choice] = dataclasses.field(default_factory=dict)  # each method's winner at the size before
    races: dict[Race, Callable[[], None]] = dataclasses.field(default_factory=dict)  # to be run, each with its sequel

    def warm_up(self) -> float:
        """Lets the scheduler's models learn the largest size, and returns the wall time of that run."""
        job = self._job(self.kind.install[-1])
        job.run(DEFAULT)
        return job.wall_s

    def install(self, until_s: float) -> None:
        """Every size gets at least its default timed, unless the whole budget runs out."""
        for index, size in enumerate(self.kind.install):
            self._install(size, share_of(until_s, _smallest_of(len(self.kind.install) - index)))

    def check(self, until_s: float) -> None:
        """Searches the validation sizes afresh, from the smallest, as long as there is time to do so in full."""
        for size in self.kind.validate:
            job = self._job(size)
            found = self._search(job, self.method, until_s, until_s)
            if self.method == "exhaustive" and found.row["complete"]:
                found.row["guided"] = self._search(self._job(size), "guided", until_s, until_s).row
            self.progress.done += 1
            self.progress.say(f"  search   {size:>11}  {found.row['runs']} runs{found.caveat}")
            race = Race(job, [None, DEFAULT, found.fastest], 3, CHECKING_S)
            self.races[race] = functools.partial(self._judge, size, race, found)
            if not found.row["complete"]:
                return

    def plan_validation(self) -> None:
        for size in self.kind.validate:
            race = Race(self._job(size), [None, DEFAULT], 1, TIMING_S)
            self.races[race] = functools.partial(self._judge, size, race, None)

    def conclude_races(self) -> None:
        races, self.races = self.races, {}
        for race, conclude in races.items():
            if race.rounds:
                conclude()

    def _job(self, size: int) -> Job:
        what = f"{self.kind} {size}"
        return Job(self.kind.program, self.kind.arguments(size), self.end_s, lambda: self.progress.show(what))

    def _space(self, job: Job) -> Space:
        """The default must have run. GPUs are not tried for a job that ends before one could have started."""
        present = self.kind.stamp["gpus"] > 0 and os.environ.get("STARPU_NCUDA") != "0"
        start_s = max(QUICKEST_GPU_START_S, self.fit.get("constants", {}).get("hybrid.start_s", 0))
        gpus = present and (job.on_gpu(DEFAULT) or job.cost_s(DEFAULT) > start_s)
        return Space(self.kind.parameters, self.kind.stamp["cores"], job.ways[DEFAULT].get("team", 1), gpus)

    def _search(self, job: Job, method: str, search_until_s: float, until_s: float) -> Outcome:
        begin_s = time.monotonic()
        job.run(DEFAULT)
        space, complete = self._space(job), False
        with contextlib.suppress(OutOfTime):
            modelled = self._modelled(space, job.work)
            SEARCHES[method](Search(job, space, search_until_s, self.tolerance, self.smaller.get(method), modelled))
            complete = True
        others = (choice for choice in job.times if choice and job.ways.get(choice) != job.ways[DEFAULT])
        field = sorted((choice for choice in others if math.isfinite(job.cost_s(choice))), key=job.cost_s)
        if method != "exhaustive":
            field = [choice for choice in field if not job.same_graph(choice, DEFAULT)]
            field = [choice for choice in field[:2] if job.cost_s(choice) * CLEAR_GAIN < job.cost_s(DEFAULT)]
        fastest = heats(job, field[:8], until_s)
        winner = self.smaller[method] = fastest if fastest and beats_default(job, fastest, until_s) else DEFAULT
        runs, search_s = sum(map(len, job.times.values())), time.monotonic() - begin_s
        return Outcome(
            fastest, winner, {"choice": dict(winner), "runs": runs, "search_s": search_s, "complete": complete}
        )

    def _modelled(self, space: Space, work: float) -> Choice:
        rows = self.fit.get(self.kind.program.name.removeprefix("yoke-"))
        if not rows:
            return DEFAULT
        row = min(rows, key=lambda row: abs(math.log(row["work"] / work)))
        wanted = space.moved(DEFAULT, cores=row["workers"] * row["team"], team=row["team"])
        return wanted if wanted in space.everything() else DEFAULT

    def _install(self, size: int, until_s: float) -> None:
        job = self._job(size)
        outcome = self._search(job, self.method, share_of(until_s, SEARCH_SHARE), until_s)
        winner = outcome.winner
        point: Point = {"size": size, "work": job.work, "compute_s": 0, **dict(winner)}
        if winner and job.on_gpu(winner):
            point.setdefault("devices", "all")
        way = job.ways[DEFAULT]
        if defaults := {name: way[name] for name, usual in (("team", 1), ("gpu", False)) if way.get(name, 1) != usual}:
            point["defaults"] = defaults
        row = self._record("install", size, {"default_s": job.cost_s(DEFAULT), "tuned_s": job.cost_s(winner)})
        row |= outcome.row

        def store() -> None:
            row["median_s"] = typical(job.times[winner])
            self.kind.store(point | {"compute_s": float(f"{row['median_s']:.4g}")}, self.fit.get("constants", {}))

        store()
        self.races[Race(job, [winner], 0, TIMING_S)] = store
        self.progress.done += 1
        self.progress.say(f"  install  {size:>11}{_times(row)}  {described(winner)}{outcome.caveat}")

    def _judge(self, size: int, race: Race, found: Outcome | None) -> None:
        """The race was of the program as it runs by itself, its default, and what a search has found."""
        predicted_s = race.job.predicted_s
        row = self._record("validate", size, {"default_s": race.cost_s(DEFAULT), "tuned_s": race.cost_s(None)})
        row |= {"median_s": race.median_s(), "predicted_s": predicted_s}
        row |= {"rounds": len(race.rounds), "standard_error": race.error}
        remark = f"predicted {predicted_s / race.median_s() - 1:+.0%}"
        if found:
            row |= {**found.row, "best": dict(found.fastest), "best_s": race.cost_s(found.fastest)}
            remark += f"; best found {_ms(row['best_s']).strip()}: {described(found.fastest)}"
        self.progress.say(f"  {self.kind!s:<24}{size:>9}{_times(row)}  {remark}")

    def _record(self, phase: str, size: int, times: Row) -> Row:
        self.rows.append(
            {"program": self.kind.program.name, "kind": self.kind.name, "phase": phase, "size": size} | times
        )
        return self.rows[-1]
