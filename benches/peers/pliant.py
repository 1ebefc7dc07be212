"""Pliant's side of a race: write a scene, run the binary on it, read the results."""

import csv
import subprocess
import time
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


def _words(*values: float) -> str:
    return " ".join(map(str, values))


@dataclass
class Pliant:
    """The binary, and a scratch folder for one scene and its latest results."""

    binary: Path
    folder: Path

    def write_tetrahedra(self, points: Floats, tets: Indices) -> str:
        """Write a Gmsh 2.2 text file, and return its name for the scene."""
        lines = ["$MeshFormat", "2.2 0 8", "$EndMeshFormat", "$Nodes", str(len(points))]
        lines += [_words(number, *point) for number, point in enumerate(points.tolist(), 1)]
        lines += ["$EndNodes", "$Elements", str(len(tets))]
        # Element type 4 is the tetrahedron; two tags follow.
        lines += [f"{number} 4 2 1 1 {_words(*tet)}" for number, tet in enumerate((tets + 1).tolist(), 1)]
        return self._write_mesh("mesh.msh", [*lines, "$EndElements"])

    def write_surface(self, points: Floats, faces: Indices) -> str:
        """Write an OBJ file, and return its name for the scene."""
        lines = [f"v {_words(*point)}" for point in points.tolist()]
        lines += [f"f {_words(*face)}" for face in (faces + 1).tolist()]
        return self._write_mesh("mesh.obj", lines)

    def write_scene(self, *bodies: Table, **tables: Table | list[Table]) -> None:
        """Write the scene that later runs simulate."""
        (self.folder / "scene.toml").write_text(tomli_w.dumps(_without_numpy({**tables, "body": bodies})))

    def record(self, frames: int, every: int = 0) -> dict[str, float]:
        """Run the scene and return its history's last row. Meshes are kept at each `every`-th frame and the last."""
        self._run(frames, "--out", str(self.folder / "out"), "--every", str(every))
        with (self.folder / "out" / "history.csv").open(newline="") as file:
            *_, last = csv.DictReader(file)
        return {column: float(value) for column, value in last.items() if value}

    def points(self, body: str, frame: int) -> Floats:
        """Return a body's positions in a recorded frame."""
        return np.asarray(meshio.read(self.folder / "out" / f"{body}_{frame:04}.vtu").points, np.float64)

    def seconds(self, frames: int) -> float:
        """Return the best of three times for the whole process."""
        times = []
        for _ in range(3):
            start = time.perf_counter()
            self._run(frames)
            times.append(time.perf_counter() - start)
        return min(times)

    def stepping_seconds(self, frames: int) -> float:
        """Return the time of the frames alone, without start-up."""
        seconds = self.seconds(frames) - self.seconds(0)
        if seconds <= 0:
            raise RaceError("the case is too small to time")
        return seconds

    def _write_mesh(self, name: str, lines: list[str]) -> str:
        (self.folder / name).write_text("\n".join(lines) + "\n")
        return name

    def _run(self, frames: int, *flags: str) -> None:
        scene = str(self.folder / "scene.toml")
        command = [str(self.binary), "run", scene, "--frames", str(frames), "--backend", "cpu", *flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RaceError(f"Pliant exited with status {done.returncode}:\n{done.stderr.strip()}")
