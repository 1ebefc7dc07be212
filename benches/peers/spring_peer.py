"""The lattice in Numba, in single precision, laid out so that LLVM vectorises it. Each spring is visited once.

A point's state is its position x and its last step u. Forces are scaled by dt^2 / m, so a Verlet step is u += f and
x += u. Indices are unsigned throughout: a signed one may count from the end, and that test stops vectorisation.
"""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numba
import numpy as np
from numpy import float32 as f32
from numpy import uint64 as u64
from numpy.typing import NDArray

from .common import Floats, clock_for

Singles = NDArray[f32]
Runs = NDArray[np.int32]
Shape = tuple[int, int, int]

# One of each opposite pair of the 26 neighbours.
DIRECTIONS = [offset for offset in itertools.product((-1, 0, 1), repeat=3) if offset > (0, 0, 0)]
GRAVITY = np.array([0, -9.81, 0])


@dataclass
class Slab:
    """A slab that has just reached a ball on the ground, in SI units."""

    across: int
    spacing: float = 0.02
    point_mass: float = 0.01
    ks: float = 500.0
    kd: float = 0.1
    contact_ks: float = 5000.0
    contact_kd: float = 2.0
    friction: float = 0.3
    dt: float = 2e-4
    velocity: tuple[float, float, float] = (0.0, -1.0, 0.0)

    def __post_init__(self) -> None:
        width = (self.across - 1) * self.spacing
        self.shape = self.across, 4, self.across
        self.count = 4 * self.across**2
        self.ball_radius = 0.3 * width
        self.ball_center = 0.013, self.ball_radius, 0.007  # off the middle, to break the symmetry
        self.corner = np.array([-width / 2, 2 * self.ball_radius - 1e-4, -width / 2])


def _round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def _aligned_zeros(count: int) -> Singles:
    """Return zeros that start on a cache line."""
    spare = np.zeros(count + 16, f32)
    skip = -spare.ctypes.data % 64 // 4
    return spare[skip : skip + count]


