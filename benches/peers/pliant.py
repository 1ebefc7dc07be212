"""Pliant's side of a race: write a scene, run the binary on it, read the results."""

import csv
import subprocess
import timeit
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import meshio
import numpy as np
import tomli_w

from .common import Floats, Indices, RaceError

Table = dict[str, Any]

FPS = 60  # of a scene that does not set its own
NO_GRAVITY = {"gravity": [0, 0, 0]}


def _without_numpy(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_numpy(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_numpy(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


@dataclass
class Pliant:
    """The binary, and a scratch folder for one scene and its latest results."""

    binary: Path
    folder: Path

    def write_tetrahedra(self, points: Floats, tets: Indices) -> str:
        """Write a Gmsh 2.2 text file, and return its name for the scene."""
        tags = {name: [np.ones(len(tets), int)] for name in ("gmsh:physical", "gmsh:geometrical")}
        mesh = meshio.Mesh(points, [("tetra", tets)], cell_data=tags)
        mesh.write(self.folder / "mesh.msh", "gmsh22", binary=False)
        return "mesh.msh"

    def write_surface(self, points: Floats, faces: Indices) -> str:
        """Write an OBJ file, and return its name for the scene."""
        meshio.Mesh(points, [("triangle", faces)]).write(self.folder / "mesh.obj")
        return "mesh.obj"

    def write_scene(self, *bodies: Table, **tables: Table | list[Table]) -> None:
        """Write the scene that later runs simulate."""
        (self.folder / "scene.toml").write_text(tomli_w.dumps(_without_numpy({**tables, "body": bodies})))

    def record(self, frames: int, every: int = 0) -> dict[str, float]:
        """Run the scene and return its history's last row. Meshes are kept at each `every`-th frame and the last."""
        self._run(frames, "--out", str(self.folder / "out"), "--every", str(every))
        return self.history()[-1]

    def history(self) -> list[dict[str, float]]:
        """Return the row of each recorded frame."""
        with (self.folder / "out" / "history.csv").open(newline="") as file:
            return [{column: float(value) for column, value in row.items() if value} for row in csv.DictReader(file)]

    def points(self, body: str, frame: int) -> Floats:
        """Return a body's positions in a recorded frame."""
        return np.asarray(meshio.read(self.folder / "out" / f"{body}_{frame:04}.vtu").points, np.float64)

    def seconds(self, frames: int) -> float:
        """Return the best of three times for the whole process."""
        return min(timeit.repeat(lambda: self._run(frames), repeat=3, number=1))

    def stepping_seconds(self, frames: int) -> float:
        """Return the time of the frames alone, without start-up."""
        seconds = self.seconds(frames) - self.seconds(0)
        if seconds <= 0:
            raise RaceError("the case is too small to time")
        return seconds

    def _run(self, frames: int, *flags: str) -> None:
        scene = str(self.folder / "scene.toml")
        command = [str(self.binary), "run", scene, "--frames", str(frames), "--backend", "cpu", *flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RaceError(f"Pliant exited with status {done.returncode}:\n{done.stderr.strip()}")
