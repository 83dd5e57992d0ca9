"""The examples, and what OpenMM's own package holds, from their files to an analysis."""

import os
import re
import subprocess
import sys

import mdtraj
import openmm
import pytest
from openmm import app

from rig import zoo
from rig.processes import BIN, ENVIRONMENT, ROOT, run, wait_for


def run_example(server, name, *arguments):
    server.network.client().start()
    work = server.network.folder / "work"
    command = [sys.executable, "-B", ROOT / f"examples/{name}.py", server.folder, work, *arguments]
    environment = ENVIRONMENT | {
        "PATH": f"{BIN}:{os.environ['PATH']}",
        "PYTHONPATH": ROOT / "python",
    }
    output = subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, text=True, check=True, timeout=600
    ).stdout
    print(output)
    assert len(command[2].read_text().splitlines()) < 60 and len(list(work.glob("*.png"))) == 1
    return output


def test_adaptive_sampling_goes_on_from_the_rarest_frames(alone):
    output = run_example(alone, "adaptive_sampling")
    assert re.findall(r"(\d+) frames", output) == ["60", "120", "180"]
    parents = [
        tuple(each["parent"][key] for key in ("run", "clone", "frame"))
        for each in alone.project("trialanine")["runs"][1:4]
    ]
    assert f"Branching from {parents}\n" in output


def test_the_hydration_example_runs_whole(alone):
    found = re.search(r"(\S+) \+/- (\S+) kJ", run_example(alone, "hydration", "150"))
    # So short a run gives only the order of magnitude.
    assert -20 < float(found[1]) < 60 and float(found[2]) > 0


def run_two_gens(server, project, steps):
    run(
        "foldpost",
        "project",
        "add",
        project,
        "--server",
        server.folder,
        "--name",
        "given",
        "--gens",
        2,
        "--steps",
        steps,
        timeout=600,
    )
    server.network.client().start()
    wait_for(
        lambda: (status := server.project("given"))["complete"] or status["units_failed"],
        "two gens",
        900,
    )
    assert server.project("given").get("last_failure") is None
    clone = server.export("given") / "RUN0/CLONE0"
    return mdtraj.load(clone / "trajectory.xtc", top=clone / "topology.pdb")


@pytest.mark.parametrize(
    "name", ["pme", *(pytest.param(each, marks=pytest.mark.slow) for each in ("gbsa", "rf"))]
)
def test_what_openmms_benchmark_serializes_is_added_unchanged(alone, tmp_path, name):
    command = [
        sys.executable,
        "-B",
        "benchmark.py",
        "--platform=CPU",
        f"--test={name}",
        "--seconds=0.01",
        f"--serialize={tmp_path}/written",
    ]
    subprocess.run(
        command, cwd=zoo.EXAMPLES / "benchmarks", env=ENVIRONMENT, check=True, capture_output=True
    )
    (project,) = (tmp_path / "written").iterdir()
    frames = run_two_gens(alone, project, 20)
    assert (frames.n_frames, frames.n_atoms) == (20, 2489)


def test_the_charmm_example_runs(alone, tmp_path):
    project = zoo.trialanine(
        tmp_path / "charmm", openmm.LangevinMiddleIntegrator(300, 1, 0.004), velocities=False
    )
    assert run_two_gens(alone, project, 100).xyz.shape == (20, 33, 3)


def test_the_amber_example_runs(alone, tmp_path):
    files = zoo.EXAMPLES / "python-examples"
    start = app.AmberInpcrdFile(str(files / "input.inpcrd"))
    structure = app.AmberPrmtopFile(
        str(files / "input.prmtop"), periodicBoxVectors=start.boxVectors
    )
    system = structure.createSystem(app.PME, constraints=app.HBonds)
    project = zoo.write(
        tmp_path / "amber", system, openmm.LangevinMiddleIntegrator(300, 1, 0.004), start.positions
    )
    assert run_two_gens(alone, project, 20).xyz.shape == (20, system.getNumParticles(), 3)
