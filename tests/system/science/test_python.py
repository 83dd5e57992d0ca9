"""The Python package: as it is installed, and what it lets through to a server."""

import os
import re
import shutil
import subprocess
import sys

import numpy
import openmm
import pytest
from openmm import unit

import foldpost
from rig import wire, zoo
from rig.processes import BIN, BUILD, ENVIRONMENT, ROOT, build, run
from rig.systems import langevin, load_xml, write_argon

VERSION = run("foldpost", "--version").stdout.split()[1]


def from_the_archive(folder):
    build("server-archive")
    name = f"foldpost-server-{VERSION}"
    shutil.unpack_archive(BUILD / f"dist/{name}.tar.gz", folder, filter="tar")
    return folder / name, folder / name / "bin"


def from_git(folder):
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns("build", ".*", "__pycache__"))
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], ["commit", "--message=All"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    return f"git+file://{folder}", BIN


@pytest.mark.skipif("FOLDPOST_SANITIZE" in os.environ, reason="the archive is of the plain build")
@pytest.mark.parametrize(
    "fetch", [from_the_archive, pytest.param(from_git, marks=pytest.mark.slow)]
)
def test_the_installed_package_runs_the_scientists_guide(network, tmp_path, fetch):
    source, tools = fetch(tmp_path / "source")
    site = tmp_path / "site"
    # The toolchain has what it depends on.
    offline = ["--no-build-isolation", "--no-deps", "--no-index", "--no-cache-dir"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *offline, "--target", site, source], check=True
    )
    assert (site / f"foldpost-{VERSION}.dist-info").exists()
    assert (site / "foldpost/py.typed").exists()

    alpha = network.add("alpha", "work")
    alpha.start()
    network.client().start()
    guide = (ROOT / "docs/scientists/guide.md").read_text()
    output = subprocess.run(
        [sys.executable, "-W", "error::UserWarning", "-"],
        input="".join(re.findall(r"```python\n(.*?)```", guide, re.DOTALL)),
        cwd=alpha.folder.parent,
        env=ENVIRONMENT | {"PATH": f"{tools}:{os.environ['PATH']}", "PYTHONPATH": site},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        timeout=900,
    ).stdout
    radii = re.findall(r"^0 [01] 20 (\S+)$", output, re.MULTILINE)
    assert list(map(float, radii)) == pytest.approx([0.95, 0.95], abs=0.05)
    results = foldpost.Results(alpha.folder.parent / "mine-out")
    assert results.clones() == [(0, 0), (0, 1), (1, 0)]
    assert list(results.table("series")["step"]) == list(range(5, 101, 5)) * 3
    assert [each.name for each in results.trajectory(1, 0).topology.residues][:2] == ["LEU", "SER"]
    assert alpha.status()["projects"] == []


@pytest.fixture
def server(alone):
    return foldpost.Server(alone.folder, tool=BIN / "foldpost")


def context_of(folder, integrator=None):
    context = openmm.Context(
        load_xml(folder / "system.xml"),
        integrator or langevin(),
        openmm.Platform.getPlatform("Reference"),
    )
    context.setState(load_xml(folder / "state.xml"))
    return context


def test_a_context_goes_as_it_is_now(alone, server, host, tmp_path):
    integrator = zoo.counting_integrator()
    context = context_of(write_argon(tmp_path / "argon", forces=[zoo.spring()]), integrator)
    (parameter,) = context.getParameters()
    context.setParameter(parameter, 0.25)
    integrator.step(7)
    options = {"steps": 10, "frame_steps": 10, "frame_atoms": range(3), "description": "-1 °C"}
    project = server.submit("now", context, keep_velocities=True, **options)
    host.complete(alone)
    project.wait()
    results = project.export(tmp_path / "out")

    integrator.step(10)
    (row,) = results.table("globals").to_dict("records")
    assert row[integrator.getGlobalVariableName(0)] == integrator.getGlobalVariable(0) == 17
    assert results.run(0)["parameters"] == {parameter: 0.25}
    assert results.trajectory(0, 0).n_atoms == 3
    assert project.status()["settings"]["description"] == "-1 °C"


