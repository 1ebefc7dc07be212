"""Generated meshes and drag paths."""

from itertools import permutations

import numpy as np
from scipy.spatial import ConvexHull

from .common import Floats, Indices


def diagonal(points: Floats) -> float:
    """Return the length of the bounding box's diagonal."""
    return float(np.linalg.norm(np.ptp(points, axis=0)))


def box_tetrahedra(cells: Indices, size: Floats, rng: np.random.Generator) -> tuple[Floats, Indices]:
    """Return a box about the origin with six tetrahedra a cell, shaken so that no solver gains from a regular grid."""
    counts = cells + 1
    axes = [np.linspace(-length / 2, length / 2, count) for length, count in zip(size, counts, strict=True)]
    points = np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, 3)
    corners = np.arange(len(points)).reshape(counts)[:-1, :-1, :-1].ravel()
    strides = np.array([counts[1] * counts[2], counts[2], 1])
    # Each order of the three axes is a walk to the cell's opposite corner, and so a tetrahedron.
    walks = np.array([[0, *np.cumsum(order)] for order in permutations(strides)])
    tets = (corners[:, None, None] + walks).reshape(-1, 4)
    inverted = np.linalg.det(points[tets[:, 1:]] - points[tets[:, :1]]) < 0
    tets[inverted] = tets[inverted][:, [0, 1, 3, 2]]
    # A coordinate that lies on a side is left alone, to keep the sides flat.
    inner = np.abs(points) < size / 2 * (1 - 1e-9)
    return points + inner * rng.uniform(-0.15, 0.15, points.shape) * size / cells, tets


def sphere_surface(faces: int) -> tuple[Floats, Indices]:
    """Return a unit sphere of about that many outward triangles, with its points on a Fibonacci spiral."""
    rank = np.arange(faces // 2 + 2) + 0.5
    y, angle = 1 - 2 * rank / len(rank), np.pi * (1 + 5**0.5) * rank
    radius = np.sqrt(1 - y * y)
    points = np.stack([radius * np.cos(angle), y, radius * np.sin(angle)], 1)
    triangles = ConvexHull(points).simplices
    inward = np.linalg.det(points[triangles]) < 0
    triangles[inward] = triangles[inward][:, ::-1]
    return points, triangles


def hand_path(frames: int, reach: tuple[float, float, float], rng: np.random.Generator) -> Floats:
    """Return a drag from the origin to about `reach`, with a mouse's uneven pace, tremor and whole pixels.

    A smooth path would flatter any solver that extrapolates from earlier frames.
    """
    pace = np.cumsum(np.convolve(rng.random(frames + 4), np.ones(5), "valid"))
    path = np.outer(pace / pace[-1], reach)
    pixel = np.linalg.norm(reach) / 300
    return np.asarray(pixel * np.rint(path / pixel + 0.7 * rng.standard_normal(path.shape)))
