"""The types and rules that all races follow."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

SEED = 1
# A small problem can be faster on one thread than on all, so a peer tries both.
THREADS = sorted({1, os.cpu_count() or 1})


class RaceError(Exception):
    """A case cannot be run, or the sides disagree on its answer."""


@dataclass
class Times:
    """The result of a case, in its race's unit."""

    pliant: float
    peers: dict[str, float]


def clock_for(threads: int) -> Callable[[], float]:
    """Return a peer's clock. Processor time spares it the machine's other work, but would add up several threads."""
    return time.process_time if threads == 1 else time.perf_counter


def kind_and_count(case: str, kinds: tuple[str, ...]) -> tuple[str, int]:
    """Split a case such as `drop-1000`."""
    kind, _, count = case.partition("-")
    if kind not in kinds or not count.isdecimal() or int(count) == 0:
        raise RaceError("expected " + " or ".join(f"{known}-COUNT" for known in kinds))
    return kind, int(count)
