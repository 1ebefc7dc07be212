"""A sphere is held below and poked from above. The time runs from the mesh to the end of the poke."""

import numpy as np

from . import bem_peer
from .common import SEED, THREADS, RaceError, Times, kind_and_count
from .pliant import FPS, NO_GRAVITY, Pliant
from .shapes import hand_path, sphere_surface

CASES = ["linear-1280", "linear-2400", "constant-1280"]
UNIT = "ms in all"

FRAMES = 200
POKED_FACES = 50
# Of the last force. The peer's elements are constant, so Pliant's linear ones share only its continuous problem.
AGREEMENT = {"constant": 5e-3, "linear": 0.3}


def race(pliant: Pliant, case: str) -> Times:
    """Time both sides, and compare the force on the finger at the end."""
    elements, count = kind_and_count(case, tuple(AGREEMENT))
    if count < 2 * POKED_FACES:
        raise RaceError(f"expected {2 * POKED_FACES} faces or more")
    points, faces = sphere_surface(count)
    centroids = points[faces].mean(1)
    poke = bem_peer.Poke(
        triangles=points[faces],
        held=np.flatnonzero(centroids[:, 1] < -0.5),
        poked=np.argsort(np.linalg.norm(centroids - [0.1, 1, 0.05], axis=1))[:POKED_FACES],
        pushes=hand_path(FRAMES, (0.05, -0.2, 0), np.random.default_rng(SEED)),
    )
    keys = [{"time": frame / FPS, "translate": push} for frame, push in enumerate(poke.pushes)]
    body = {
        "name": "ball",
        "solver": "bem",
        "elements": elements,
        "mesh": pliant.write_surface(points, faces),
        "material": {"shear": poke.shear, "poisson": poke.poisson},
        "pin": [{"select": {"faces": poke.held}}],
        "handle": [{"name": "finger", "select": {"faces": poke.poked}, "keys": keys}],
    }
    pliant.write_scene(body, world=NO_GRAVITY)
    last = pliant.record(FRAMES - 1)  # frame 0 is the first push
    ours = np.array([last[f"ball.finger.force.{axis}"] for axis in "xyz"])

    # Two rounds, because the first run compiles.
    runs = [bem_peer.run(poke, threads) for threads in 2 * THREADS]
    theirs = runs[0][0]
    error = np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
    if not error < AGREEMENT[elements]:
        raise RaceError(f"the forces on the finger differ by {error:.1%}")
    return Times(1e3 * pliant.seconds(FRAMES - 1), {"Numba + OpenBLAS": 1e3 * min(seconds for _, seconds in runs)})
