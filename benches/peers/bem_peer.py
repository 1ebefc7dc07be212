"""Constant boundary elements in Numba and OpenBLAS, solved only for the Green's functions that the poke needs.

Collocation gives H u = G p between the faces' displacements u and tractions p. The unknown of a held face is its
traction, and that of any other its displacement. Equations and unknowns run by axis, then by face, which suits
vectorised assembly. Tractions are in units of shear / sqrt(area), to keep the columns of like size.
"""

import time
from dataclasses import dataclass

import numba
import numpy as np
from scipy.linalg import lapack
from threadpoolctl import threadpool_limits

from .bem_integrals import FAST, face_columns
from .common import Floats, Indices


@dataclass
class Poke:
    """A closed surface with some faces held still, and others moved together by each of `pushes` in turn."""

    triangles: Floats
    held: Indices
    poked: Indices
    pushes: Floats
    shear: float = 1e4
    poisson: float = 0.3


@numba.njit(parallel=True, **FAST)
def _assemble(
    triangles: Floats, xs: Floats, ys: Floats, zs: Floats, normals: Floats, areas: Floats, nu: float,
    slots: Indices, system: Floats, loads: Floats, threads: int,
) -> None:  # fmt: skip
    """Fill the transposes of the system and of the free faces' columns of G. `slots` numbers the free faces."""
    n = len(triangles)
    h_sums = np.zeros((threads, 3, 3 * n))
    for t in numba.prange(threads):
        h, held_g = np.empty((3, 3 * n)), np.empty((3, 3 * n))
        for j in range(t, n, threads):
            slot = slots[j]
            g = loads[3 * slot : 3 * slot + 3] if slot >= 0 else held_g
            g_scale = (1.0 if slot >= 0 else -1.0) / np.sqrt(areas[j])
            face_columns(j, triangles[j], xs, ys, zs, normals[j], areas[j], nu, g_scale, h, g)
            for b in range(3):
                source = h[b] if slot >= 0 else held_g[b]
                column, total, h_column = system[b * n + j], h_sums[t, b], h[b]
                for i in range(3 * n):
                    column[i] = source[i]
                for i in range(3 * n):
                    total[i] += h_column[i]
    # A translation needs no traction, so the singular block of H is minus the sum of the others in its row.
    for j in range(n):
        if slots[j] >= 0:
            for t in range(threads):
                for a in range(3):
                    for b in range(3):
                        system[b * n + j, a * n + j] -= h_sums[t, b, a * n + j]


def run(poke: Poke, threads: int) -> tuple[Floats, float]:
    """Return the force of the last push, and the seconds from the mesh to that push."""
    triangles, poked, n = poke.triangles, poke.poked, len(poke.triangles)
    numba.set_num_threads(threads)
    with threadpool_limits(threads):
        start = time.perf_counter()
        crosses = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        areas = np.linalg.norm(crosses, axis=1) / 2
        normals, centroids = crosses / (2 * areas[:, None]), np.ascontiguousarray(triangles.mean(1).T)
        free = ~np.isin(np.arange(n), poke.held)
        slots = np.where(free, np.cumsum(free) - 1, -1)
        system, loads = np.empty((3 * n, 3 * n)), np.empty((3 * free.sum(), 3 * n))
        _assemble(triangles, *centroids, normals, areas, poke.poisson, slots, system, loads, threads)
        lu, pivots, _ = lapack.dgetrf(system.T, overwrite_a=True)
        green = lapack.dgetrs(lu, pivots, loads[(3 * slots[poked][:, None] + np.arange(3)).ravel()].T)[0]
        lu, pivots, _ = lapack.dgetrf(green[(poked[:, None] + n * np.arange(3)).ravel()])
        for push in poke.pushes:
            tractions = lapack.dgetrs(lu, pivots, np.tile(push, len(poked)))[0]
            _surface = green @ tractions  # a frame has to move the whole surface, as Pliant's does
        return poke.shear * np.sqrt(areas[poked]) @ tractions.reshape(-1, 3), time.perf_counter() - start
