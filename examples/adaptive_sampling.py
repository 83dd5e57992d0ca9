"""Adaptive sampling of trialanine: each round branches from the least visited frames.

python adaptive_sampling.py SERVER NEW_FOLDER
"""

import sys
from collections import Counter
from pathlib import Path

import mdtraj
import numpy
import openmm
from matplotlib import pyplot
from openmm import app

import foldpost

SERVER, OUT = sys.argv[1], Path(sys.argv[2])
FILES = Path(sys.prefix) / "share/openmm/examples/python-examples"
ROUNDS, BRANCHES, REGION_DEGREES = 3, 3, 40

structure = app.CharmmPsfFile(str(FILES / "ala_ala_ala.psf"))
charmm = app.CharmmParameterSet(str(FILES / "charmm22.rtf"), str(FILES / "charmm22.par"))
system = structure.createSystem(charmm, constraints=app.HBonds, implicitSolvent=app.OBC2)
integrator = openmm.LangevinMiddleIntegrator(400, 1, 0.002)
simulation = app.Simulation(structure.topology, system, integrator)
simulation.context.setPositions(app.PDBFile(str(FILES / "ala_ala_ala.pdb")).positions)

project = foldpost.Server(SERVER).submit(
    "trialanine", simulation, minimize=True, clones=BRANCHES, steps=2000, frame_steps=100
)
regions: dict[tuple[int, int, int], tuple[int, ...]] = {}
for number in range(1, ROUNDS + 1):
    project.wait()
    results = project.export(OUT)
    points = []
    for new in results.added:
        frames = results.trajectory(new["run"], new["clone"])
        phi, psi = mdtraj.compute_phi(frames)[1], mdtraj.compute_psi(frames)[1]
        points.append(numpy.degrees([phi[:, 0], psi[:, 1]]))
        for frame, angles in enumerate(numpy.degrees(numpy.hstack([phi, psi]))):
            regions[new["run"], new["clone"], frame] = tuple(angles // REGION_DEGREES)
    visits = Counter(regions.values())
    print(f"Round {number}: {len(regions)} frames, in {len(visits)} regions")
    pyplot.plot(*numpy.hstack(points), ".", label=f"Round {number}")
    if number < ROUNDS:
        rarest = sorted(regions, key=lambda place: visits[regions[place]])[:BRANCHES]
        print("Branching from", rarest)
        project.branch(frames=rarest, clones=1)

pyplot.gca().set(xlabel="φ (°)", ylabel="ψ (°)", xlim=(-180, 180), ylim=(-180, 180))
pyplot.legend(title="The middle residue")
pyplot.savefig(OUT / "ramachandran.png")
