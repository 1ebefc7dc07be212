"""A tilted jelly cube falls its own height on to the ground, and comes to rest."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from . import drop_peer
from .common import THREADS, RaceError, Times, kind_and_count
from .drop_body import DENSITY, FRAMES, FRICTION, GRAVITY, POISSON, SECONDS, YOUNG, Cube, Outcome
from .drop_peer import MujocoSettings, RapierSettings, Settings
from .drop_search import Search
from .pliant import FPS, Pliant, Table

CASES = ["rest-5000", "rest-20000", "firm-5000", "firm-20000"]
UNIT = "ms a simulated second"

# The fastest found. Rapier's constraint solver beats its FEM one, and MuJoCo's implicit integrator its explicit one.
RAPIER = RapierSettings(substeps=1, length_unit=5, damping_ratio=0.01)
MUJOCO = MujocoSettings(steps=1, tolerance=1e-4, impedance=0.99, sleep=0.1)
MUJOCO_FIRM = replace(MUJOCO, steps=12, iterations=10, damping=0.01)
SETTINGS: dict[tuple[str, int], dict[str, Settings]] = {
    ("rest", 5000): {"Rapier": replace(RAPIER, iterations=56), "MuJoCo": replace(MUJOCO, tolerance=0.01)},
    ("rest", 20000): {
        "Rapier": replace(RAPIER, iterations=112, neo_hookean=True),
        "MuJoCo": replace(MUJOCO, damping=0.01),
    },
    ("firm", 5000): {"Rapier": replace(RAPIER, iterations=56), "MuJoCo": MUJOCO_FIRM},
    ("firm", 20000): {"Rapier": replace(RAPIER, iterations=128), "MuJoCo": MUJOCO_FIRM},
}
# Every side is fastest with long, heavily damped steps, which lose the bounces. Pliant's defaults keep them, and are
# timed too, but the lead compares like with like.
LONG_STEPS = {"integrator": "implicit-euler", "dt": 1 / FPS, "damping": 0.03}
# Where the impact may sink in, its contact is as soft as the peers' may be: the cube rests this deep.
SOFT_DEPTH = 1e-3


class Result(NamedTuple):
    """One side's run, with its milliseconds a simulated second: over all of it, and in the first second."""

    outcome: Outcome
    whole: float
    first: float

    def __str__(self) -> str:
        """Return its row of the table."""
        sag, error, depth, fault = self.outcome
        accuracy = f"sag {1e3 * sag:.3f} mm, out by {error:5.1%} | deepest {1e3 * depth:4.1f} mm"
        return f"{self.whole:7.1f} ms | first second {self.first:7.1f} ms | {accuracy}" + (
            fault and f" | FAILS: {fault}"
        )


def _read(case: str) -> tuple[Cube, bool, dict[str, Settings]]:
    kind, count = kind_and_count(case, ("rest", "firm"))
    if count < 100:
        raise RaceError("expected 100 tetrahedra or more")
    nearest = min((known for known in SETTINGS if known[0] == kind), key=lambda known: abs(known[1] - count))
    return Cube.of(count), kind == "firm", SETTINGS.setdefault((kind, count), dict(SETTINGS[nearest]))


def _run_pliant(pliant: Pliant, cube: Cube, is_firm: bool, keys: Table) -> Result:
    body = {
        "name": "cube",
        "mode": "dynamic",
        "elements": "linear",
        "mesh": pliant.write_tetrahedra(cube.start, cube.tets),
        "material": {"young": YOUNG, "poisson": POISSON, "density": DENSITY},
        "contact": {"mu": FRICTION},
        **keys,
    }
    around: dict[str, Table | list[Table]] = {"collider": [{"shape": "plane"}], "world": {"gravity": [0, -GRAVITY, 0]}}
    # Gauges give every frame's heights without a mesh file for each. The timed runs have none.
    gauges = [{"name": f"p{point}", "select": {"vertices": [point]}} for point in cube.watched]
    pliant.write_scene({**body, "gauge": gauges}, **around)
    pliant.record(FRAMES)
    moves = [[row[f"cube.p{point}.displacement.y"] for point in cube.watched] for row in pliant.history()[1:]]
    outcome = cube.judge(cube.start[cube.watched, 1] + np.array(moves), is_firm)
    pliant.write_scene(body, **around)
    return Result(outcome, 1e3 * pliant.stepping_seconds(FRAMES) / SECONDS, 1e3 * pliant.stepping_seconds(FPS))


def _run_peer(settings: Settings, cube: Cube, is_firm: bool) -> Result:
    results = []
    for threads in 2 * THREADS:
        run = drop_peer.run(settings, cube, threads)
        assert run, "there is no budget"
        seconds, heights = run
        results.append(Result(cube.judge(heights, is_firm), 1e3 * FPS * seconds.mean(), 1e3 * seconds[:FPS].sum()))
    passing = [result for result in results if not result.outcome.fault] or results
    return min(passing, key=lambda result: result.whole)._replace(first=min(result.first for result in passing))


def search(case: str) -> None:
    """Look for faster settings than the recorded ones, for the race that follows."""
    cube, is_firm, peers = _read(case)
    for name, settings in peers.items():
        peers[name] = Search(cube, is_firm, settings).fastest()


def race(pliant: Pliant, case: str) -> Times:
    """Time and judge each side. A peer that fails is marked, and its time still counts against Pliant."""
    cube, is_firm, settings = _read(case)
    stuck, sliding = (1e3 * sag for sag in cube.converged_sags)
    print(f"{len(cube.tets)} tetrahedra sag by {stuck:.3f} mm if the base sticks, and {sliding:.3f} mm if it slides")
    base = np.isclose(cube.rest[:, 1], cube.rest[:, 1].min()).sum()
    weight = DENSITY * GRAVITY * np.ptp(cube.rest, axis=0).prod()
    soft = {"contact": {"mu": FRICTION, "ks": weight / (base * SOFT_DEPTH), "kd": 0}}
    ours = _run_pliant(pliant, cube, is_firm, LONG_STEPS if is_firm else LONG_STEPS | soft)
    peers = {name: _run_peer(settings[name], cube, is_firm) for name in settings}
    sides = {"Pliant, defaults": _run_pliant(pliant, cube, is_firm, {}), "Pliant": ours, **peers}
    for name, result in sides.items():
        print(f"  {name:18} {result}")
    if ours.outcome.fault:
        raise RaceError(f"Pliant fails: {ours.outcome.fault}")
    return Times(ours.whole, {name + (peer.outcome.fault and " (fails)"): peer.whole for name, peer in peers.items()})
