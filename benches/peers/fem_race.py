"""A Neo-Hookean body with Poisson's ratio 0.45 is held at one end, and pulled and turned at the other."""

from pathlib import Path

import meshio
import numpy as np
from scipy.spatial.transform import Rotation

from . import fem_peer
from .common import SEED, THREADS, Floats, Indices, RaceError, Times
from .pliant import FPS, NO_GRAVITY, Pliant, Table
from .shapes import box_tetrahedra, diagonal, hand_path

CASES = ["beam-2k", "beam-15k", "cube-25k"]
UNIT = "ms a frame"

FRAMES = 40
# In diagonals of the body. Two answers that are each converged can be this far apart.
AGREEMENT = 2 * fem_peer.TOLERANCE

# Size, final shift, and final turn as a rotation vector in degrees.
BEAM = (2, 0.4, 0.4), (-0.2, 0.9, 0.2), (64, 0, 64)
CUBE = (1, 1, 1), (0.25, 0.3, 0), (32, 0, 32)
BOXES = {
    "beam-2k": ((20, 4, 4), BEAM),
    "beam-15k": ((40, 8, 8), BEAM),
    "beam-52k": ((60, 12, 12), BEAM),
    "cube-25k": ((16, 16, 16), CUBE),
}


def _read_tetrahedra(path: Path) -> tuple[Floats, Indices]:
    """Return a file's tetrahedra and the points that they use, scaled to a unit diagonal."""
    if not path.is_file():
        raise RaceError(f"expected {', '.join(BOXES)} or the path of a tetrahedral mesh")
    try:
        # meshio would first take .msh for an ANSYS file.
        mesh = meshio.read(path, "gmsh" if path.suffix == ".msh" else None)
    except meshio.ReadError as error:
        raise RaceError(str(error)) from error
    if "tetra" not in mesh.cells_dict:
        raise RaceError("the mesh has no linear tetrahedra")
    used, tets = np.unique(mesh.cells_dict["tetra"], return_inverse=True)
    points = mesh.points[used].astype(float)
    return points / diagonal(points), tets.reshape(-1, 4)


def _pose(case: str) -> tuple[fem_peer.Drag, list[Table]]:
    """Return a case as the peer takes it, and the same motion as the keys of Pliant's handle."""
    rng = np.random.default_rng(SEED)
    if case in BOXES:
        cells, (size, reach, turn) = BOXES[case]
        points, tets = box_tetrahedra(np.array(cells), np.array(size), rng)
        axis, grip = 0, 1e-9
    else:
        points, tets = _read_tetrahedra(Path(case))
        axis, grip, reach, turn = 1, 0.15, (0.12, 0.1, 0.05), (0, 15, -10)
    along = (points[:, axis] - points[:, axis].min()) / np.ptp(points[:, axis])
    pinned, dragged = np.flatnonzero(along < grip), np.flatnonzero(along > 1 - grip)
    shifts, turns = hand_path(FRAMES, reach, rng), np.outer(np.arange(1, FRAMES + 1) / FRAMES, turn)
    pivot = points[dragged].mean(0)
    arms = np.array([Rotation.from_rotvec(each, degrees=True).apply(points[dragged] - pivot) for each in turns])
    keys = [{"time": (k + 1) / FPS, "translate": shifts[k], "rotate": turns[k]} for k in range(FRAMES)]
    return fem_peer.Drag(points, tets, pinned, dragged, pivot + arms + shifts[:, None]), [{"time": 0}, *keys]


def _record(pliant: Pliant, body: Table) -> Floats:
    """Make the body Pliant's scene, and return its positions in every frame of the drag."""
    pliant.write_scene(body, world=NO_GRAVITY)
    pliant.record(FRAMES, every=1)
    return np.array([pliant.points(body["name"], frame + 1) for frame in range(FRAMES)])


def race(pliant: Pliant, case: str) -> Times:
    """Time both sides, and hold every frame of each to the answer of plain Newton iterations in Pliant."""
    drag, keys = _pose(case)
    body = {
        "name": "body",
        "solver": "fem",
        "elements": "linear",
        "mesh": pliant.write_tetrahedra(drag.points, drag.tets),
        "material": {"model": "neo-hookean", "shear": drag.shear, "lambda": drag.lame},
        "pin": [{"select": {"vertices": drag.pinned}, "stiffness": drag.stiffness}],
        "handle": [{"select": {"vertices": drag.dragged}, "stiffness": drag.stiffness, "keys": keys}],
    }
    reference = _record(pliant, {**body, "method": "newton"})

    def error(poses: Floats) -> float:
        return float(np.linalg.norm(poses - reference, axis=-1).max()) / diagonal(drag.points)

    ours = error(_record(pliant, body))
    if not ours < AGREEMENT:
        raise RaceError(f"Pliant is {ours:.1e} of the diagonal from Newton's answer")
    runs = [fem_peer.run(drag, mode, threads) for mode in (fem_peer.LAGGED, fem_peer.FAST) for threads in THREADS]
    accurate = [seconds for poses, seconds in runs if error(poses) < AGREEMENT]
    if not accurate:
        closest = min(error(poses) for poses, _ in runs)
        raise RaceError(f"FEniCSx is at best {closest:.1e} of the diagonal from Newton's answer")
    return Times(1e3 * pliant.seconds(FRAMES) / FRAMES, {"FEniCSx": 1e3 * min(accurate) / FRAMES})
