"""Prepares the villin headpiece in water as a Foldpost project.

    ./dev run python examples/villin/prepare.py OUT

Any OpenMM script becomes a project the same way: serialize the system, the integrator and a
state into one folder.
"""

import sys
from pathlib import Path

import openmm
from openmm import app, unit

TEMPERATURE = 300 * unit.kelvin
STRUCTURE = Path(sys.prefix) / "share/openmm/examples/python-examples/input.pdb"


def prepare(out: Path) -> None:
    pdb = app.PDBFile(str(STRUCTURE))
    force_field = app.ForceField("amber14-all.xml", "amber14/tip3pfb.xml")
    system = force_field.createSystem(
        pdb.topology,
        nonbondedMethod=app.PME,
        nonbondedCutoff=0.9 * unit.nanometer,
        constraints=app.HBonds,
    )
    integrator = openmm.LangevinMiddleIntegrator(
        TEMPERATURE, 1 / unit.picosecond, 2 * unit.femtoseconds
    )
    simulation = app.Simulation(pdb.topology, system, integrator)
    simulation.context.setPositions(pdb.positions)
    simulation.minimizeEnergy(maxIterations=50)
    simulation.context.setVelocitiesToTemperature(TEMPERATURE)
    state = simulation.context.getState(positions=True, velocities=True, parameters=True)

    out.mkdir(parents=True, exist_ok=True)
    with (out / "topology.pdb").open("w") as topology:
        app.PDBFile.writeFile(pdb.topology, state.getPositions(), topology)
    for name, part in {"system": system, "integrator": integrator, "state": state}.items():
        (out / f"{name}.xml").write_text(openmm.XmlSerializer.serialize(part))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    prepare(Path(sys.argv[1]))
