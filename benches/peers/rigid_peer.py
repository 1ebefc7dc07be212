"""Dice in PyBullet (steps of 1/240 s) and MuJoCo (2 ms, conjugate gradients). Neither puts resting dice to sleep."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import mujoco
import numpy as np
import pybullet

from .common import Floats, clock_for

EDGE, MASS, FRICTION = 0.1, 1.0, 0.5
GRAVITY = 0, -9.81, 0


class Plane(NamedTuple):
    """The ground or a wall."""

    point: tuple[float, float, float]
    normal: tuple[float, float, float]


@dataclass
class Dice:
    """Cubes at rest, and the planes that will stop them."""

    positions: Floats
    quaternions: Floats  # w, x, y, z
    planes: list[Plane]


def _time_steps(step: Callable[[], object], count: int) -> float:
    clock = clock_for(threads=1)
    start = clock()
    for _ in range(count):
        step()
    return clock() - start


def run_pybullet(dice: Dice, duration: float) -> tuple[Floats, float]:
    """Return the heights of the dice after `duration`, and the seconds that the steps took."""
    pybullet.connect(pybullet.DIRECT)
    pybullet.setGravity(*GRAVITY)
    friction = FRICTION**0.5  # Bullet multiplies those of the two bodies
    # Maximal coordinates make plain rigid bodies, which step faster than articulated ones with no joints.
    for plane in dice.planes:
        shape = pybullet.createCollisionShape(pybullet.GEOM_PLANE, planeNormal=plane.normal)
        body = pybullet.createMultiBody(0, shape, basePosition=plane.point, useMaximalCoordinates=True)
        pybullet.changeDynamics(body, -1, lateralFriction=friction)
    shape, bodies = pybullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=[EDGE / 2] * 3), []
    awake = pybullet.ACTIVATION_STATE_DISABLE_SLEEPING
    for at, xyzw in zip(dice.positions, np.roll(dice.quaternions, -1, axis=1), strict=True):
        body = pybullet.createMultiBody(MASS, shape, basePosition=at, baseOrientation=xyzw, useMaximalCoordinates=True)
        pybullet.changeDynamics(
            body, -1, lateralFriction=friction, linearDamping=0, angularDamping=0, activationState=awake
        )
        bodies.append(body)
    seconds = _time_steps(pybullet.stepSimulation, round(duration * 240))
    heights = np.array([pybullet.getBasePositionAndOrientation(body)[0][1] for body in bodies])
    pybullet.disconnect()
    return heights, seconds


def run_mujoco(dice: Dice, duration: float) -> float:
    """Return the seconds that the steps of `duration` took."""

    def words(values: Iterable[float]) -> str:
        return " ".join(map(str, values))

    planes = "".join(
        f'<geom type="plane" size="0 0 1" pos="{words(plane.point)}" zaxis="{words(plane.normal)}"/>'
        for plane in dice.planes
    )
    die = f'<freejoint/><geom type="box" size="{words([EDGE / 2] * 3)}" mass="{MASS}"/>'
    bodies = "".join(
        f'<body pos="{words(at)}" quat="{words(quaternion)}">{die}</body>'
        for at, quaternion in zip(dice.positions, dice.quaternions, strict=True)
    )
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><size memory="2G"/><option gravity="{words(GRAVITY)}" solver="CG"/>'
        f'<default><geom friction="{FRICTION}"/></default><worldbody>{planes}{bodies}</worldbody></mujoco>'
    )
    data = mujoco.MjData(model)
    return _time_steps(lambda: mujoco.mj_step(model, data), round(duration / model.opt.timestep))
