"""The search for a peer's fastest settings that still get the drop right."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

import numpy as np

from .common import RaceError
from .drop_body import Cube
from .drop_peer import Settings, run

EFFORTS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256)
RUNGS = 4  # how far effort moves to make up for one changed choice
GAIN = 0.95  # of the best time, which a trial must beat. Less is noise.


class Trial(Enum):
    """How some settings fare against the best so far."""

    FASTER = auto()
    SLOWER = auto()
    WRONG = auto()


@dataclass
class Search:
    """Trials run on one thread, and stop once they have taken as long as the best so far."""

    cube: Cube
    is_firm: bool
    best: Settings
    seconds: float = np.inf

    def _try(self, settings: Settings) -> Trial:
        try:
            result = run(settings, self.cube, threads=1, budget=GAIN * self.seconds)
        except RaceError:
            return Trial.WRONG
        if result is None:
            return Trial.SLOWER
        seconds, heights = result
        if self.cube.judge(heights, self.is_firm).fault:
            return Trial.WRONG
        self.best, self.seconds = settings, seconds.sum()
        print(f"  {self.seconds:.3g} s: {settings}", flush=True)
        return Trial.FASTER

    def _fit_effort(self, settings: Settings, rungs: int) -> None:
        """Raise the effort while the result is wrong, or else lower it until it is."""
        is_wrong = self._try(settings) is Trial.WRONG
        rung = EFFORTS.index(getattr(settings, settings.EFFORT))
        for effort in (EFFORTS[rung + 1 :] if is_wrong else EFFORTS[:rung][::-1])[:rungs]:
            change: dict[str, Any] = {settings.EFFORT: effort}
            if (self._try(replace(settings, **change)) is Trial.WRONG) != is_wrong:
                return

    def fastest(self) -> Settings:
        """Change one choice at a time until none gains. If no effort makes the first settings pass, return those."""
        self._fit_effort(self.best, len(EFFORTS))
        before = np.inf
        while self.seconds < before:
            before = self.seconds
            for name, values in self.best.CHOICES.items():
                for value in values:
                    if value != getattr(self.best, name):
                        self._fit_effort(replace(self.best, **{name: value}), RUNGS)
        return self.best
