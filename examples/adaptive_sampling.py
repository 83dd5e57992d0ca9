"""Two rounds of adaptive sampling of trialanine's backbone angles.

    ./dev run python examples/adaptive_sampling.py SRV WORK

SRV is a running work server with at least one volunteer, and WORK a new folder. After the first
round, new runs branch from the unit ends that lie in the least visited regions.
"""

import collections
import csv
import sys
from collections.abc import Iterator
from pathlib import Path

import mdtraj
import numpy
import openmm
from openmm import app

from staff import Server, write_project

NAME = "trialanine"
FILES = Path(sys.prefix) / "share/openmm/examples/python-examples"
BRANCHES = 3
REGION_DEGREES = 40

type Region = tuple[int, ...]


def prepare(folder: Path) -> None:
    structure = app.CharmmPsfFile(str(FILES / "ala_ala_ala.psf"))
    parameters = app.CharmmParameterSet(str(FILES / "charmm22.rtf"), str(FILES / "charmm22.par"))
    system = structure.createSystem(parameters, constraints=app.HBonds, implicitSolvent=app.OBC2)
    integrator = openmm.LangevinMiddleIntegrator(400, 1, 0.002)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatform("Reference"))
    context.setPositions(app.PDBFile(str(FILES / "ala_ala_ala.pdb")).positions)
    openmm.LocalEnergyMinimizer.minimize(context)
    write_project(folder, context)
    with (folder / "topology.pdb").open("w") as topology:
        positions = context.getState(positions=True).getPositions()
        app.PDBFile.writeFile(structure.topology, positions, topology)


def regions_in(clone: Path) -> list[Region]:
    """One for each frame."""
    frames = mdtraj.load(clone / "trajectory.xtc", top=clone / "topology.pdb")
    angles = numpy.hstack([mdtraj.compute_phi(frames)[1], mdtraj.compute_psi(frames)[1]])
    return [tuple(row) for row in (numpy.degrees(angles) // REGION_DEGREES).astype(int)]


def unit_ends(clone: Path, regions: list[Region]) -> Iterator[tuple[int, Region]]:
    """Each gen, with the region of its last frame."""
    frames_so_far = 0
    with (clone / "units.csv").open() as table:
        for unit in csv.DictReader(table):
            frames_so_far += int(unit["frames"])
            if int(unit["frames"]) > 0:
                yield int(unit["gen"]), regions[frames_so_far - 1]


def main(server: Server, work: Path) -> None:
    prepare(work / "project")
    server.project(
        "add", work / "project", "--name", NAME, "--clones", 3, "--gens", 2, "--steps", 2000
    )
    visits: collections.Counter[Region] = collections.Counter()
    ends: dict[str, Region] = {}
    for number in (1, 2):
        if number > 1:
            rarest = sorted(ends, key=lambda place: visits[ends[place]])[:BRANCHES]
            print("Branching from", ", ".join(rarest))
            server.project("add-runs", NAME, "--from", ",".join(rarest), "--clones", 1)
        server.wait_for(NAME)
        for new in server.project("export", NAME, work / "out")["added"]:
            regions = regions_in(Path(new["folder"]))
            visits.update(regions[new["first_frame"] :])
            for gen, region in unit_ends(Path(new["folder"]), regions):
                ends[f"{new['run']}/{new['clone']}/{gen}"] = region
        print(f"Round {number}: {visits.total()} frames, in {len(visits)} regions")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Server(sys.argv[1]), Path(sys.argv[2]))
