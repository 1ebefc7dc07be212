"""Integrals of Kelvin's solution over one flat triangle, as seen from the centroid of every face.

With r running from the centroid and n the triangle's normal, both kernels are combinations of 15 moments:
r_a / |r|^3 (three), r_a r_b / |r|^3 (six) and r_a r_b (r . n) / |r|^5 (six). Pairs run xx, xy, xz, yy, yz, zz.
"""

import numba
import numpy as np

from .common import Floats

Moments = tuple[float, ...]
Vector = tuple[float, float, float]

FAST = {"fastmath": True, "error_model": "numpy"}
ZERO = (0.0,) * 15
BATCH = 64  # centroids at a time, so that their moments stay in the first-level cache
# Distances in longest edges. Three points are enough beyond FAR and seven beyond NEAR; a closer triangle is bisected.
FAR, NEAR = 2.0, 1.0
MAX_DEPTH = 100


def _seven_point_rule() -> Floats:
    """Return Radon's rule of degree 5. A row is three barycentric coordinates and a weight."""
    root = 15**0.5
    rows = [[1 / 3, 1 / 3, 1 / 3, 9 / 40]]
    for a, weight in (((6 - root) / 21, (155 - root) / 1200), ((6 + root) / 21, (155 + root) / 1200)):
        rows += [[1 - 2 * a, a, a, weight], [a, 1 - 2 * a, a, weight], [a, a, 1 - 2 * a, weight]]
    return np.array(rows)


RULE = _seven_point_rule()


@numba.njit(inline="always", **FAST)
def _add_point(x: float, y: float, z: float, normal: Vector, weight: float, s: Moments) -> Moments:
    """Add a quadrature point to the moments, which are a tuple so that they stay in registers."""
    inverse = 1 / np.sqrt(x * x + y * y + z * z)
    inverse2 = inverse * inverse
    b = weight * inverse * inverse2
    c = b * inverse2 * (x * normal[0] + y * normal[1] + z * normal[2])
    xx, xy, xz, yy, yz, zz = x * x, x * y, x * z, y * y, y * z, z * z
    return (
        s[0] + b * x, s[1] + b * y, s[2] + b * z,
        s[3] + b * xx, s[4] + b * xy, s[5] + b * xz, s[6] + b * yy, s[7] + b * yz, s[8] + b * zz,
        s[9] + c * xx, s[10] + c * xy, s[11] + c * xz, s[12] + c * yy, s[13] + c * yz, s[14] + c * zz,
    )  # fmt: skip


@numba.njit(inline="always", **FAST)
def _store(batch: Floats, i: int, s: Moments) -> None:
    """Store centroid i's moments. Spelled out, so that the loop over centroids is the innermost and vectorises."""
    batch[i], batch[BATCH + i], batch[2 * BATCH + i] = s[0], s[1], s[2]
    batch[3 * BATCH + i], batch[4 * BATCH + i], batch[5 * BATCH + i] = s[3], s[4], s[5]
    batch[6 * BATCH + i], batch[7 * BATCH + i], batch[8 * BATCH + i] = s[6], s[7], s[8]
    batch[9 * BATCH + i], batch[10 * BATCH + i], batch[11 * BATCH + i] = s[9], s[10], s[11]
    batch[12 * BATCH + i], batch[13 * BATCH + i], batch[14 * BATCH + i] = s[12], s[13], s[14]


@numba.njit(inline="always", **FAST)
def _longest_edge(pieces: Floats, top: int) -> tuple[int, float]:
    """Return the corner where a piece's longest edge starts, and that edge's squared length."""
    corner, longest = 0, -1.0
    for a in range(3):
        b, squared = a + 1 if a < 2 else 0, 0.0
        for k in range(3):
            squared += (pieces[top, a, k] - pieces[top, b, k]) ** 2
        if squared > longest:
            corner, longest = a, squared
    return corner, longest


@numba.njit(inline="always", **FAST)
def _near_moments(pieces: Floats, areas: Floats, normal: Vector) -> Moments:
    """Return the moments about the origin of the triangle at the bottom of the stack `pieces`, by bisection."""
    s: Moments = ZERO
    top = 0
    while top >= 0:
        a, longest = _longest_edge(pieces, top)
        corner_sum = 0.0  # squared, and so nine times the centroid's squared distance
        for k in range(3):
            corner_sum += (pieces[top, 0, k] + pieces[top, 1, k] + pieces[top, 2, k]) ** 2
        if corner_sum >= 9 * NEAR * NEAR * longest or top > MAX_DEPTH:
            for point in range(7):
                u, v, w = RULE[point, 0], RULE[point, 1], RULE[point, 2]
                x = u * pieces[top, 0, 0] + v * pieces[top, 1, 0] + w * pieces[top, 2, 0]
                y = u * pieces[top, 0, 1] + v * pieces[top, 1, 1] + w * pieces[top, 2, 1]
                z = u * pieces[top, 0, 2] + v * pieces[top, 1, 2] + w * pieces[top, 2, 2]
                s = _add_point(x, y, z, normal, RULE[point, 3] * areas[top], s)
            top -= 1
        else:
            b = (a + 1) % 3
            for k in range(3):
                for corner in range(3):
                    pieces[top + 1, corner, k] = pieces[top, corner, k]
                middle = 0.5 * (pieces[top, a, k] + pieces[top, b, k])
                pieces[top, a, k] = middle
                pieces[top + 1, b, k] = middle
            areas[top] *= 0.5
            areas[top + 1] = areas[top]
            top += 1
    return s


