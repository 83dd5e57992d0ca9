"""Small systems of every kind that a scientist may bring."""

import sys
from pathlib import Path

import openmm
from openmm import app, unit

from rig.systems import STEP_PS, TEMPERATURE_K, write_argon, write_project

EXAMPLES = Path(sys.prefix) / "share/openmm/examples"
KELVIN = 300
WATER_ATOMS_IN_NM3 = 98


def langevin():
    return openmm.LangevinMiddleIntegrator(KELVIN, 5, 0.002)


def write(folder, system, integrator, positions, minimize=100, velocities=True):
    """`minimize` is a number of iterations."""
    context = openmm.Context(
        system, integrator, openmm.Platform.getPlatform("CPU"), {"Threads": "1"}
    )
    context.setPositions(positions)
    context.computeVirtualSites()
    if minimize:
        openmm.LocalEnergyMinimizer.minimize(context, maxIterations=minimize)
    context.setVelocitiesToTemperature(KELVIN)
    state = context.getState(positions=True, velocities=velocities, parameters=True)
    return write_project(folder, system, integrator, state)


def water(folder, model="tip3p", forces=(), integrator=None, shape="cube", **options):
    plain = app.Modeller(app.Topology(), [])
    plain.addSolvent(
        app.ForceField("tip3p.xml"), padding=1.0 if shape == "cube" else 1.2, boxShape=shape
    )
    force_field = app.ForceField(f"{model}.xml")
    plain.addExtraParticles(force_field)
    system = force_field.createSystem(
        plain.topology, app.PME, nonbondedCutoff=0.55, rigidWater=True
    )
    for force in forces:
        system.addForce(force)
    return write(folder, system, integrator or langevin(), plain.positions, **options)


def water_box(folder, atoms, method, cutoff, forces=(), integrator=None):
    box, tip3p = app.Modeller(app.Topology(), []), app.ForceField("tip3p.xml")
    box.addSolvent(tip3p, boxSize=openmm.Vec3(1, 1, 1) * (atoms / WATER_ATOMS_IN_NM3) ** (1 / 3))
    system = tip3p.createSystem(box.topology, method, nonbondedCutoff=cutoff)
    for force in forces:
        system.addForce(force)
    return write(folder, system, integrator or langevin(), box.positions, minimize=20)


def trialanine(folder, integrator=None, solvent=None, frozen=(), **options):
    """The CHARMM example in OpenMM's package: 33 atoms."""
    examples = EXAMPLES / "python-examples"
    parameters = app.CharmmParameterSet(
        *(str(examples / f"charmm22.{end}") for end in ("rtf", "par"))
    )
    system = app.CharmmPsfFile(str(examples / "ala_ala_ala.psf")).createSystem(
        parameters,
        constraints=None if frozen else app.HBonds,
        implicitSolvent=solvent,
        removeCMMotion=not frozen,
    )
    for atom in frozen:
        system.setParticleMass(atom, 0)
    positions = app.PDBFile(str(examples / "ala_ala_ala.pdb")).positions
    return write(folder, system, integrator or langevin(), positions, **options)


def counting_integrator():
    """Langevin dynamics, written out, with two global variables."""
    integrator = openmm.CustomIntegrator(STEP_PS)
    integrator.addGlobalVariable("taken", 0)
    integrator.addGlobalVariable("work", 0)
    kt = (unit.MOLAR_GAS_CONSTANT_R * TEMPERATURE_K * unit.kelvin)._value / 1000
    integrator.addComputePerDof(
        "v", f"0.98 * (v + dt * f / m) + sqrt({1 - 0.98**2} * {kt} / m) * gaussian"
    )
    integrator.addComputePerDof("x", "x + dt * v")
    integrator.addComputeGlobal("taken", "taken + 1")
    integrator.addComputeGlobal("work", "work + 0.5")
    return integrator


def spring():
    force = openmm.CustomExternalForce("lambda * periodicdistance(x, y, z, 0, 0, 0)^2")
    force.addGlobalParameter("lambda", 50)
    force.addParticle(0)
    return force


def one_particle(folder):
    system = openmm.System()
    system.addParticle(12)
    well = openmm.CustomExternalForce("500 * (x^2 + y^2 + z^2)")
    well.addParticle(0)
    system.addForce(well)
    return write(folder, system, langevin(), [(0, 0, 0)], minimize=False)


def drude():
    integrator = openmm.DrudeLangevinIntegrator(KELVIN, 5, 1, 20, 0.001)
    integrator.setMaxDrudeDistance(0.02)
    return integrator


# Each writes a project into the folder that it is given.
KINDS = {
    "langevin": write_argon,
    "nve": lambda folder: write_argon(folder, openmm.VerletIntegrator(STEP_PS), smooth=True),
    "andersen": lambda folder: write_argon(
        folder, openmm.VerletIntegrator(STEP_PS), [openmm.AndersenThermostat(TEMPERATURE_K, 5)]
    ),
    "brownian": lambda folder: write_argon(
        folder, openmm.BrownianIntegrator(TEMPERATURE_K, 100, STEP_PS)
    ),
    "variable-step": lambda folder: trialanine(
        folder, openmm.VariableLangevinIntegrator(KELVIN, 5, 1e-3)
    ),
    "custom-force": lambda folder: write_argon(folder, forces=[spring()]),
    "custom-integrator": lambda folder: write_argon(folder, counting_integrator()),
    "no-velocities": lambda folder: write_argon(folder, velocities=False),
    "barostat": lambda folder: water(folder, forces=[openmm.MonteCarloBarostat(1, KELVIN, 5)]),
    "anisotropic-barostat": lambda folder: water(
        folder,
        forces=[openmm.MonteCarloAnisotropicBarostat((1, 1, 1), KELVIN, True, True, True, 5)],
    ),
    "triclinic": lambda folder: water(folder, shape="dodecahedron"),
    "virtual-sites": lambda folder: water(folder, "tip4pew"),
    "drude": lambda folder: water(folder, "swm4ndp", integrator=drude()),
    "not-minimized": lambda folder: trialanine(folder, minimize=False),
    "vacuum": trialanine,
    "implicit-solvent": lambda folder: trialanine(folder, solvent=app.OBC2),
    "frozen-atoms": lambda folder: trialanine(
        folder, openmm.LangevinMiddleIntegrator(KELVIN, 5, 0.001), frozen=range(4)
    ),
    "nose-hoover": lambda folder: trialanine(
        folder, openmm.NoseHooverIntegrator(KELVIN, 10, 0.002)
    ),
    "one-particle": one_particle,
}