def test_runs_windows_and_states_are_steered(alone, server, host, tmp_path):
    context = context_of(write_argon(tmp_path / "argon", forces=[zoo.spring()]))
    (parameter,) = context.getParameters()
    states = []
    for _ in range(2):
        context.getIntegrator().step(20)
        states.append(context.getState(positions=True))
    start = foldpost.Run(context.getSystem(), context.getIntegrator(), states)
    windows = [{parameter: 1}, {parameter: 2 * unit.kilojoule_per_mole}]
    project = server.submit("windows", start, windows=windows, steps=20)
    for _ in range(4):
        host.complete(alone)
    u_kn, counts = project.export(tmp_path / "out").reduced_potentials()
    assert (u_kn.shape, list(counts)) == ((2, 40), [20, 20])

    project.add_runs(states[:1], like=1)
    project.add_runs(states[:1], like=1, windows=[{parameter: 3}])
    project.branch(frames=[(0, 1, 3)], set={parameter: 2}, clones=1)
    project.set(credit=7, timeout="3h")
    project.stop((2, 0))
    status = server.project("windows").status()
    assert [each["parameters"][parameter] for each in status["runs"]] == [1, 2, 2, 3, 2]
    assert (status["settings"]["credit"], len(project.trajectories())) == (7, 7)
    project.pause()
    with pytest.raises(foldpost.FoldpostError, match="cannot finish, as .*paused"):
        project.wait()
    project.resume()
    with pytest.raises(TimeoutError):
        project.wait(timeout_s=0)
    with pytest.raises(foldpost.FoldpostError, match="'--stepz=5' is not expected"):
        project.set(stepz=5)
    assert server.projects() == [project]


def test_what_the_serializer_drops_is_carried(alone, server, host, tmp_path):
    integrator = zoo.drude()
    integrator.setMaxDrudeDistance(0.009)
    context = context_of(
        zoo.water(tmp_path / "drude", "swm4ndp", integrator=zoo.drude()), integrator
    )
    server.submit("drude", context, steps=20)
    positions = wire.State(host.work(alone).files["state"]).positions
    (force,) = (each for each in context.getSystem().getForces() if type(each) is openmm.DrudeForce)
    drudes, parents = numpy.array(
        [force.getParticleParameters(each)[:2] for each in range(force.getNumParticles())]
    ).T
    assert numpy.linalg.norm(positions[drudes] - positions[parents], axis=1).max() < 0.0091


def test_what_would_not_reach_a_volunteer_is_refused(argon):
    class Annealing(openmm.LangevinMiddleIntegrator):
        def step(self, steps):
            self.setTemperature(self.getTemperature() * 0.99)
            super().step(steps)

    changed = [context_of(argon) for _ in range(4)]
    restraint = openmm.CustomExternalForce("50 * (x^2 + y^2 + z^2)")
    restraint.addParticle(0)
    changed[0].getSystem().addForce(zoo.spring())
    changed[1].getSystem().addForce(restraint)
    changed[2].getSystem().setParticleMass(4, 100)
    changed[3].getSystem().addConstraint(0, 1, 0.4)
    server = foldpost.Server("none", tool=BIN / "foldpost")
    for source, message in [
        (context_of(argon, Annealing(100, 1, 0.002)), r"has a step\(\) in Python"),
        *((each, "call context.reinitialize") for each in changed),
        (load_xml(argon / "system.xml"), "not a System"),
    ]:
        with pytest.raises(foldpost.FoldpostError, match=message):
            server.dry_run(source)
    with pytest.raises(foldpost.FoldpostError, match="put the server archive's bin folder"):
        foldpost.Server("none", tool="no-such-tool").projects()


def test_quantities_mean_what_they_do_to_openmm(tmp_path):
    barostat = openmm.MonteCarloBarostat(1, 120)
    context = context_of(write_argon(tmp_path / "argon", forces=[barostat, zoo.spring()]))
    windows = [
        {"MonteCarloPressure": 2 * unit.atmosphere},
        {"MonteCarloTemperature": 150 * unit.kelvin},
    ]
    options = {"unit_time": 2 * unit.minute, "set": {"lambda": 7}, "frame_atoms": (1, 2, 3)}
    server = foldpost.Server("none", tool=BIN / "foldpost")
    forecast = server.dry_run(context, windows=windows, **options)
    first, second = forecast["runs"]
    assert first["parameters"]["MonteCarloPressure"] == pytest.approx(2.0265)
    assert (first["parameters"]["lambda"], first["frame_atoms"]) == (7, 3)
    assert forecast["unit"]["reference_s"] == pytest.approx(120, rel=0.05)
    assert (first.get("own_state"), second.get("own_state")) == (0, None)
    assert (
        "states"
        not in server.dry_run(context, windows=windows, reduced_potentials=False)["runs"][0]
    )
