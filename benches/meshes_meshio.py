"""Times meshio on the files that `cargo bench --bench meshes -- FOLDER` leaves in FOLDER."""

import sys
import time
from pathlib import Path

import meshio  # type: ignore[import-untyped, import-not-found, unused-ignore]

RUNS = 3


def seconds_to_read(path: Path) -> float:
    start = time.perf_counter()
    meshio.read(path, file_format="gmsh")
    return time.perf_counter() - start


def main() -> None:
    for path in sorted(Path(sys.argv[1]).glob("*.msh")):
        best = min(seconds_to_read(path) for _ in range(RUNS))
        print(f"meshio {meshio.__version__} reads {path.name} in {best:.3f} s")


if __name__ == "__main__":
    main()
