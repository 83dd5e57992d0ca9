"""What runs is what the scientist's own script would have run, or the import says why not."""

import gzip
import json
import os
import resource
import shutil

import numpy
import openmm
import pandas
import pytest

from rig import wire, zoo
from rig.core_runs import Imported
from rig.processes import error_of, run
from rig.systems import STEP_PS, TEMPERATURE_K, langevin, load_xml, write_argon


def try_out(project, *flags):
    """What would be added, and what is said on the way."""
    done = run("foldpost", "project", "add", project, "--name=any", "--dry-run", "--json", *flags)
    return json.loads(done.stdout), done.stderr


def refusal(project, *flags):
    return error_of("foldpost", "project", "add", project, "--name=any", "--dry-run", *flags)


def plain_context(project, integrator=None, forces=(), state="state.xml"):
    system = load_xml(project / "system.xml")
    for force in forces:
        system.addForce(force)
    integrator = integrator or load_xml(project / "integrator.xml")
    platform = openmm.Platform.getPlatform("CPU")
    context = openmm.Context(system, integrator, platform, {"Threads": "1"})
    context.setState(load_xml(project / state))
    return context


def save_state_after_a_run(project, integrator, forces=()):
    """With all that Simulation.saveState writes."""
    context = plain_context(project, integrator, forces)
    integrator.step(20)
    state = context.getState(
        positions=True, velocities=True, parameters=True, integratorParameters=True
    )
    (project / "state.xml").write_text(openmm.XmlSerializer.serialize(state))


def mts(kelvin):
    return openmm.MTSLangevinIntegrator(kelvin, 20, STEP_PS, [(0, 1)])


@pytest.mark.parametrize("kind", zoo.KINDS)
def test_an_import_is_what_plain_openmm_makes_of_the_same_files(tmp_path, kind):
    project = zoo.KINDS[kind](tmp_path / kind)
    imported, context = Imported(project), plain_context(project)
    plain = context.getState(positions=True, energy=True, forces=True)
    system, integrator = imported.load("system"), imported.load("integrator")
    serialize = openmm.XmlSerializer.serialize
    assert serialize(integrator) == serialize(load_xml(project / "integrator.xml"))
    assert [type(each) for each in system.getForces()] == [
        type(each) for each in context.getSystem().getForces()
    ]
    assert imported.facts["parameters"] == dict(context.getParameters())
    assert imported.facts["start_energy"] == pytest.approx(
        plain.getPotentialEnergy()._value, rel=1e-4, abs=1e-3
    )
    start = imported.state()
    assert start.positions == pytest.approx(plain.getPositions(asNumpy=True)._value, abs=1e-6)
    again = openmm.Context(system, integrator, context.getPlatform(), {"Threads": "1"})
    again.setPositions(start.positions)
    ours, theirs = (
        each.getForces(asNumpy=True)._value for each in (again.getState(forces=True), plain)
    )
    assert numpy.linalg.norm(ours - theirs) <= 1e-3 * numpy.linalg.norm(theirs) + 1e-3


def test_a_state_may_not_change_the_integrators_temperature_unasked(alone, host, tmp_path):
    project = write_argon(tmp_path / "mts", mts(200), side=6)
    save_state_after_a_run(project, mts(120))
    message = refusal(project)
    assert "state.xml" in message and "kT to 0.997736, which is 1.66289 in" in message
    for winner, kelvin in (("integrator", 200), ("state", 120)):
        added = alone.add_project(project, winner, variables=winner, steps=2000)
        assert added["runs"][0]["temperature"] == pytest.approx(kelvin)
        host.complete(alone)
        series = pandas.read_csv(alone.export(winner) / "RUN0/CLONE0/series.csv")
        assert series["temperature_k"].mean() == pytest.approx(kelvin, rel=0.06)


@pytest.mark.parametrize("own", [langevin, zoo.counting_integrator])
def test_what_a_state_has_of_another_simulation_is_left_out_with_a_note(tmp_path, own):
    project = write_argon(tmp_path / "other", own())
    save_state_after_a_run(project, mts(300), [openmm.MonteCarloBarostat(1, 300, 5)])
    found, notes = try_out(project)
    assert "saved under another integrator, whose variables are left out" in notes
    assert "the system has no such: MonteCarloPressure, MonteCarloTemperature" in notes
    assert "parameters" not in found["runs"][0] or not found["runs"][0]["parameters"]


def test_a_force_that_only_measures_moves_nothing(alone, host, argon, tmp_path):
    gauge = openmm.CustomExternalForce("1e7 * x")
    gauge.addParticle(63)
    gauge.setForceGroup(1)
    integrator = openmm.VerletIntegrator(STEP_PS)
    integrator.setIntegrationForceGroups({0})
    project = write_argon(tmp_path / "gauged", integrator, [gauge])
    added = alone.add_project(project, temperature=TEMPERATURE_K, energy_groups=1)
    without = plain_context(argon).getState(energy=True).getPotentialEnergy()._value
    assert added["runs"][0]["start_energy"] == pytest.approx(without, abs=1e-3)
    result = host.work(alone)
    assert host.complete(alone, result)["outcome"] == "used"
    end = wire.State(result.files["state"])
    assert abs(end.velocities).max() < 1
    last = pandas.read_csv(alone.export() / "RUN0/CLONE0/series.csv").iloc[-1]
    assert last["group1_kj_mol"] == pytest.approx(1e7 * end.positions[63, 0], rel=1e-5)
    assert last["potential_kj_mol"] < 0


