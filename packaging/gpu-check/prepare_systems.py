"""Prepares DHFR and ApoA1, from OpenMM's own benchmark files: prepare_systems.py OUT."""

import gzip
import sys
from pathlib import Path

import openmm
from openmm import app, unit

STRUCTURES = Path(sys.prefix) / "share/openmm/examples/benchmarks"
SYSTEMS = {
    "dhfr": ("5dfr_solv-cube_equil.pdb", ("amber99sb.xml", "tip3p.xml")),
    "apoa1": (
        "apoa1.pdb",
        ("amber14/protein.ff14SB.xml", "amber14/lipid17.xml", "amber14/tip3p.xml"),
    ),
}


def state_of(pdb: app.PDBFile) -> openmm.State:
    """From a system with no forces, which takes no time to set up."""
    bare = openmm.System()
    bare.setDefaultPeriodicBoxVectors(*pdb.topology.getPeriodicBoxVectors())
    for _ in pdb.positions:
        bare.addParticle(1)
    integrator = openmm.VerletIntegrator(1)
    context = openmm.Context(bare, integrator, openmm.Platform.getPlatform("Reference"))
    context.setPositions(pdb.positions)
    return context.getState(positions=True)


def prepare(out: Path, structure: str, force_field: tuple[str, ...]) -> None:
    pdb = app.PDBFile(str(STRUCTURES / structure))
    system = app.ForceField(*force_field).createSystem(
        pdb.topology,
        nonbondedMethod=app.PME,
        nonbondedCutoff=0.9 * unit.nanometer,
        constraints=app.HBonds,
    )
    integrator = openmm.LangevinMiddleIntegrator(
        300 * unit.kelvin, 1 / unit.picosecond, 2 * unit.femtoseconds
    )
    out.mkdir(parents=True, exist_ok=True)
    for name, part in {"system": system, "integrator": integrator, "state": state_of(pdb)}.items():
        xml = openmm.XmlSerializer.serialize(part).encode()
        (out / f"{name}.xml.gz").write_bytes(gzip.compress(xml, compresslevel=6))


if __name__ == "__main__":
    for folder, recipe in SYSTEMS.items():
        prepare(Path(sys.argv[1], folder), *recipe)
