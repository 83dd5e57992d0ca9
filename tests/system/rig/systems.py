"""Small real systems, serialized as a scientist would."""

import itertools

import mdtraj
import openmm

TEMPERATURE_K = 120
STEP_PS = 0.004
SPACING_NM = 0.4
# A unit that outlasts any test, and of which 1% is soon done.
ENDLESS = {"steps": 2_000_000, "frame_steps": 500}
ONE_PERCENT = 20_000
BLOW_UP = {"steps": 100_000, "checkpoint_steps": 10, "indivisible": True}


def load_xml(path):
    return openmm.XmlSerializer.deserialize(path.read_text())


def frame_steps_in(path):
    if path.stat().st_size == 0:
        return []
    with mdtraj.formats.XTCTrajectoryFile(str(path)) as file:
        return list(file.read()[2])


def frame_steps_of(clone):
    return frame_steps_in(clone / "trajectory.xtc")


def langevin():
    """With a fixed seed, which would replay the same noise in every unit if it were kept."""
    integrator = openmm.LangevinMiddleIntegrator(TEMPERATURE_K, 5, STEP_PS)
    integrator.setRandomNumberSeed(1234)
    return integrator


def write_argon(
    folder, integrator=None, forces=(), side=4, velocities=True, parameters=None, smooth=False
):
    system = openmm.System()
    edge = side * SPACING_NM
    system.setDefaultPeriodicBoxVectors((edge, 0, 0), (0, edge, 0), (0, 0, edge))
    attraction = openmm.NonbondedForce()
    attraction.setNonbondedMethod(openmm.NonbondedForce.CutoffPeriodic)
    attraction.setCutoffDistance(0.6)
    attraction.setUseSwitchingFunction(smooth)
    attraction.setSwitchingDistance(0.5)
    positions = [
        [SPACING_NM * index for index in site] for site in itertools.product(range(side), repeat=3)
    ]
    for _ in positions:
        system.addParticle(39.948)
        attraction.addParticle(0, 0.34, 0.996)
    for force in (attraction, *forces):
        system.addForce(force)

    integrator = integrator or langevin()
    context = openmm.Context(system, integrator, openmm.Platform.getPlatform("Reference"))
    context.setPositions(positions)
    context.setVelocitiesToTemperature(TEMPERATURE_K, 1)
    for name, value in (parameters or {}).items():
        context.setParameter(name, value)
    state = context.getState(positions=True, velocities=velocities, parameters=True)

    return write_project(folder, system, integrator, state)


def write_inert_water(folder, side=11, forces=(), integrator=None):
    """Rigid water with PME and next to no forces, as the stand-in CUDA driver computes none. With
    charges of exactly zero OpenMM would leave PME out."""
    bond, width, spacing = 0.09572, 0.15139, 0.31
    height = (bond**2 - width**2 / 4) ** 0.5
    system, pairs, positions = openmm.System(), openmm.NonbondedForce(), []
    edge = side * spacing
    system.setDefaultPeriodicBoxVectors((edge, 0, 0), (0, edge, 0), (0, 0, edge))
    pairs.setNonbondedMethod(openmm.NonbondedForce.PME)
    pairs.setCutoffDistance(0.9)
    for site in itertools.product(range(side), repeat=3):
        x, y, z = (spacing * index for index in site)
        positions += [(x, y, z), (x + width / 2, y + height, z), (x - width / 2, y + height, z)]
        atoms = [system.addParticle(mass) for mass in (16, 1, 1)]
        for charge in (-2e-6, 1e-6, 1e-6):
            pairs.addParticle(charge, 0.01, 1e-9)
        for ends, length in zip(itertools.combinations(atoms, 2), (bond, bond, width), strict=True):
            system.addConstraint(*ends, length)
            pairs.addException(*ends, 0, 1, 0)
    bare = openmm.Context(system, langevin(), openmm.Platform.getPlatform("Reference"))
    bare.setPositions(positions)
    bare.setVelocitiesToTemperature(TEMPERATURE_K, 1)
    state = bare.getState(positions=True, velocities=True)
    for force in (pairs, *forces):
        system.addForce(force)
    return write_project(folder, system, integrator or langevin(), state)


def write_project(folder, system, integrator, state):
    folder.mkdir(parents=True, exist_ok=True)
    for name, part in {"system": system, "integrator": integrator, "state": state}.items():
        xml = openmm.XmlSerializer.serialize(part)
        if isinstance(part, openmm.DrudeLangevinIntegrator):
            distance = part.getMaxDrudeDistance()._value
            xml = xml.replace(" type=", f' maxDrudeDistance="{distance}" type=')
        (folder / f"{name}.xml").write_text(xml)
    return folder


def write_blow_up(folder):
    """An atom so heavy that it stays slow, pushed ever harder as it goes. Add it with BLOW_UP."""
    push = openmm.CustomExternalForce("-2e4 * (z + 0.4)^2")
    push.addParticle(0)
    system = write_argon(folder, forces=[push]) / "system.xml"
    system.write_text(system.read_text().replace('mass="39.948"', 'mass="40000"', 1))
    return folder
