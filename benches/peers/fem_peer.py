"""FEniCSx tuned for dragging: its generated C kernels, and L-BFGS on a CHOLMOD factor that many frames reuse."""

from dataclasses import dataclass
from math import comb

import basix.ufl
import numpy as np
import ufl
from dolfinx import fem, mesh
from mpi4py import MPI
from petsc4py import PETSc
from scipy import sparse
from threadpoolctl import threadpool_limits

from .common import Floats, Indices, RaceError, clock_for
from .shapes import diagonal

TOLERANCE = 1e-5  # of a converged frame, in diagonals of the body


@dataclass
class Drag:
    """A body whose pinned and dragged vertices are tied to their places by springs of `stiffness`."""

    points: Floats
    tets: Indices
    pinned: Indices
    dragged: Indices
    targets: Floats  # of the dragged vertices, by frame
    shear: float = 1.0
    lame: float = 9.0
    stiffness: float = 1e5


@dataclass
class Mode:
    """A tuning. Which is faster depends on the mesh and on how smooth the drag is."""

    order: int  # of the polynomial through earlier frames that gives the first guess
    patience: int  # a frame that takes more solves than this makes the next one factorise


LAGGED = Mode(order=0, patience=10)
FAST = Mode(order=3, patience=4)


class _Cholesky:
    """CHOLMOD through PETSc, on an upper triangle whose pattern is analysed once."""

    def __init__(self, upper: sparse.csr_matrix) -> None:
        PETSc.Options()["mat_cholmod_nmethods"] = 4  # the best of the AMD, METIS and NESDIS orderings
        self.values = upper.data.copy()  # PETSc reads these in place
        arrays = upper.indptr, upper.indices, self.values
        self.matrix = PETSc.Mat().createAIJWithArrays(upper.shape, arrays, comm=PETSc.COMM_SELF)
        self.matrix.setOption(self.matrix.Option.SPD, True)
        self.solver = PETSc.PC().create(PETSc.COMM_SELF)
        self.solver.setOperators(self.matrix)
        self.solver.setType("cholesky")
        self.solver.setFactorSolverType("cholmod")
        self.right, self.solution = self.matrix.createVecs()

    def factorise(self) -> None:
        self.matrix.assemble()
        self.solver.setUp()
        if self.solver.getFailedReason():
            raise RaceError("the Hessian in FEniCSx is not positive definite")

    def solve(self, right: Floats) -> Floats:
        self.right.array[:] = right
        self.solver.apply(self.right, self.solution)
        return np.array(self.solution.array)


class _Energy:
    """The derivatives of the body's energy, over flat displacements in the numbering of DOLFINx."""

    def __init__(self, drag: Drag) -> None:
        element = basix.ufl.element("Lagrange", "tetrahedron", 1, shape=(3,))
        domain = mesh.create_mesh(MPI.COMM_SELF, cells=drag.tets.astype(np.int64), x=drag.points, e=ufl.Mesh(element))
        space = fem.functionspace(domain, ("Lagrange", 1, (3,)))
        vertex_of_node = np.empty(len(drag.points), int)
        vertex_of_node[space.dofmap.list] = np.asarray(domain.geometry.input_global_indices)[domain.geometry.dofmaps[0]]
        self.node_of_vertex = np.argsort(vertex_of_node)
        self.held = (3 * self.node_of_vertex[np.r_[drag.pinned, drag.dragged]][:, None] + np.arange(3)).ravel()
        self.stiffness = drag.stiffness

        self.field = fem.Function(space)
        f = ufl.Identity(3) + ufl.grad(self.field)
        mu, swell = drag.shear, ufl.det(f) - 1
        density = mu / 2 * (ufl.inner(f, f) - 3) - mu * swell + (drag.lame + mu) / 2 * swell**2
        first = ufl.derivative(density * ufl.dx(degree=0), self.field)
        jit = {"cffi_extra_compile_args": ["-O3", "-march=native", "-ffast-math"]}
        self.first = fem.form(first, jit_options=jit)
        self.second = fem.form(ufl.derivative(first, self.field), jit_options=jit)

        # Assembly is fastest into 3 x 3 blocks. Numbering their entries finds each one's place in the upper triangle.
        self.hessian = fem.create_matrix(self.second)
        numbers = np.arange(1.0, self.hessian.data.size + 1).reshape(-1, 3, 3)
        blocks = sparse.bsr_matrix((numbers, self.hessian.indices, self.hessian.indptr))
        upper = sparse.triu(blocks, format="csr").sorted_indices()
        self.sources = upper.data.astype(int) - 1
        self.held_diagonal = upper.indptr[self.held]
        self.cholesky = _Cholesky(upper)

    def gradient(self, displacement: Floats, goal: Floats) -> Floats:
        self.field.x.array[:] = displacement
        gradient = np.zeros(displacement.size)
        fem.assemble_vector(gradient, self.first)
        gradient[self.held] += self.stiffness * (displacement[self.held] - goal)
        return gradient

    def factorise(self, displacement: Floats) -> None:
        self.field.x.array[:] = displacement
        self.hessian.data[:] = 0
        fem.assemble_matrix(self.hessian, self.second)
        self.cholesky.values[:] = self.hessian.data[self.sources]
        self.cholesky.values[self.held_diagonal] += self.stiffness
        self.cholesky.factorise()