@numba.njit
def _own_block(triangle: Floats, centroid: Floats, normal: Floats, nu: float) -> Floats:
    """Return a face's own block of G, unscaled. Polar coordinates about the centroid make it exact."""
    block = np.zeros((3, 3))
    for edge in range(3):
        a, b = triangle[edge] - centroid, triangle[(edge + 1) % 3] - centroid
        along = (b - a) / np.sqrt(((b - a) ** 2).sum())
        out = np.cross(along, normal)
        d, s1, s2 = (a * out).sum(), (a * along).sum(), (b * along).sum()
        r1, r2 = np.hypot(d, s1), np.hypot(d, s2)
        log, sine, cosine = np.arcsinh(s2 / d) - np.arcsinh(s1 / d), s2 / r2 - s1 / r1, d / r1 - d / r2
        for i in range(3):
            block[i, i] += (3 - 4 * nu) * d * log
            for j in range(3):
                mixed = out[i] * along[j] + along[i] * out[j]
                block[i, j] += d * (sine * out[i] * out[j] + (log - sine) * along[i] * along[j] + cosine * mixed)
    return block


@numba.njit(inline="always", **FAST)
def _combine(batch: Floats, first: int, count: int, n: Vector, nu: float, g_unit: float, h: Floats, g: Floats) -> None:
    """Turn a batch of moments into the entries of H and G for the centroids from `first` on."""
    faces = h.shape[1] // 3
    h_unit = -1 / (8 * np.pi * (1 - nu))
    k1, k3, k4 = (1 - 2 * nu) * h_unit, 3 * h_unit, (3 - 4 * nu) * g_unit
    for b in range(3):
        for a in range(3):
            pair, row = a + b + (1 if a and b else 0), a * faces + first
            g_out, h_out = g[b, row : row + count], h[b, row : row + count]
            second, third = batch[(3 + pair) * BATCH :], batch[(9 + pair) * BATCH :]
            if a == b:
                for i in range(count):
                    trace = batch[3 * BATCH + i] + batch[6 * BATCH + i] + batch[8 * BATCH + i]
                    g_out[i] = g_unit * second[i] + k4 * trace
                for i in range(count):
                    normal_part = n[0] * batch[i] + n[1] * batch[BATCH + i] + n[2] * batch[2 * BATCH + i]
                    h_out[i] = k3 * third[i] + k1 * normal_part
            else:
                first_a, first_b, na, nb = batch[a * BATCH :], batch[b * BATCH :], k1 * n[a], k1 * n[b]
                for i in range(count):
                    g_out[i] = g_unit * second[i]
                for i in range(count):
                    h_out[i] = k3 * third[i] + na * first_b[i] - nb * first_a[i]


@numba.njit(**FAST)
def face_columns(
    face: int, triangle: Floats, xs: Floats, ys: Floats, zs: Floats, normal: Floats, area: float, nu: float,
    g_scale: float, h: Floats, g: Floats,
) -> None:  # fmt: skip
    """Write a face's three columns of H and of g_scale * G as the rows of `h` and `g`. Its own block of H is zero."""
    batch, pieces, areas = np.empty(15 * BATCH), np.empty((MAX_DEPTH + 2, 3, 3)), np.empty(MAX_DEPTH + 2)
    n, weight, g_unit = (normal[0], normal[1], normal[2]), area / 3, g_scale / (16 * np.pi * (1 - nu))
    cx, cy, cz = xs[face], ys[face], zs[face]
    q = np.empty((3, 3))  # the points of the three-point rule
    for a in range(3):
        for k in range(3):
            q[a, k] = (4 * triangle[a, k] + triangle[(a + 1) % 3, k] + triangle[(a + 2) % 3, k]) / 6
            pieces[0, a, k] = triangle[a, k]
    x0, y0, z0, x1, y1, z1, x2, y2, z2 = q[0, 0], q[0, 1], q[0, 2], q[1, 0], q[1, 1], q[1, 2], q[2, 0], q[2, 1], q[2, 2]
    far_squared = FAR * FAR * _longest_edge(pieces, 0)[1]
    for first in range(0, len(xs), BATCH):
        count = min(BATCH, len(xs) - first)
        x, y, z = xs[first : first + count], ys[first : first + count], zs[first : first + count]
        # Every centroid is first taken to be far, which keeps this loop free of branches.
        for i in range(count):
            s = _add_point(x0 - x[i], y0 - y[i], z0 - z[i], n, weight, ZERO)
            s = _add_point(x1 - x[i], y1 - y[i], z1 - z[i], n, weight, s)
            _store(batch, i, _add_point(x2 - x[i], y2 - y[i], z2 - z[i], n, weight, s))
        for i in range(count):
            if (cx - x[i]) ** 2 + (cy - y[i]) ** 2 + (cz - z[i]) ** 2 >= far_squared:
                continue
            s = ZERO
            if first + i != face:
                areas[0] = area
                for a in range(3):
                    pieces[0, a, 0] = triangle[a, 0] - x[i]
                    pieces[0, a, 1] = triangle[a, 1] - y[i]
                    pieces[0, a, 2] = triangle[a, 2] - z[i]
                s = _near_moments(pieces, areas, n)
            _store(batch, i, s)
        _combine(batch, first, count, n, nu, g_unit, h, g)
    own = _own_block(triangle, np.array([cx, cy, cz]), normal, nu)
    for a in range(3):
        for b in range(3):
            g[b, a * len(xs) + face] = g_unit * own[a, b]
