"""The three searches. Each only measures, once for each choice; the contests then name the winner."""

import dataclasses
import itertools
import math
import random
import time

from .contests import CLEAR_GAIN
from .job import Job, OutOfTime
from .space import DEFAULT, Axis, Choice, Space


@dataclasses.dataclass
class Search:
    job: Job
    space: Space
    until_s: float
    tolerance: float  # how much worse than the best a guided search goes on through, as a fraction
    smaller: Choice | None  # the winner at the size before
    modelled: Choice  # what the machine's analytic model chooses

    def time_of(self, choice: Choice) -> float:
        if choice not in self.job.times and time.monotonic() > self.until_s:
            raise OutOfTime
        return self.job.cost_s(choice)

    def exhaustive(self) -> None:
        """In a shuffled order, so that a busy spell does not hide a whole region."""
        choices = self.space.everything()
        random.Random(1).shuffle(choices)
        for choice in choices:
            self.time_of(choice)

    def guided(self) -> None:
        """Sets out from the better of the default and the winner of the size before, and refines where it ends."""
        best = start = min(DEFAULT, self.space.adopted(self.smaller or DEFAULT), key=self.time_of)
        while (better := self._walk(best)) != best:
            best = better
        if best != start:
            for ray in self._rays(best, fine=True):
                self.time_of(ray[0])

    def _rays(self, choice: Choice, fine: bool = False) -> list[list[Choice]]:
        """A job does not want fewer cores than a smaller one did."""
        fewest = 1 if self.smaller is None else min(self._cores(self.smaller), self._cores(choice))
        rays = ([other for other in ray if self._cores(other) >= fewest] for ray in self.space.rays(choice, fine))
        return list(filter(None, rays))

    def _cores(self, choice: Choice) -> int:
        return int(dict(choice).get("cores", self.space.cores))

    def _walk(self, start: Choice) -> Choice:
        """Follows the directions, the most promising first, until one leads to a clearly better choice."""
        for ray in sorted(self._rays(start), key=lambda ray: self.time_of(ray[0])):
            best = start
            for before, choice in itertools.pairwise([start, *ray]):
                if self.time_of(choice) > (1 + self.tolerance) * self.time_of(best) or self.job.same_graph(
                    before, choice
                ):
                    break
                best = min(best, choice, key=self.time_of)
            if self.time_of(best) * CLEAR_GAIN < self.time_of(start):
                return best
        return start

    def model(self) -> None:
        """Takes one parameter after the other to where its model is least."""
        best = min(DEFAULT, self.modelled, key=self.time_of)
        for axis in self.space.axes:
            line = self.space.along(best, axis)
            if axis.ordered and len(line) > 3:
                line = [self._least(axis, line)]
            best = min([best, *line], key=self.time_of)

    def _least(self, axis: Axis, line: list[Choice]) -> Choice:
        """Threads, tiles and fused steps each share one cost and add another: t = a / x + b x + c. Three times fix
        it, as t x is a parabola in x."""
        margin = len(line) // 6
        samples = [line[margin], line[len(line) // 2], line[-1 - margin]]
        points = [(float(axis.value_in(choice)), self.time_of(choice)) for choice in samples]
        if any(math.isinf(seconds) for _, seconds in points):
            return min(samples, key=self.time_of)

        def predicted_s(choice: Choice) -> float:
            at = float(axis.value_in(choice))
            return sum(t * x * math.prod((at - u) / (x - u) for u, _ in points if u != x) for x, t in points) / at

        return min(line, key=predicted_s)


SEARCHES = {"guided": Search.guided, "exhaustive": Search.exhaustive, "model": Search.model}
