"""A dropped cube in Rapier and in MuJoCo, and the settings of each."""

import json
import os
import subprocess
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar

import mujoco
import numpy as np

from .common import Floats, RaceError, clock_for
from .drop_body import EDGE, FRAMES, FRICTION, GRAVITY, HEIGHT, POISSON, YOUNG, Cube
from .pliant import FPS

Frames = Generator[tuple[float, Floats], None, None]
Choices = dict[str, tuple[Any, ...]]

SKIN = 0.002  # Both give a surface a thickness, so their ground is lower by as much.
CRATE = Path(__file__).resolve().parent / "rapier"
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", CRATE.parents[2] / "target")).resolve() / "peers"


@cache
def _rapier_binary() -> Path:
    command = ["cargo", "build", "--quiet", "--release", "--locked", "--target-dir", str(TARGET)]
    if subprocess.run(command, cwd=CRATE, env={**os.environ, "RUSTFLAGS": "-C target-cpu=native"}).returncode != 0:
        raise RaceError(f"Rapier's side, in {CRATE}, did not build")
    return TARGET / "release" / "rapier-peer"


@dataclass(frozen=True)
class RapierSettings:
    """Rapier in single precision, with 8-lane SIMD, compiled for this processor. It may put the cube to sleep."""

    fem: bool = False  # the implicit Euler solver, or else the constraint solver
    neo_hookean: bool = False  # or else corotational
    steps: int = 1  # in a frame, each with its collision detection
    substeps: int = 4  # in a step
    iterations: int = 4  # in a substep: sweeps over the constraints, or conjugate gradients for `fem`
    relaxations: int = 1  # sweeps after a substep that take the contacts' push out of the velocities
    factorized: bool = False  # whether `fem` solves for each contact directly
    length_unit: float = 1  # scales its tolerances, among them the speed at which it sleeps
    damping_ratio: float = 1  # of a cell
    settling: float = 0  # the rate, per second, at which all but rigid motion is damped

    # What the search tries: more and more effort, for each of the other choices.
    EFFORT: ClassVar[str] = "iterations"
    CHOICES: ClassVar[Choices] = {
        "substeps": (1, 2, 3, 4, 6, 8, 12),
        "damping_ratio": (0.01, 0.03, 0.1, 0.3, 1),
        "settling": (0, 10, 100),
        "relaxations": (0, 1),
        "length_unit": (0.2, 1, 5),
        "neo_hookean": (False, True),
        "steps": (1, 2),
        "fem": (False, True),
        "factorized": (False, True),
    }

    def frames(self, cube: Cube, threads: int) -> Frames:
        """Yield the seconds that each frame took, and its points."""
        mesh = {"points": cube.start.tolist(), "tets": cube.tets.tolist(), "masses": cube.masses.tolist()}
        physics = {"young": YOUNG, "poisson": POISSON, "friction": FRICTION, "gravity": GRAVITY, "skin": SKIN}
        job = {**mesh, **physics, "fps": FPS, "threads": threads, "settings": asdict(self)}
        with subprocess.Popen(_rapier_binary(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as rapier:
            assert rapier.stdin and rapier.stdout
            print(json.dumps(job), file=rapier.stdin)
            while True:
                print(file=rapier.stdin, flush=True)
                if not (answer := rapier.stdout.readline()):
                    raise RaceError(f"Rapier exited with status {rapier.wait()}")
                seconds, points = json.loads(answer)
                yield seconds, np.array(points, np.float64)


def _words(values: Iterable[object]) -> str:
    return " ".join(map(str, values))


@dataclass(frozen=True)
class MujocoSettings:
    """A flex whose every point is free to move, without self-collision. Its material is St Venant-Kirchhoff."""

    integrator: str = "discrete"  # implicit in the elasticity, or "Euler", which is explicit
    solver: str = "CG"
    steps: int = 4  # in a frame
    iterations: int = 100  # of the solver, at most
    tolerance: float = 1e-6
    damping: float = 0.002  # seconds: viscosity over stiffness
    cone: str = "pyramidal"
    impedance: float = 0.95  # of a contact, below 1
    sleep: float = 0.001  # the speed under which it may sleep, or 0 for never

    EFFORT: ClassVar[str] = "steps"
    CHOICES: ClassVar[Choices] = {
        "tolerance": (1e-6, 1e-4, 1e-3, 1e-2, 1e-1),
        "damping": (0.0001, 0.002, 0.01, 0.05),
        "sleep": (0, 0.001, 0.01, 0.1),
        "impedance": (0.9, 0.95, 0.99, 0.999),
        "iterations": (10, 20, 40, 100),
        "cone": ("pyramidal", "elliptic"),
        "solver": ("CG", "Newton"),
        "integrator": ("discrete", "Euler"),
    }

    def _model(self, cube: Cube) -> str:
        slides = "".join(f'<joint type="slide" axis="{_words(axis)}"/>' for axis in np.eye(3))
        bodies = "".join(
            f'<body name="{i}" pos="{_words(point)}">{slides}'
            f'<inertial pos="0 0 0" mass="{mass}" diaginertia="1e-9 1e-9 1e-9"/></body>'
            for i, (point, mass) in enumerate(zip(cube.start, cube.masses, strict=True))
        )
        step = 1 / (FPS * self.steps)
        contact = f'friction="{FRICTION}" solref="{2 * step} 1" solimp="{self.impedance} {self.impedance} 0.001"'
        return f"""<mujoco>
            <size memory="2G"/>
            <option gravity="0 {-GRAVITY} 0" timestep="{step}" integrator="{self.integrator}" solver="{self.solver}"
                    iterations="{self.iterations}" tolerance="{self.tolerance}" cone="{self.cone}"
                    sleep_tolerance="{self.sleep}">
                <flag autoreset="disable" sleep="{"enable" if self.sleep else "disable"}"/>
            </option>
            <worldbody><geom type="plane" size="0 0 1" pos="0 {-SKIN} 0" zaxis="0 1 0" {contact}/>{bodies}</worldbody>
            <deformable>
                <flex dim="3" radius="{SKIN}" body="{_words(range(len(cube.start)))}"
                      element="{_words(cube.tets.ravel())}">
                    <contact selfcollide="none" {contact}/>
                    <elasticity young="{YOUNG}" poisson="{POISSON}" damping="{self.damping}"/>
                </flex>
            </deformable>
        </mujoco>"""

    def frames(self, cube: Cube, threads: int) -> Frames:
        """Yield the seconds that each frame took, and its points."""
        # Otherwise a diverging run leaves a log file behind. Its points give it away.
        mujoco.set_mju_user_warning(lambda _: None)
        model = mujoco.MjModel.from_xml_string(self._model(cube))
        data, clock = mujoco.MjData(model), clock_for(threads)
        if threads > 1:
            mujoco.mju_threadpool(data, threads)
        while True:
            start = clock()
            try:
                mujoco.mj_step(model, data, self.steps)
            except mujoco.FatalError as error:
                raise RaceError(f"MuJoCo stopped: {error}") from error
            yield clock() - start, cube.start + data.qpos.reshape(-1, 3)


Settings = RapierSettings | MujocoSettings


def run(settings: Settings, cube: Cube, threads: int, budget: float = np.inf) -> tuple[Floats, Floats] | None:
    """Return each frame's seconds and heights, or nothing if that takes more than `budget` seconds.

    A run that diverges is cut short.
    """
    seconds, heights = [], []
    with closing(settings.frames(cube, threads)) as frames:
        for time, points in islice(frames, FRAMES):
            seconds.append(time)
            heights.append(points[:, 1])
            if sum(seconds) > budget:
                return None
            if not np.abs(points[:, 1]).max() < 2 * (HEIGHT + EDGE):
                break
    return np.array(seconds), np.array(heights)[:, cube.watched]
