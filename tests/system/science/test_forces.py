"""The forces by which results and devices are judged are those of an ordinary OpenMM context."""

import json

import openmm
import pytest
from openmm import app

from rig import zoo
from rig.core_runs import Imported
from rig.processes import run


def repulsion_like(pairs):
    """A second force on the same list of neighbours, with a longer cutoff."""
    force = openmm.CustomNonbondedForce("1 / r")
    force.setNonbondedMethod(force.CutoffPeriodic)
    force.setCutoffDistance(0.9)
    for _ in range(pairs.getNumParticles()):
        force.addParticle()
    for index in range(pairs.getNumExceptions()):
        force.addExclusion(*pairs.getExceptionParameters(index)[:2])
    return force


@pytest.mark.parametrize(
    ("shape", "method"),
    [
        ("cube", app.CutoffNonPeriodic),
        ("cube", app.LJPME),
        ("dodecahedron", app.PME),
        ("octahedron", app.CutoffPeriodic),
    ],
    ids=str,
)
def test_a_list_of_neighbours_with_no_margin_misses_no_pair(tmp_path, shape, method):
    box, tip3p = app.Modeller(app.Topology(), []), app.ForceField("tip3p.xml")
    box.addSolvent(tip3p, numAdded=1000, boxShape=shape)
    system = tip3p.createSystem(box.topology, method, nonbondedCutoff=0.8)
    if method == app.CutoffPeriodic:
        [pairs] = (each for each in system.getForces() if isinstance(each, openmm.NonbondedForce))
        system.addForce(repulsion_like(pairs))
    water = Imported(zoo.write(tmp_path, system, zoo.langevin(), box.positions, minimize=10))
    job = {"inputs": water.inputs, "device": "cpu", "precision": "mixed", "baseline": "cpu"}
    found = json.loads(run("foldpost-core", "compare", input=json.dumps(job)).stdout)["result"]
    print(found)
    # One pair that is missed at the cutoff would give 0.02 with the second force.
    assert found["force_rmse"] < 0.005
    assert found["baseline_energy"] == pytest.approx(found["energy"], abs=0.1)
