"""Tells choices apart in spite of noise. The least of many times is likely to be a lucky one, so whatever is picked by
its times is judged by fresh ones. Entrants run in turns, so that a busy spell hits all alike."""

import itertools
import math
import statistics
import time
from collections.abc import Iterator

from .job import Entrant, Job, typical
from .space import DEFAULT, Choice

CLEAR_GAIN = 1.03
WINNING_LEAD, LOSING_LEAD, DUEL_ROUNDS = 3, -2, 9
FEWEST_ROUNDS, MOST_ROUNDS = 5, 25  # of a race
PRECISION = 0.015  # the standard error at which a race ends


def _rounds(job: Job, entrants: list[Entrant], assured: int, until_s: float) -> Iterator[dict[Entrant, float]]:
    """The compute_s of each, round after round. Those after the `assured` ones end by `until_s`."""
    for lap in itertools.count():
        if lap >= assured and time.monotonic() + len(entrants) * job.wall_s > until_s:
            return
        yield {entrant: job.run(entrant) for entrant in entrants[:: -1 if lap % 2 else 1]}


def heats(job: Job, field: list[Choice], until_s: float) -> Choice:
    """The fastest of the field, which is timed again and halved until one is left."""
    while len(field) > 1 and next(_rounds(job, [*field], 0, until_s), None) is not None:
        field = sorted(field, key=job.cost_s)[: (len(field) + 1) // 2]
    return min(field, key=job.cost_s, default=DEFAULT)


def beats_default(job: Job, challenger: Choice, until_s: float) -> bool:
    """A round is won by a clear gain, and lost otherwise. Where time runs out, two wins and no loss will do."""
    lead = played = 0
    for times in itertools.islice(_rounds(job, [DEFAULT, challenger], 2, until_s), DUEL_ROUNDS):
        if math.isinf(times[challenger]):
            return False
        won = job.charged(challenger, times[challenger]) * CLEAR_GAIN < job.charged(DEFAULT, times[DEFAULT])
        lead, played = lead + (1 if won else -1), played + 1
        if lead in (WINNING_LEAD, LOSING_LEAD):
            break
    return lead == min(played, WINNING_LEAD)


def _error_of_median(values: list[float]) -> float:
    """Relative, and from the quartiles as for a normal distribution, so that outliers do not count."""
    lower, middle, upper = statistics.quantiles(values, n=4) if len(values) > 1 else values * 3
    return 0.93 * (upper - lower) / middle / math.sqrt(len(values))


class Race:
    """Fresh times of the entrants, each of which has run before. Those that run the same way count as one. The race
    ends when it is precise or out of time, whatever its outcome."""

    def __init__(self, job: Job, entrants: list[Entrant], assured: int, until_s: float) -> None:
        self.job = job
        self.stand_ins = {
            one: next(other for other in entrants if job.ways[other] == job.ways[one]) for one in entrants
        }
        self.first, *others = runners = list(dict.fromkeys(self.stand_ins.values()))
        self.rounds: list[dict[Entrant, float]] = []
        self.error = 0.0
        for times in itertools.islice(_rounds(job, runners, assured, until_s), MOST_ROUNDS):
            self.rounds.append(times)
            series = [self._ratios(other) for other in others] or [[times[self.first] for times in self.rounds]]
            self.error = max(map(_error_of_median, series))
            if len(self.rounds) >= FEWEST_ROUNDS and self.error <= PRECISION:
                break

    def _ratios(self, entrant: Entrant) -> list[float]:
        """To the first entrant's time in the same round."""
        charged = self.job.charged
        return [
            charged(entrant, times[entrant]) / charged(self.first, times[self.first])
            for times in self.rounds
            if math.isfinite(times[entrant])
        ] or [math.inf]

    def median_s(self) -> float:
        """The first entrant's compute_s."""
        return typical([times[self.first] for times in self.rounds])

    def cost_s(self, entrant: Entrant) -> float:
        return self.job.charged(self.first, self.median_s()) * statistics.median(self._ratios(self.stand_ins[entrant]))