class _Layout:
    """Each plane of constant x is six rows (x, then u) of ny * nz values, `stride` apart.

    The springs of one direction are then a single run over the plane, with a mask of zeros for those that would wrap
    round an edge.
    """

    def __init__(self, shape: Shape) -> None:
        self.planes, ny, nz = shape
        self.points = ny * nz
        padded = _round_up(self.points, 8)
        self.margin = _round_up(nz + 16, 16)
        # An odd number of cache lines, so that the rows fall in different cache sets.
        self.stride = (_round_up(padded + self.margin + 16, 16) // 16 | 1) * 16
        self.forces = 3 * self.stride + 2 * self.margin
        index = np.arange(padded)
        masks: dict[tuple[int, int], NDArray[np.bool_]] = {}
        runs = []
        for di, dj, dk in DIRECTIONS:
            count, k = (ny - abs(dj)) * nz, index % nz + dk
            masks[dk, count] = (k >= 0) & (k < nz) & (index < count)
            mask_start = list(masks).index((dk, count)) * padded
            runs.append((di, dj * nz + dk, nz if dj < 0 else 0, _round_up(count, 8), mask_start))
        self.masks = np.concatenate(list(masks.values())).astype(f32)
        self.runs = np.array(runs, np.int32)

    def rows(self, state: Singles) -> Singles:
        """Return a view of the state without its padding, by plane, component and point."""
        return state[self.margin : -self.margin].reshape(self.planes, 6, self.stride)[:, :, : self.points]

    def pack(self, values: Floats) -> Singles:
        """Return the state for six values a point."""
        state = _aligned_zeros(self.planes * 6 * self.stride + 2 * self.margin)
        self.rows(state)[:] = values.reshape(self.planes, self.points, 6).transpose(0, 2, 1)
        return state


@functools.cache
def _compile(shape: Shape, parallel: bool) -> Callable[..., None]:
    """Return the stepping function for one shape, so that its sizes and strides are constants to the compiler."""
    layout = _Layout(shape)
    planes, points, stride, margin, forces = layout.planes, layout.points, layout.stride, layout.margin, layout.forces
    y, z, ux, uy, uz = (u64(stride * row) for row in range(1, 6))
    # The kernels allocate nothing, so they can do without reference counts.
    jit = functools.partial(numba.njit, fastmath=True, error_model="numpy", _nrt=False)

    @jit
    def springs(
        now: Singles, a: int, b: int, on_a: Singles, at_a: int, on_b: Singles, at_b: int,
        masks: Singles, mask: int, count: int, ks: f32, kd: f32, ks_rest: f32,
    ) -> None:  # fmt: skip
        for q in range(u64(count)):
            i, j = u64(a) + q, u64(b) + q
            dx, dy, dz = now[j] - now[i], now[j + y] - now[i + y], now[j + z] - now[i + z]
            du = (now[j + ux] - now[i + ux]) * dx + (now[j + uy] - now[i + uy]) * dy + (now[j + uz] - now[i + uz]) * dz
            inverse = masks[u64(mask) + q] / np.sqrt(dx * dx + dy * dy + dz * dz + f32(1e-18))
            pull = ks * masks[u64(mask) + q] + inverse * (kd * du * inverse - ks_rest)
            i, j = u64(at_a) + q, u64(at_b) + q
            on_a[i] += pull * dx
            on_a[i + y] += pull * dy
            on_a[i + z] += pull * dz
            on_b[j] -= pull * dx
            on_b[j + y] -= pull * dy
            on_b[j + z] -= pull * dz

    @jit(inline="always")
    def contact(now: Singles, i: u64, force: Singles, j: u64, depth: f32, normal: tuple[f32, ...], c: Singles) -> None:
        nx, ny, nz = normal
        ks, kd, friction = c[9], c[10], c[11]
        vx, vy, vz = now[i + ux], now[i + uy], now[i + uz]
        leaving = vx * nx + vy * ny + vz * nz
        push = max(f32(0), ks * depth - kd * leaving)
        tx, ty, tz = vx - leaving * nx, vy - leaving * ny, vz - leaving * nz
        brake = min(f32(1), friction * push / np.sqrt(tx * tx + ty * ty + tz * tz + f32(1e-30)))
        force[j] += push * nx - brake * tx
        force[j + y] += push * ny - brake * ty
        force[j + z] += push * nz - brake * tz

    @jit
    def advance(now: Singles, after: Singles, plane: int, on_a: Singles, on_b: Singles, at_b: int, c: Singles) -> None:
        gx, gy, gz, cx, cy, cz, radius = c[2], c[3], c[4], c[5], c[6], c[7], c[8]
        # Few planes touch anything, and a test with no branch finds them quickly.
        hit = np.int32(0)
        for q in range(u64(points)):
            i = u64(plane) + q
            dx, dy, dz = now[i] - cx, now[i + y] - cy, now[i + z] - cz
            hit = np.int32(hit | np.int32((dx * dx + dy * dy + dz * dz < radius * radius) | (now[i + y] < f32(0))))
        if hit:
            for q in range(u64(points)):
                i, j = u64(plane) + q, u64(margin) + q
                dx, dy, dz = now[i] - cx, now[i + y] - cy, now[i + z] - cz
                squared = dx * dx + dy * dy + dz * dz
                if squared < radius * radius:
                    inverse = f32(1) / np.sqrt(squared + f32(1e-30))
                    contact(now, i, on_a, j, radius - squared * inverse, (dx * inverse, dy * inverse, dz * inverse), c)
                if now[i + y] < f32(0):
                    contact(now, i, on_a, j, -now[i + y], (f32(0), f32(1), f32(0)), c)
        for axis in range(3):
            gravity = gx if axis == 0 else gy if axis == 1 else gz
            for q in range(u64(points)):
                i, j = u64(plane + axis * stride) + q, u64(margin + axis * stride) + q
                u = now[i + ux] + (on_a[j] + on_b[u64(at_b) + j] + gravity)
                after[i + ux] = u
                after[i] = now[i] + u

    @jit
    def sweep(
        now: Singles, after: Singles, on_a: Singles, on_b: Singles, masks: Singles, runs: Runs,
        ks_rest: Singles, c: Singles, low: int, high: int,
    ) -> None:  # fmt: skip
        # Starting a plane early repeats a few springs, so that no thread needs another's forces.
        for i in range(max(low - 1, 0), high):
            # The halves of `on_b` take turns to hold the forces on the springs' far ends in this plane and the next.
            plane, this, following = margin + i * 6 * stride, (i & 1) * forces, (~i & 1) * forces
            for q in range(u64(forces)):
                on_a[q] = 0
            for q in range(u64(forces)):
                on_b[u64(following) + q] = 0
            if i == 0:
                for q in range(u64(forces)):
                    on_b[q] = 0
            for d in range(13):
                di, offset, first, count, mask = runs[d, 0], runs[d, 1], runs[d, 2], runs[d, 3], runs[d, 4]
                if i + di < planes and (di == 1 or i >= low):
                    a, at_a = plane + first, margin + first
                    b, at_b = a + offset + di * 6 * stride, (following if di else this) + at_a + offset
                    springs(now, a, b, on_a, at_a, on_b, at_b, masks, mask, count, c[0], c[1], ks_rest[d])
            if i >= low:
                advance(now, after, plane, on_a, on_b, this, c)

    def simulate(
        now: Singles, after: Singles, on_a: Singles, on_b: Singles, masks: Singles, runs: Runs,
        ks_rest: Singles, c: Singles, steps: int,
    ) -> None:  # fmt: skip
        threads = on_a.shape[0]
        for _ in range(steps):
            for t in numba.prange(threads):
                low, high = planes * np.int64(t) // threads, planes * (np.int64(t) + 1) // threads
                sweep(now, after, on_a[t], on_b[t], masks, runs, ks_rest, c, low, high)
            now, after = after, now

    compiled: Callable[..., None] = numba.njit(simulate, parallel=parallel)
    return compiled


def _constants(slab: Slab) -> Singles:
    """Return the kernels' `c`: the springs, gravity, the ball and contact, in units of a step."""
    stiff, damp = slab.dt**2 / slab.point_mass, slab.dt / slab.point_mass
    springs = slab.ks * stiff, slab.kd * damp
    contact = slab.contact_ks * stiff, slab.contact_kd * damp, slab.friction
    return np.array([*springs, *GRAVITY * slab.dt**2, *slab.ball_center, slab.ball_radius, *contact], f32)


def run(slab: Slab, steps: int, threads: int) -> tuple[Singles, float]:
    """Return the points' heights after the steps, and the seconds that the steps took."""
    if threads > 1:
        numba.set_num_threads(threads)
    layout, simulate, constants = _Layout(slab.shape), _compile(slab.shape, threads > 1), _constants(slab)
    start = np.empty((*slab.shape, 6))
    start[..., :3] = np.moveaxis(np.indices(slab.shape), 0, -1) * slab.spacing + slab.corner
    # The step before time 0 is one of free fall: the springs are at rest, and contact has barely begun.
    start[..., 3:] = np.array(slab.velocity) * slab.dt - GRAVITY * slab.dt**2 / 2
    states = layout.pack(start), layout.pack(start)
    scratch = [_aligned_zeros(threads * halves * layout.forces).reshape(threads, -1) for halves in (1, 2)]
    ks_rest = (float(constants[0]) * slab.spacing * np.linalg.norm(DIRECTIONS, axis=1)).astype(f32)
    arguments = *states, *scratch, layout.masks, layout.runs, ks_rest, constants
    simulate(*arguments, 0)  # compiles
    clock = clock_for(threads)
    began = clock()
    simulate(*arguments, steps)
    seconds = clock() - began
    return layout.rows(states[steps % 2])[:, 1].ravel(), seconds
