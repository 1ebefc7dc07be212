"""Dice fall apart on to the ground (`drop`), or on each other in a box (`pile`). Each side uses its default step."""

import numpy as np
from scipy.spatial.transform import Rotation

from . import rigid_peer
from .common import SEED, RaceError, Times, kind_and_count
from .pliant import FPS, Pliant

CASES = ["drop-1000", "pile-500"]
UNIT = "ms a simulated second"

SECONDS = 2
HALF_BOX = 0.45
# Tumbling is chaotic, so only the outcome can agree: no die sinks in, and the mean height is about the same.
LOWEST_CENTER = 0.47 * rigid_peer.EDGE
AGREEMENT = 0.2


def _pose(kind: str, count: int) -> rigid_peer.Dice:
    rng, i = np.random.default_rng(SEED), np.arange(count)
    quaternions = rng.normal(size=(count, 4))
    quaternions /= np.linalg.norm(quaternions, axis=1)[:, None]
    planes = [rigid_peer.Plane((0, 0, 0), (0, 1, 0))]
    if kind == "drop":
        side = int(np.ceil(np.sqrt(count)))
        columns = [(i % side - side / 2) * 0.5, rng.uniform(0.15, 0.3, count), (i // side - side / 2) * 0.5]
    else:
        columns = [(i % 5 - 2) * 0.18, 0.1 + i // 25 * 0.18, (i // 5 % 5 - 2) * 0.18]
        walls = [(1, 0), (-1, 0), (0, 1), (0, -1)]
        planes += [rigid_peer.Plane((x * HALF_BOX, 0, z * HALF_BOX), (-x, 0, -z)) for x, z in walls]
    return rigid_peer.Dice(np.stack(columns, 1), quaternions, planes)


def _write_scene(pliant: Pliant, dice: rigid_peer.Dice) -> None:
    turns = Rotation.from_quat(dice.quaternions, scalar_first=True).as_rotvec(degrees=True)
    die = {
        "solver": "rigid",
        "mesh": {"shape": "box", "size": [rigid_peer.EDGE] * 3},
        "mass": rigid_peer.MASS,
        "contact": {"mu": rigid_peer.FRICTION},
    }
    bodies = [{**die, "name": f"d{i}", "position": at, "rotation": turns[i]} for i, at in enumerate(dice.positions)]
    pliant.write_scene(*bodies, collider=[{"shape": "plane", **plane._asdict()} for plane in dice.planes])


def race(pliant: Pliant, case: str) -> Times:
    """Time all three, and compare where Pliant's dice come to lie with PyBullet's."""
    kind, count = kind_and_count(case, ("drop", "pile"))
    dice = _pose(kind, count)
    _write_scene(pliant, dice)
    last = pliant.record(SECONDS * FPS)
    ours = np.array([last[f"d{i}.center.y"] for i in range(count)])
    if not ours.min() > LOWEST_CENTER:
        raise RaceError(f"a die has sunk into the ground: its centre is at {ours.min():.3f} m")
    theirs, pybullet = rigid_peer.run_pybullet(dice, SECONDS)
    if not abs(ours.mean() / theirs.mean() - 1) < AGREEMENT:
        raise RaceError(f"the mean height is {ours.mean():.3f} m in Pliant and {theirs.mean():.3f} m in PyBullet")
    peers = {"PyBullet": 1e3 * pybullet / SECONDS, "MuJoCo": 1e3 * rigid_peer.run_mujoco(dice, SECONDS) / SECONDS}
    return Times(1e3 * pliant.stepping_seconds(SECONDS * FPS) / SECONDS, peers)
