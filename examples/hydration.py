"""The hydration free energy of methane, by MBAR. The measured value is 8.4 kJ/mol.

python hydration.py SERVER NEW_FOLDER [STEPS_IN_A_WINDOW]
"""

import sys
from pathlib import Path

import numpy
import openmm
import pymbar
from matplotlib import pyplot
from openmm import app

import foldpost

SERVER, OUT, STEPS = sys.argv[1], Path(sys.argv[2]), int((sys.argv[3:] or ["100000"])[0])
KELVIN, STEP_PS, LAMBDAS = 298, 0.002, [0, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1]

water, tip3p = app.Modeller(app.Topology(), []), app.ForceField("tip3p.xml")
water.addSolvent(tip3p, boxSize=openmm.Vec3(2.1, 2.1, 2.1))
system = tip3p.createSystem(water.topology, app.PME, nonbondedCutoff=0.9)
system.addForce(openmm.MonteCarloBarostat(1, KELVIN))
oxygens = [atom.index for atom in water.topology.atoms() if atom.name == "O"]

# OPLS's united-atom methane. It meets the water only through a soft core, which lambda turns on.
methane = system.addParticle(16.04)
pairs = next(force for force in system.getForces() if isinstance(force, openmm.NonbondedForce))
pairs.addParticle(0, 1, 0)
soft = openmm.CustomNonbondedForce("4*0.8845*lambda*x*(x-1); x=1/((1-lambda)/2+(r/0.3428)^6)")
soft.addGlobalParameter("lambda", 1)
for _ in range(system.getNumParticles()):
    soft.addParticle()
for index in range(pairs.getNumExceptions()):
    soft.addExclusion(*pairs.getExceptionParameters(index)[:2])
soft.addInteractionGroup([methane], oxygens)
soft.setNonbondedMethod(soft.CutoffPeriodic)
soft.setCutoffDistance(0.9)
soft.setUseLongRangeCorrection(True)
system.addForce(soft)
context = openmm.Context(system, openmm.LangevinMiddleIntegrator(KELVIN, 2, STEP_PS))
context.setPositions([*water.positions._value, (1, 1, 1)])
openmm.LocalEnergyMinimizer.minimize(context, maxIterations=200)

windows = [{"lambda": each} for each in LAMBDAS]
project = foldpost.Server(SERVER).submit(
    "methane", context, windows=windows, steps=STEPS, series_steps=min(STEPS // 10, 250)
)
project.wait()
u_kn, N_k = project.export(OUT).reduced_potentials(after_ps=STEPS * STEP_PS / 10)
found = pymbar.MBAR(u_kn, N_k).compute_free_energy_differences()
energies, errors = numpy.array([found["Delta_f"][0], found["dDelta_f"][0]]) * 0.0083145 * KELVIN
print(f"Hydration free energy: {energies[-1]:.1f} +/- {errors[-1]:.1f} kJ/mol")
pyplot.errorbar(LAMBDAS, energies, errors, marker="o")
pyplot.gca().set(xlabel="λ", ylabel="Free energy (kJ/mol)", title="Growing methane in water")
pyplot.savefig(OUT / "hydration.png")