def test_with_kept_velocities_two_gens_are_plain_openmms_run(alone, host, tmp_path):
    project = zoo.water(tmp_path / "nve", integrator=openmm.VerletIntegrator(0.001))
    assert "would be alike" in refusal(project, "--keep-velocities", "--clones=2")
    context = plain_context(project)
    context.getIntegrator().step(100)
    plain = context.getState(positions=True).getPositions(asNumpy=True)._value
    # The second project repeats the first, and is no copy for that.
    for name in ("trial", "real"):
        alone.add_project(project, name, gens=2, steps=50, keep_velocities=True)
        assert [host.complete(alone)["outcome"] for _ in range(2)] == ["used"] * 2
    ours = load_xml(alone.export("real") / "RUN0/CLONE0/state.xml").getPositions(asNumpy=True)
    print(f"Largest difference: {abs(ours._value - plain).max():.1e} nm")
    assert abs(ours._value - plain).max() < 1e-4

    still = write_argon(tmp_path / "still", velocities=False)
    assert "has no velocities to keep" in refusal(still, "--keep-velocities")


def test_a_folding_at_home_folder_with_a_state_for_each_clone(alone, host, tmp_path):
    project = tmp_path / "p1234"
    starts = []
    for clone in range(3):
        folder = write_argon(project / f"RUN0/CLONE{clone}", openmm.VerletIntegrator(STEP_PS))
        save_state_after_a_run(folder, langevin() if clone == 0 else mts(100 + clone))
        starts.append(load_xml(folder / "state.xml"))
        for name in ("system.xml", "integrator.xml"):
            (folder / name).rename(project / name)
    (project / "core.xml").write_text(
        '<config><xtcAtoms v="[0, 1, 2]"/><numSteps v="100"/><trrFreq v="0"/></config>'
    )
    added = alone.staff("project", "add", project, "--name=argon", "--keep-velocities")
    assert (added["trajectories"], added["runs"][0]["frame_atoms"]) == (3, 3)
    for _ in starts:
        ticket = wire.fields(host.take(alone))
        digest = next(file["sha256"] for file in ticket["inputs"] if file["name"] == "state")
        given, start = wire.State(host.inputs[digest]), starts[ticket["unit"]["clone"]]
        assert "draw_velocities_at" not in ticket["unit"]
        assert (given.positions == start.getPositions(asNumpy=True)._value).all()
        assert (given.velocities == start.getVelocities(asNumpy=True)._value).all()
    alone.network.audit()

    assert "has 3 CLONE folders, but clones is 5" in refusal(project, "--clones=5")
    shutil.copy(write_argon(tmp_path / "other") / "integrator.xml", project / "RUN0/CLONE1")
    assert "CLONE1/integrator.xml" in refusal(project)


def test_minimize_is_honoured(tmp_path):
    project = zoo.KINDS["not-minimized"](tmp_path / "strained")
    context = plain_context(project)
    before = context.getState(energy=True).getPotentialEnergy()._value
    openmm.LocalEnergyMinimizer.minimize(context)
    after = context.getState(energy=True).getPotentialEnergy()._value
    (project / "core.xml").write_text('<config><minimize v="1"/></config>')
    energy = try_out(project)[0]["runs"][0]["start_energy"]
    assert energy == pytest.approx(after, abs=0.1 * (before - after))


def test_a_file_that_would_be_passed_over_stops_the_import(argon, tmp_path):
    for number, (name, contents, message) in enumerate(
        [
            ("RUN0/project.toml", "steps = 5", "would not be read: put its settings in"),
            ("project.toml.txt", "steps = 5", "would not be read: name it project.toml"),
            ("RUN0/Core.xml", "<config/>", "would not be read: name it core.xml"),
            ("RUN0/clone_1/state.xml", "", "has CLONE1 but no CLONE0"),
            ("RUNS/RUN0/state.xml", "", "beside its folder RUNS"),
            ("core.xml", '<config><trrFreq v="5"/></config>', "set trrFreq to 0"),
            ("core.xml", '<config><xtcMaxAtom v="5"/></config>', "give xtcAtoms a range"),
            ("core.xml", '<config><numsteps v="5"/></config>', "numsteps is unknown"),
            ("core.xml", '<c><xtcFreq v="5"/><xtcFreq v="6"/></c>', "two values for xtcFreq"),
            ("core.xml", '<config><globalVarFreq v="5"/></config>', "use --series-steps"),
        ]
    ):
        project = shutil.copytree(argon, tmp_path / f"{number}/RUN0").parent
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(contents)
        assert message in refusal(project)
    project = shutil.copytree(argon, tmp_path / "spare/run_0").parent
    (project / "run_0/equilibrated.xml").touch()
    assert "No run uses run_0/equilibrated.xml." in try_out(f"{project}/")[1]


