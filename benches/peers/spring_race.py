"""A slab of n x 4 x n points, each tied to its 26 neighbours, strikes a ball. The timed steps thus have contact."""

import numpy as np

from . import spring_peer
from .common import THREADS, RaceError, Times
from .pliant import Pliant

CASES = ["2500", "10000", "1000000"]
UNIT = "ns a point and step"

FRAME_STEPS = 100
POINT_STEPS = 2e7  # in a timed run, so that all sizes take about as long
AGREEMENT = 1e-3  # metres of height after a frame, in which the slab falls 2e-2


def _write_scene(pliant: Pliant, slab: spring_peer.Slab) -> None:
    cells = np.array(slab.shape) - 1
    size = cells * slab.spacing
    body = {
        "name": "slab",
        "solver": "spring",
        "mesh": {"shape": "box", "size": size, "cells": cells},
        "position": slab.corner + size / 2,
        "velocity": slab.velocity,
        "mass": slab.count * slab.point_mass,
        "dt": slab.dt,
        "springs": {"ks": slab.ks, "kd": slab.kd},
        "contact": {"ks": slab.contact_ks, "kd": slab.contact_kd, "mu": slab.friction},
    }
    ball = {"shape": "sphere", "center": slab.ball_center, "radius": slab.ball_radius}
    pliant.write_scene(body, collider=[{"shape": "plane"}, ball], world={"fps": round(1 / (FRAME_STEPS * slab.dt))})


def race(pliant: Pliant, case: str) -> Times:
    """Time both sides, and compare the heights of their points after one frame."""
    if not case.isdecimal() or int(case) < 16:
        raise RaceError("expected a number of points, 16 or more")
    slab = spring_peer.Slab(across=round((int(case) / 4) ** 0.5))
    _write_scene(pliant, slab)
    pliant.record(1)
    # Sorted, because the two sides number their points differently.
    ours = np.sort(pliant.points("slab", 1)[:, 1])
    theirs = np.sort(spring_peer.run(slab, FRAME_STEPS, THREADS[-1])[0])
    error = np.abs(ours - theirs).max()
    if not error < AGREEMENT:
        raise RaceError(f"the heights of the two slabs differ by {error:.1e} m")

    steps = max(10, int(POINT_STEPS / slab.count))
    peer = min(spring_peer.run(slab, steps, threads)[1] for threads in THREADS for _ in range(2)) / steps
    frames = max(2, steps // FRAME_STEPS)
    step = pliant.stepping_seconds(frames) / (frames * FRAME_STEPS)
    return Times(1e9 * step / slab.count, {"Numba": 1e9 * peer / slab.count})
