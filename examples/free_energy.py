"""A free-energy difference from lambda windows, beside the exact answer.

    ./dev run python examples/free_energy.py SRV WORK

SRV is a running work server with at least one volunteer, and WORK a new folder. Particles hang on
springs that stiffen fourfold as lambda goes from 0 to 1. The integrator keeps dU/dlambda in a
global variable, which comes back in globals.csv, and its means are integrated over lambda.
"""

import sys
from pathlib import Path

import numpy
import openmm

from staff import Server, write_project

NAME = "springs"
SPRINGS = 50
SOFT, STIFF = 1000, 4000  # kJ/mol/nm^2
KELVIN = 300
KT = 0.00831446261815324 * KELVIN
STEP_PS, FRICTION_PER_PS = 0.01, 10
WINDOWS = 5
WARM_UP_PS = 2
BLOCKS = 20


def make_integrator() -> openmm.CustomIntegrator:
    """Langevin dynamics in the BAOAB order, which samples a spring's positions exactly."""
    integrator = openmm.CustomIntegrator(STEP_PS)
    integrator.addGlobalVariable("dU_dlambda", 0)
    kept = numpy.exp(-FRICTION_PER_PS * STEP_PS)
    integrator.addComputePerDof("v", "v + dt * f / m")
    integrator.addComputePerDof("x", "x + dt * v / 2")
    integrator.addComputePerDof("v", f"{kept} * v + sqrt({(1 - kept**2) * KT} / m) * gaussian")
    integrator.addComputePerDof("x", "x + dt * v / 2")
    integrator.addComputeGlobal("dU_dlambda", "deriv(energy, lambda)")
    return integrator


def prepare(folder: Path, lambdas: list[float]) -> None:
    system = openmm.System()
    springs = openmm.CustomBondForce(f"({SOFT} + lambda * {STIFF - SOFT}) * r^2 / 2")
    springs.addGlobalParameter("lambda", 0)
    springs.addEnergyParameterDerivative("lambda")
    anchor = system.addParticle(0)
    for _ in range(SPRINGS):
        springs.addBond(anchor, system.addParticle(12))
    system.addForce(springs)
    context = openmm.Context(system, make_integrator(), openmm.Platform.getPlatform("Reference"))
    context.setPositions([(0, 0, 0)] + [(0.05, 0, 0)] * SPRINGS)
    write_project(folder, context)
    settings = (
        f'name = "{NAME}"\ntemperature = {KELVIN}\ngens = 2\nsteps = 5000\nglobals_steps = 10\n'
    )
    runs = "".join(f"\n[run.{run}]\nlambda = {value}\n" for run, value in enumerate(lambdas))
    (folder / "project.toml").write_text(settings + runs)


def mean_and_error(clone: Path) -> tuple[float, float]:
    """The error is from the means of blocks, each far longer than a spring's memory."""
    table = numpy.genfromtxt(clone / "globals.csv", delimiter=",", names=True)
    blocks = numpy.array_split(table["dU_dlambda"][table["time_ps"] > WARM_UP_PS], BLOCKS)
    means = [block.mean() for block in blocks]
    return float(numpy.mean(means)), float(numpy.std(means, ddof=1) / BLOCKS**0.5)


def main(server: Server, work: Path) -> None:
    nodes, weights = numpy.polynomial.legendre.leggauss(WINDOWS)
    prepare(work / "project", list((nodes + 1) / 2))
    server.project("add", work / "project")
    server.wait_for(NAME)
    server.project("export", NAME, work / "out")
    means, errors = numpy.array(
        [mean_and_error(work / f"out/RUN{run}/CLONE0") for run in range(WINDOWS)]
    ).T
    error = numpy.linalg.norm(weights * errors) / 2
    print(f"Simulated: {weights @ means / 2:.1f} +/- {error:.1f} kJ/mol")
    print(f"Exact:     {1.5 * SPRINGS * KT * numpy.log(STIFF / SOFT):.1f} kJ/mol")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Server(sys.argv[1]), Path(sys.argv[2]))
