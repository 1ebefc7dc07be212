"""Time Pliant beside other tools on the same work, and check that their answers agree.

    cargo build --release
    python benches/race.py fem|spring|bem|rigid|drop [CASE...] [--pliant target/release/pliant]

Each case prints a line with the times and Pliant's lead, which is the fastest peer's time over Pliant's. The script
stops with an error if the answers disagree.

Races
    fem     A Neo-Hookean body is dragged for 40 frames, against FEniCSx with CHOLMOD, tuned for dragging.
            Cases: beam-2k, beam-15k, cube-25k; on request beam-52k, or the path of a tetrahedral mesh file.
    spring  A slab of springs strikes a ball, against a vectorised Numba lattice.
            Cases count points: 2500, 10000, 1000000, or any other number.
    bem     A sphere is poked for 200 frames, against constant elements in Numba and OpenBLAS.
            Cases give Pliant's elements and count faces: linear-1280, linear-2400, constant-1280, or other counts.
    rigid   Dice fall for 2 s, against PyBullet and MuJoCo.
            Cases count dice: drop-1000 (apart), pile-500 (on each other, in a box), or other counts.
    drop    A jelly cube falls on the ground and comes to rest in 4 s, against Rapier's soft bodies and MuJoCo's flex.
            Cases count tetrahedra: rest-5000, rest-20000, firm-5000, firm-20000. In the last half second, each side's
            sag must be within 5% of a static solve's, and its base within 1% of an edge of the ground. In `firm`, it
            may not sink deeper than that in any frame. A table before the case's line gives each side's errors, its
            first second alone (all three stop work on a body at rest), and Pliant with one step a frame.
            The case's line has Pliant at its defaults, and the peers at the fastest settings found.
            --search looks for faster ones. Other counts need it, since they start from the settings of the nearest.

Installing
    fem, from conda-forge, in an environment of about 2 GB that compiles C as it runs:
        micromamba create -n fenics -c conda-forge python=3.12 fenics-dolfinx=0.11.0 petsc4py=3.25.5 scipy=1.18.1 pip
        micromamba activate fenics
        pip install meshio==5.3.5 threadpoolctl==3.8.0 tomli-w==1.2.0
    The others, with Python 3.11:
        pip install numpy==2.4.6 scipy==1.17.1 meshio==5.3.5 threadpoolctl==3.8.0 tomli-w==1.2.0
        pip install numba==0.68.1                    # spring, bem
        pip install mujoco==4.2.0 pybullet==3.2.7    # rigid; drop needs MuJoCo alone
    drop builds Rapier's side with cargo, into target/peers, which takes some minutes the first time.
    Leave OPENBLAS_CORETYPE and OPENBLAS_L2_SIZE unset, so that the peers get the kernels that suit the processor.

Timing
    Pliant is timed by the wall clock as a whole process on all cores, with no GPU and no result files: the best of
    three runs. In fem and bem that includes starting, reading the mesh and all precomputation. In spring, rigid
    and drop, the time of a run of no frames is subtracted.

    A peer is timed inside this process, and never pays for imports or compilation.
    fem     The frames alone, without mesh set-up or symbolic analysis. The best of two modes, each on one thread and
            on all, among the runs that are accurate enough.
    spring  The steps alone. The best of two runs on one thread and two on all.
    bem     From the mesh in memory to the last frame, by the wall clock. The best of two runs on one thread and two
            on all.
    rigid   The steps alone, in one run on one thread.
    drop    The steps alone. The best of two runs on one thread and two on all.
    Except in bem, a run on one thread is charged its processor time, and a run on several the wall clock's.
"""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

from peers.common import RaceError, Times
from peers.pliant import Pliant


def describe(case: str, times: Times, unit: str) -> str:
    """Return a case's line of output."""
    sides = " | ".join(f"{name} {time:.4g}" for name, time in {"Pliant": times.pliant, **times.peers}.items())
    return f"{Path(case).name:14} {unit}: {sides} | lead {min(times.peers.values()) / times.pliant:.2f}x"


def main() -> None:
    """Run the cases of one race."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("race", choices=["fem", "spring", "bem", "rigid", "drop"])
    parser.add_argument("cases", nargs="*", default=[], metavar="CASE", help="by default, the race's usual cases")
    parser.add_argument("--pliant", type=Path, default="target/release/pliant", help="the binary to time")
    parser.add_argument("--search", action="store_true", help="in drop, first look for faster settings for the peers")
    arguments = parser.parse_intermixed_args()
    if arguments.search and arguments.race != "drop":
        parser.error("only the drop race has --search")
    if not arguments.pliant.is_file():
        sys.exit(f"There is no binary at {arguments.pliant}. Run `cargo build --release`, or give --pliant.")
    try:
        # Imported by name, so that a race needs only its own peer installed.
        race = importlib.import_module(f"peers.{arguments.race}_race")
    except ModuleNotFoundError as error:
        sys.exit(f"The {arguments.race} race needs {error.name}. --help says what to install.")
    for case in arguments.cases or race.CASES:
        with tempfile.TemporaryDirectory() as folder:
            try:
                if arguments.search:
                    race.search(case)
                times = race.race(Pliant(arguments.pliant.resolve(), Path(folder)), case)
            except RaceError as error:
                sys.exit(f"{case}: {error}")
        print(describe(case, times, race.UNIT), flush=True)


if __name__ == "__main__":
    main()