def _lbfgs_step(cholesky: _Cholesky, gradient: Floats, pairs: list[tuple[Floats, Floats, float]]) -> Floats:
    """Return the two-loop recursion's step, with the factor as the first Hessian."""
    step, alphas = -gradient, []
    for s, y, rho in reversed(pairs):
        alphas.append(rho * (s @ step))
        step -= alphas[-1] * y
    step = cholesky.solve(step)
    for (s, y, rho), alpha in zip(pairs, reversed(alphas), strict=True):
        step += (alpha - rho * (y @ step)) * s
    return step


def _minimise(energy: _Energy, displacement: Floats, goal: Floats, stale: bool, stop: float) -> tuple[Floats, int]:
    """Return a frame's equilibrium, and how many solves it took."""
    pairs: list[tuple[Floats, Floats, float]] = []
    last: tuple[Floats, Floats] | None = None
    for solves in range(1, 200):
        gradient = energy.gradient(displacement, goal)
        if (stale and solves == 1) or solves % 25 == 0:
            energy.factorise(displacement)
            pairs = []
        elif last is not None:
            s, y = last[0], gradient - last[1]
            if (curvature := float(s @ y)) > 0:
                pairs.append((s, y, 1 / curvature))
        step = _lbfgs_step(energy.cholesky, gradient, pairs)
        displacement, last = displacement + step, (step, gradient)
        if np.abs(step).max() < stop:
            return displacement, solves
    raise RaceError("a frame did not converge in FEniCSx")


def run(drag: Drag, mode: Mode, threads: int) -> tuple[Floats, float]:
    """Return the positions in every frame, and the seconds that the frames took."""
    energy, clock = _Energy(drag), clock_for(threads)
    stop = 0.5 * TOLERANCE * diagonal(drag.points)
    past: list[Floats] = [np.zeros(drag.points.size)]
    with threadpool_limits(threads):
        # Symbolic analysis and first calls stay off the clock. The first frame factorises again.
        energy.factorise(past[0])
        energy.gradient(past[0], past[0][energy.held])
        stale, start = True, clock()
        for target in drag.targets:
            goal = np.r_[np.zeros(3 * len(drag.pinned)), (target - drag.points[drag.dragged]).ravel()]
            known = min(mode.order + 1, len(past))
            guess = np.asarray(sum((-1) ** age * comb(known, age + 1) * past[-1 - age] for age in range(known)))
            displacement, solves = _minimise(energy, guess, goal, stale, stop)
            past.append(displacement)
            stale = solves > mode.patience
        seconds = clock() - start
    return drag.points + np.reshape(past[1:], (len(drag.targets), -1, 3))[:, energy.node_of_vertex], seconds
