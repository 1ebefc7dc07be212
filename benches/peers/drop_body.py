"""The jelly cube of the drop race, its sag at rest, and what a simulation of it must get right."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg
from scipy.spatial.transform import Rotation

from .common import SEED, Floats, Indices, RaceError
from .pliant import FPS
from .shapes import box_tetrahedra

EDGE, YOUNG, POISSON, DENSITY, FRICTION, GRAVITY = 0.2, 1e5, 0.3, 1000.0, 0.5, 9.81
HEIGHT = 0.2  # of the lowest corner at the start
TILT = 4, 0, 3  # axis times degrees

SECONDS = 4
FRAMES = SECONDS * FPS
RESTING = FPS // 2  # the last frames, in all of which the cube must be at rest
ACCURACY = 0.05
DEEPEST = 0.01 * EDGE


class Outcome(NamedTuple):
    """How a run went, in metres."""

    sag: float  # in the last frame
    error: float  # of the sag, relative, in the worst resting frame
    depth: float  # under the ground, in the worst frame
    fault: str  # why the run does not count, or else empty


def _sag(heights: Floats) -> Floats:
    """Return how much nearer the top is to the base than without gravity. Sinking into the ground does not count."""
    base, top = np.split(heights, 2, axis=-1)
    return np.asarray(EDGE - top.mean(axis=-1) + base.mean(axis=-1))


@dataclass
class Cube:
    """A mesh about the origin, before it is tilted and lifted."""

    rest: Floats
    tets: Indices

    @classmethod
    def of(cls, count: int) -> "Cube":
        """Return a cube of about that many tetrahedra."""
        across = round((count / 6) ** (1 / 3))
        cells = np.array([across, round(count / 6 / across**2), across])
        return cls(*box_tetrahedra(cells, np.full(3, EDGE), np.random.default_rng(SEED)))

    @cached_property
    def start(self) -> Floats:
        """The points at time 0."""
        tilted = Rotation.from_rotvec(TILT, degrees=True).apply(self.rest)
        return np.asarray(tilted + np.array([0, HEIGHT - tilted[:, 1].min(), 0]))

    @cached_property
    def _corners(self) -> Floats:
        return np.insert(self.rest[self.tets], 0, 1, axis=2)

    @cached_property
    def _volumes(self) -> Floats:
        return np.asarray(np.abs(np.linalg.det(self._corners)) / 6)

    @cached_property
    def masses(self) -> Floats:
        """A quarter of each tetrahedron's mass at each of its points."""
        return np.bincount(self.tets.ravel(), np.repeat(DENSITY * self._volumes / 4, 4)).astype(np.float64)

    def _face(self, side: int) -> Indices:
        return np.flatnonzero(np.isclose(self.rest[:, 1], side * EDGE / 2))

    @cached_property
    def watched(self) -> Indices:
        """The points whose heights a run is judged by: those of the base, then as many of the top."""
        return np.concatenate([self._face(-1), self._face(1)])

    @cached_property
    def converged_sags(self) -> tuple[float, float]:
        """The sag if the base sticks, and if it slides freely. Friction can leave it anywhere between the two."""
        return self._static_sag(base_slides=False), self._static_sag(base_slides=True)

    def judge(self, heights: Floats, is_firm: bool) -> Outcome:
        """Judge the watched heights of frames 1 and later. If `is_firm`, the impact may not sink in either."""
        sags, lowest = _sag(heights), heights.min(axis=1)
        error = float(np.abs(sags / np.clip(sags, *self.converged_sags) - 1)[-RESTING:].max())
        faults = {
            "diverges": len(heights) < FRAMES or not np.isfinite(heights).all(),
            "does not rest on the ground": np.abs(lowest[-RESTING:]).max() > DEEPEST,
            f"its sag is out by more than {ACCURACY:.0%}": error > ACCURACY,
            "sinks in on impact": is_firm and -lowest.min() > DEEPEST,
        }
        fault = next((name for name, is_found in faults.items() if is_found), "")
        return Outcome(float(sags[-1]), error, float(-lowest.min()), fault)

    def _static_sag(self, base_slides: bool) -> float:
        """Return the sag in linear elasticity on this mesh, by a solve that shares nothing with the racers."""
        shear, lame = YOUNG / (2 + 2 * POISSON), YOUNG * POISSON / (1 + POISSON) / (1 - 2 * POISSON)
        gradients = np.linalg.inv(self._corners)[:, 1:]
        outer = np.einsum("t,tia,tjb->taibj", self._volumes, gradients, gradients)
        blocks = lame * outer + shear * (outer.swapaxes(2, 4) + np.einsum("takbk,ij->taibj", outer, np.eye(3)))
        unknowns = (3 * self.tets[:, :, None] + np.arange(3)).reshape(-1, 12)
        stiffness = sparse.csr_array((blocks.ravel(), (np.repeat(unknowns, 12), np.tile(unknowns, 12).ravel())))
        is_free = np.ones(self.rest.shape, bool)
        is_free[self._face(-1)] = base_slides, False, base_slides
        free = np.flatnonzero(is_free)
        weights = np.outer(self.masses, [0, -GRAVITY, 0])
        moved = self.rest.copy()
        solution, failure = cg(stiffness[free][:, free], weights[is_free], rtol=1e-8)
        if failure:
            raise RaceError("the static solve did not converge")
        moved[is_free] += solution
        return float(_sag(moved[self.watched, 1]))
