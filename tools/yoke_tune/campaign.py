"""Shares the time among the kinds of job, and lets the others go on where one fails."""

import contextlib
from collections.abc import Callable, Iterator

from yoke_common.programs import Failure, note

from .progress import Progress
from .tuner import Tuner, share_of


class Campaign:
    def __init__(self, tuners: list[Tuner], progress: Progress) -> None:
        self.tuners, self.progress = list(tuners), progress  # those that have not failed
        self.unsearched = list(tuners)

    @contextlib.contextmanager
    def _sparing_the_others(self, tuner: Tuner) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            self.progress.clear()
            note(f"{tuner.kind} failed: {failure}")
            self.tuners = [other for other in self.tuners if other is not tuner]

    def for_each(self, step: Callable[[Tuner], None]) -> None:
        for tuner in self.tuners:
            with self._sparing_the_others(tuner):
                step(tuner)

    def search(self, checks: bool, until_s: float) -> None:
        """The kinds share the time in proportion to their longest runs, or equally for a check."""
        weights = dict.fromkeys(self.tuners, 1.0)
        if not checks:
            self.for_each(lambda tuner: weights.update({tuner: tuner.warm_up()}))
        self.unsearched = list(self.tuners)
        while self.unsearched:
            tuner = self.unsearched[0]
            self.progress.say(str(tuner.kind))
            own_until_s = share_of(until_s, weights[tuner] / sum(weights[each] for each in self.unsearched))
            with self._sparing_the_others(tuner):
                (tuner.check if checks else tuner.install)(own_until_s)
            del self.unsearched[0]

    def race(self, until_s: float, heading: str = "") -> None:
        """Gives all races a round in turn, so that a busy spell spoils one time of each and not all times of one."""

        def play_round(tuner: Tuner) -> None:
            for race in tuner.races:
                if race.goes_on(until_s):
                    race.play_round()

        try:
            while any(race.goes_on(until_s) for tuner in self.tuners for race in tuner.races):
                self.for_each(play_round)
        finally:
            if heading and any(race.rounds for tuner in self.tuners for race in tuner.races):
                self.progress.say(heading)
            self.for_each(Tuner.conclude_races)