def amoeba_argon(folder):
    pairs = openmm.AmoebaVdwForce()
    for atom in range(64):
        pairs.addParticle(atom, 0.38, 1, 0)
    pairs.setNonbondedMethod(pairs.CutoffPeriodic)
    pairs.setCutoffDistance(0.55)
    return write_argon(folder, forces=[pairs])


def test_a_setting_that_openmms_serializer_drops_must_be_given(tmp_path):
    project = amoeba_argon(tmp_path / "amoeba")
    assert 'add useDispersionCorrection="1"' in refusal(project)
    written, context = (project / "system.xml").read_text(), plain_context(project)
    pairs = next(f for f in context.getSystem().getForces() if isinstance(f, openmm.AmoebaVdwForce))
    pairs.setUseDispersionCorrection(False)
    corrected = context.getState(energy=True).getPotentialEnergy()._value
    context.reinitialize(preserveState=True)
    plain = context.getState(energy=True).getPotentialEnergy()._value
    kind = 'type="AmoebaVdwForce"'
    (project / "system.xml").write_text(
        written.replace(kind, f'useDispersionCorrection="0" {kind}')
    )
    imported = Imported(project)
    job = imported.job(tmp_path, 1, "cpu")
    result = json.loads(run("foldpost-core", "run", input=json.dumps(job)).stdout.splitlines()[-1])[
        "result"
    ]
    assert result["energies"]["start_potential"] == pytest.approx(plain, abs=0.1)
    assert abs(plain - corrected) > 10 and "result" in imported.check(job, result)


def test_a_drude_integrator_runs_as_it_was_set_or_not_at_all(alone, host, tmp_path):
    integrator = zoo.drude()
    integrator.setMaxDrudeDistance(0.009)
    project = zoo.water(tmp_path / "drude", "swm4ndp", integrator=integrator)
    alone.add_project(project, steps=20)
    positions = wire.State(host.work(alone).files["state"]).positions
    system = load_xml(project / "system.xml")
    force = next(each for each in system.getForces() if "Drude" in each.getName())
    drudes, parents = numpy.array(
        [force.getParticleParameters(each)[:2] for each in range(force.getNumParticles())]
    ).T
    assert numpy.linalg.norm(positions[drudes] - positions[parents], axis=1).max() < 0.0091

    for other, message in [
        (integrator, 'add maxDrudeDistance="0.02"'),
        (openmm.DrudeNoseHooverIntegrator(300, 5, 1, 20, 0.001), "use a DrudeLangevinIntegrator"),
    ]:
        (project / "integrator.xml").write_text(openmm.XmlSerializer.serialize(other))
        assert message in refusal(project)


def test_a_dry_run_foretells_a_unit_and_sends_nothing(alone, host, tmp_path):
    project = zoo.water(tmp_path / "water")
    flags = ["--steps=200", "--clones=3", "--gens=2"]
    forecast, _ = try_out(project, "--server", alone.folder, *flags)
    assert alone.status()["projects"] == [] and list(alone.folder.glob("blobs/*/*")) == []
    added = alone.staff("project", "add", project, "--name=water", *flags)
    result, unit = host.work(alone), forecast["unit"]
    assert (forecast["units"], unit["ns"]) == (6, pytest.approx(0.0004))
    assert unit["credit"] == added["settings"]["credit"]
    assert unit["reference_s"] == pytest.approx(200 * added["step_cost_s"])
    assert unit["result_bytes"] == pytest.approx(len(result.stream), rel=0.05)
    assert unit["input_bytes"] == sum(file["size"] for file in wire.fields(result.ticket)["inputs"])

    timed = try_out(project, "--unit-time=2h")[0]["unit"]
    assert timed["reference_s"] == pytest.approx(7200, rel=0.05)
    assert "raise --timeout" in refusal(project, "--unit-time=20h")
    assert "not both" in refusal(project, "--unit-time=2h", "--steps=5")


def test_with_json_an_error_is_json_too(argon):
    for flags, status, message in [(["--name=a b"], 1, "name"), (["--nme=a"], 2, "'--nme=a'")]:
        done = run("foldpost", "project", "add", argon, "--dry-run", "--json", *flags, check=False)
        assert done.returncode == status and message in json.loads(done.stdout)["error"]


@pytest.mark.skipif("FOLDPOST_SANITIZE" in os.environ, reason="sanitizers reserve terabytes")
def test_running_out_of_memory_is_said_in_words(argon, tmp_path):
    project = shutil.copytree(argon, tmp_path / "padded")
    system = (project / "system.xml").read_bytes()
    (project / "system.xml").unlink()
    (project / "system.xml.gz").write_bytes(
        gzip.compress(system) + gzip.compress(b" " * 2**24) * 100
    )
    done = run(
        "foldpost",
        *("project", "add", project, "--name=padded", "--dry-run"),
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)),
    )
    assert done.returncode == 1 and "out of memory" in done.stderr
