"""Times one job under different choices, each in a fresh process, as a user's run would be."""

import json
import math
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from yoke_common.programs import Failure, Invalid, TooSlow, note, output_of

from .space import DEFAULT, VARIABLES, Choice, described

# A choice is given up after so many times the default's wall time, and so many seconds.
HOPELESS_FACTOR, HOPELESS_S = 6, 1

# None stands for whatever the program takes from its tuning file.
Entrant = Choice | None


class OutOfTime(Exception):
    pass


class Job:
    """No run goes on past `end_s`, on the monotonic clock."""

    def __init__(self, program: Path, arguments: list[str], end_s: float, announce: Callable[[], None]) -> None:
        self.program, self.arguments, self.end_s, self.announce = program, arguments, end_s, announce
        self.times: dict[Entrant, list[float]] = defaultdict(list)
        self.ways: dict[Entrant, dict[str, Any]] = {}  # how the program says it ran; "gpu" stands for "devices"
        self.graphs: dict[Entrant, tuple[list[int], int]] = {}  # the threads of each worker, and the count of tasks
        self.wall_s = math.inf  # of the default
        self.gpu_start_s = math.inf
        self.work = self.predicted_s = 0.0

    def on_gpu(self, entrant: Entrant) -> bool:
        return bool(self.ways.get(entrant, {}).get("gpu"))

    def same_graph(self, one: Entrant, other: Entrant) -> bool:
        """Whether they ran as many tasks on like workers, as where a factor is past what the job can follow."""
        return self.graphs.get(one) == self.graphs.get(other) and self.on_gpu(one) == self.on_gpu(other)

    def charged(self, entrant: Entrant, compute_s: float) -> float:
        """A user also waits for the GPU to start. All runs are charged the quickest start, so its noise ranks none."""
        return compute_s + (self.gpu_start_s if self.on_gpu(entrant) else 0)

    def cost_s(self, entrant: Entrant) -> float:
        """Runs it unless it has been run."""
        if entrant not in self.times:
            self.run(entrant)
        return self.charged(entrant, typical(self.times[entrant]))

    def run(self, entrant: Entrant) -> float:
        """Its compute_s: infinite for a choice that the program refuses, or with which it is hopelessly slow."""
        self.announce()
        begin_s = time.monotonic()
        left_s = self.end_s - begin_s
        if left_s <= 0:
            raise OutOfTime
        limit_s = min(left_s, HOPELESS_FACTOR * self.wall_s + HOPELESS_S if entrant else math.inf)
        try:
            seconds = self._launch(entrant, limit_s)
        except Failure as failure:
            if isinstance(failure, TooSlow) and limit_s == left_s:
                raise OutOfTime from None
            if not entrant:
                raise
            if not isinstance(failure, Invalid | TooSlow):
                note(f"note: {self.program.name} failed with {described(entrant)}: {failure}")
            seconds = math.inf
        if entrant == DEFAULT:
            self.wall_s = min(self.wall_s, time.monotonic() - begin_s)
        self.times[entrant].append(seconds)
        return seconds

    def _launch(self, entrant: Entrant, limit_s: float) -> float:
        settings = {VARIABLES[name]: str(value) for name, value in entrant or ()}
        if entrant is not None:
            settings["YOKE_TUNING"] = "off"
        words = [*self.arguments, "--quiet", "--report", "-"]
        text = output_of(self.program, *words, settings=settings, limit_s=min(limit_s, 24 * 3600))
        try:
            report: Any = json.loads(text)
            self.work = float(report["tuning"]["work"])
            workers = report["workers"]
            variants = {each["variant"] for each in workers}
            way = self.ways[entrant] = {**report["tuning"]["choice"], "gpu": bool(variants & {"cuda", "opencl"})}
            self.graphs[entrant] = [each["threads"] for each in workers], sum(each["tasks"] for each in workers)
            if way.get("devices") != "gpu":
                way.pop("devices", None)
            if way["gpu"]:
                self.gpu_start_s = min(self.gpu_start_s, float(report["time"]["init_s"]))
            if entrant is None:
                self.predicted_s = float(report["tuning"]["predicted_s"])
            return max(float(report["time"]["compute_s"]), 1e-9)
        except (KeyError, TypeError, ValueError):
            raise Failure(f"its report for {' '.join(self.arguments)} names no job of its tuning table") from None


def typical(times: list[float]) -> float:
    """The median, of an even number the lower: noise mostly adds time."""
    return statistics.median_low(times)
