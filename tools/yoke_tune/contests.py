"""Tells choices apart in spite of noise. The least of many times is likely to be a lucky one, so whatever is picked by
its times is judged by fresh ones. Entrants run in turns, so that a busy spell hits all alike."""

import math
import statistics
import time
from collections.abc import Sequence

from .job import Entrant, Job, typical
from .space import DEFAULT, Choice

CLEAR_GAIN = 1.03
WINNING_LEAD, LOSING_LEAD, DUEL_ROUNDS = 3, -2, 9
FEWEST_ROUNDS, MOST_ROUNDS = 5, 25  # of a race
PRECISION = 0.015  # the standard error at which a race ends


def _round(job: Job, entrants: Sequence[Entrant], lap: int) -> dict[Entrant, float]:
    """The compute_s of each. Every other round runs backwards."""
    return {entrant: job.run(entrant) for entrant in entrants[:: -1 if lap % 2 else 1]}


def _fits(job: Job, runs: int, until_s: float) -> bool:
    return time.monotonic() + runs * job.wall_s < until_s


def heats(job: Job, field: list[Choice], until_s: float) -> Choice:
    """The fastest of the field, which is timed again and halved until one is left."""
    while len(field) > 1 and _fits(job, len(field), until_s):
        _round(job, field, 0)
        field = sorted(field, key=job.cost_s)[: (len(field) + 1) // 2]
    return min(field, key=job.cost_s, default=DEFAULT)


def beats_default(job: Job, challenger: Choice, until_s: float) -> bool:
    """A round is won by a clear gain, and lost otherwise. Where time runs out, two wins and no loss will do."""
    lead = played = 0
    while LOSING_LEAD < lead < WINNING_LEAD and played < DUEL_ROUNDS and (played < 2 or _fits(job, 2, until_s)):
        times = _round(job, [DEFAULT, challenger], played)
        if math.isinf(times[challenger]):
            return False
        won = job.charged(challenger, times[challenger]) * CLEAR_GAIN < job.charged(DEFAULT, times[DEFAULT])
        lead, played = lead + (1 if won else -1), played + 1
    return lead == min(played, WINNING_LEAD)


def _error_of_median(values: list[float]) -> float:
    """Relative, and from the quartiles as for a normal distribution, so that outliers do not count."""
    lower, middle, upper = statistics.quantiles(values, n=4) if len(values) > 1 else values * 3
    return 0.93 * (upper - lower) / middle / math.sqrt(len(values))


class Race:
    """Fresh times of the entrants, a round at a time. Those that run the same way count as one. After its `assured`
    rounds a race ends when it is precise or has used its `allowance_s`, whatever its outcome."""

    def __init__(self, job: Job, entrants: list[Entrant], assured: int, allowance_s: float) -> None:
        self.job, self.assured, self.allowance_s = job, assured, allowance_s
        self.first = entrants[0]
        self.stand_ins = {entrant: entrant for entrant in entrants}
        self.rounds: list[dict[Entrant, float]] = []
        self.spent_s = self.error = 0.0

    def goes_on(self, until_s: float) -> bool:
        played = len(self.rounds)
        settled = played >= MOST_ROUNDS or (played >= FEWEST_ROUNDS and self.error <= PRECISION)
        has_time = self.spent_s < self.allowance_s and time.monotonic() + self.spent_s / max(played, 1) < until_s
        return played < self.assured or (has_time and not settled)

    def play_round(self) -> None:
        begin_s, ways = time.monotonic(), self.job.ways
        runners = list(dict.fromkeys(self.stand_ins.values()))
        self.rounds.append(_round(self.job, runners, len(self.rounds)))
        self.spent_s += time.monotonic() - begin_s
        self.stand_ins = {one: next(other for other in runners if ways[other] == ways[one]) for one in self.stand_ins}
        series = [self._ratios(other) for other in set(self.stand_ins.values()) - {self.first}]
        self.error = max(map(_error_of_median, series or [[times[self.first] for times in self.rounds]]))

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
