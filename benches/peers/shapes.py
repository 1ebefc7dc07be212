"""Generated meshes and drag paths."""

import numpy as np
from scipy.spatial import ConvexHull

from .common import Floats, Indices

# A cell's corners are numbered 4x + 2y + z. Six tetrahedra fan around its diagonal from 0 to 7, through this ring.
RING = (4, 6, 2, 3, 1, 5)
JITTER = 0.15  # of a cell
PIXELS = 300  # along a whole drag


def diagonal(points: Floats) -> float:
    """Return the length of the bounding box's diagonal."""
    return float(np.linalg.norm(np.ptp(points, axis=0)))


def box_tetrahedra(cells: Indices, size: Floats, rng: np.random.Generator) -> tuple[Floats, Indices]:
    """Return a box about the origin with six tetrahedra a cell, shaken so that no solver gains from a regular grid."""
    nodes = np.argwhere(np.ones(cells + 1))
    is_on_side = (nodes == 0) | (nodes == cells)
    shaken = np.where(is_on_side, nodes, rng.uniform(nodes - JITTER, nodes + JITTER))
    corners = np.argwhere(np.ones(cells))[:, None] + np.argwhere(np.ones((2, 2, 2)))
    numbers = np.ravel_multi_index(tuple(np.moveaxis(corners, -1, 0)), tuple(cells + 1))
    fan = [[0, RING[k - 1], RING[k], 7] for k in range(len(RING))]
    return (shaken / cells - 0.5) * size, np.concatenate(numbers[:, fan])


def sphere_surface(faces: int) -> tuple[Floats, Indices]:
    """Return a unit sphere of about that many outward triangles. Each point is a golden angle round from the last."""
    count = faces // 2 + 2
    latitudes = np.arcsin(np.linspace(1 - 1 / count, 1 / count - 1, count))
    around = np.cos(latitudes) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * np.arange(count))
    hull = ConvexHull(np.column_stack([around.real, np.sin(latitudes), around.imag]))
    a, b, c = (hull.points[corner] for corner in hull.simplices.T)
    is_outward = np.sum(np.cross(b - a, c - a) * hull.equations[:, :3], axis=1, keepdims=True) > 0
    return hull.points, np.where(is_outward, hull.simplices, np.fliplr(hull.simplices))


def hand_path(frames: int, reach: tuple[float, float, float], rng: np.random.Generator) -> Floats:
    """Return a drag from the origin to about `reach`, with a mouse's uneven pace, tremor and whole pixels.

    A smooth path would flatter any solver that extrapolates from earlier frames.
    """
    covered = rng.dirichlet(np.full(frames, 15.0)).cumsum()
    length = np.linalg.norm(reach)
    in_pixels = rng.normal(PIXELS * covered[:, None] * np.divide(reach, length), scale=0.7).round()
    return np.asarray(in_pixels * length / PIXELS)
