"""The tables of energies, variables and reduced potentials."""

import numpy
import openmm
import pandas
import pymbar
import pytest
from openmm import unit

from rig import zoo
from rig.host import Host
from rig.processes import wait_for
from rig.systems import STEP_PS, TEMPERATURE_K, langevin, load_xml, write_argon, write_project

GAS_CONSTANT = 0.00831446261815324
CENTRES = [0.4, 0.5, 0.6]


def write_umbrellas(folder):
    distance = openmm.CustomBondForce("r")
    distance.addBond(0, 1)
    umbrella = openmm.CustomCVForce("500 * (r - centre)^2")
    umbrella.addCollectiveVariable("r", distance)
    umbrella.addGlobalParameter("centre", 0.4)
    umbrella.setForceGroup(2)
    write_argon(folder, forces=[umbrella, openmm.MonteCarloBarostat(200, TEMPERATURE_K, 10)])
    sections = "".join(f"[run.{run}]\ncentre = {each}\n" for run, each in enumerate(CENTRES))
    (folder / "project.toml").write_text("energy_groups = [2]\nseries_steps = 30\n" + sections)
    return folder


def test_the_series_has_what_openmm_reports_and_every_row_once(alone, tmp_path):
    project = write_umbrellas(tmp_path / "umbrellas")
    alone.add_project(project, steps=600)
    for run in (0, 1):
        alone.staff("project", "stop", "argon", f"{run}/0")
    for steps, resumes_at in ((100, [60]), (80, [1, 79]), (None, [200])):
        host = Host()
        result = host.compute(host.take(alone), steps, resumes_at)
        assert host.complete(alone, result)["outcome"] == "used"
        clone = alone.export() / "RUN2/CLONE0"
    series, reduced = (
        pandas.read_csv(clone / f"{name}.csv") for name in ("series", "reduced_potentials")
    )
    assert list(series["step"]) == list(reduced["step"]) == list(range(30, 601, 30))

    context = openmm.Context(load_xml(project / "system.xml"), langevin())
    context.setState(load_xml(clone / "state.xml"))
    end = context.getState(energy=True, positions=True)
    r = numpy.linalg.norm(numpy.subtract(*end.getPositions(asNumpy=True)._value[:2]))
    volume, kinetic = end.getPeriodicBoxVolume(), end.getKineticEnergy()._value
    assert dict(series.iloc[-1]) == pytest.approx(
        {
            "step": 600,
            "time_ps": 600 * STEP_PS,
            "potential_kj_mol": end.getPotentialEnergy()._value,
            "kinetic_kj_mol": kinetic,
            "temperature_k": 2 * kinetic / (3 * 64 * GAS_CONSTANT),
            "volume_nm3": volume._value,
            "group2_kj_mol": 500 * (r - 0.6) ** 2,
            "cv_r": r,
        },
        rel=1e-4,
        abs=1e-4,
    )
    work = 200 * unit.bar * volume * unit.AVOGADRO_CONSTANT_NA
    for run, centre in enumerate(CENTRES):
        context.setParameter("centre", centre)
        energy = context.getState(energy=True).getPotentialEnergy() + work
        kt = unit.MOLAR_GAS_CONSTANT_R * TEMPERATURE_K * unit.kelvin
        assert reduced[f"run{run}_kt"].iloc[-1] == pytest.approx(energy / kt, abs=0.01)


def test_a_false_series_makes_its_result_invalid(alone, tmp_path):
    alone.add_project(write_umbrellas(tmp_path / "umbrellas"), steps=90)
    names = ["time", *alone.project()["runs"][0]["series"]]

    def adding(amount, row, *columns):
        def change(rows):
            rows[row, [names.index(each) if each in names else each for each in columns]] += amount
            return rows

        return change

    for change, reason in [
        (lambda rows: rows[:-1], "its series file has"),
        (lambda rows: rows[[0, 0, 2]], "a row of its series is at"),
        (adding(numpy.nan, 0, "potential_kj_mol"), "has nan for potential_kj_mol"),
        (adding(5, 1, "temperature_k"), "for a temperature"),
        (adding(50, 1, "potential_kj_mol"), "for a reduced potential in its own state"),
        (adding(0.01, -1, "volume_nm3"), "for the last volume"),
        (adding(0.1, -1, "cv_r"), "for cv_r"),
        (adding(50, -1, "group2_kj_mol"), "for group2_kj_mol"),
        (adding(50, -1, -3, -2, -1), "reduced potential"),
    ]:
        alone.staff("project", "resume", "argon")
        host = Host()
        result = host.work(alone)
        rows = change(numpy.frombuffer(result.files["series"]).reshape(3, -1).copy())
        verdict = host.complete(alone, result.changed({"series": rows.tobytes()}))
        assert verdict["outcome"] == "invalid" and reason in verdict["reason"]


def write_springs(folder, count, stiffnesses):
    system = openmm.System()
    springs = openmm.CustomExternalForce("k / 2 * (x^2 + y^2 + z^2)")
    springs.addGlobalParameter("k", stiffnesses[0])
    for _ in range(count):
        springs.addParticle(system.addParticle(12))
    system.addForce(springs)
    # It samples a spring's positions exactly, whatever its step.
    integrator = openmm.LangevinMiddleIntegrator(300, 20, 0.02)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatform("Reference"))
    context.setPositions([(0.05, 0, 0)] * count)
    write_project(folder, system, integrator, context.getState(positions=True))
    sections = "".join(f"[run.{run}]\nk = {each}\n" for run, each in enumerate(stiffnesses))
    (folder / "project.toml").write_text(sections)
    return folder


@pytest.mark.parametrize("errors_allowed", [5, pytest.param(3, marks=pytest.mark.slow)])
def test_pymbar_gets_the_exact_free_energy_from_the_export(pair, tmp_path, errors_allowed):
    """Seeds are fresh, so one honest run in 370 is over three standard errors off."""
    origin, steps = pair[0], 120_000
    project = write_springs(tmp_path / "springs", 4, [1000, 1600, 2500, 4000])
    origin.add_project(project, steps=steps, frame_steps=steps // 10, series_steps=100)
    client = origin.network.client()
    client.set(duty=25)
    client.start()
    for _ in range(2):
        client.wait_for_steps(steps // 50)
        client.command("hand-back")
        client.command("resume")
    client.set(duty=None)
    wait_for(lambda: origin.project()["complete"], "the project to complete", 300)
    assert origin.project()["units_used"] > 4

    tables = [
        pandas.read_csv(path)
        for path in sorted(origin.export().glob("RUN*/CLONE0/reduced_potentials.csv"))
    ]
    assert [list(table["step"]) for table in tables] == [list(range(100, steps + 1, 100))] * 4
    u_kn = pandas.concat(tables).filter(like="_kt").to_numpy().T
    found = pymbar.MBAR(u_kn, [len(each) for each in tables]).compute_free_energy_differences()
    simulated, error, exact = found["Delta_f"][0, -1], found["dDelta_f"][0, -1], 6 * numpy.log(4)
    print(f"{simulated:.3f} +/- {error:.3f} kT, against {exact:.3f}")
    assert abs(simulated - exact) < errors_allowed * error < 0.03 * exact


def test_runs_are_states_only_of_one_system(alone, host, tmp_path):
    project = tmp_path / "ladder"
    for run, kelvin in enumerate((100, 150)):
        write_argon(project / f"RUN{run}", openmm.LangevinMiddleIntegrator(kelvin, 5, STEP_PS))
    assert [each["own_state"] for each in alone.add_project(project)["runs"]] == [0, 1]
    host.complete(alone)
    clone = alone.export() / "RUN0/CLONE0"
    potential = pandas.read_csv(clone / "series.csv")["potential_kj_mol"]
    assert list(pandas.read_csv(clone / "reduced_potentials.csv")["run1_kt"]) == pytest.approx(
        list(potential / (GAS_CONSTANT * 150))
    )
    assert alone.staff("project", "add-runs", "argon", "--from=0/0/0")["runs"][2]["own_state"] == 0

    write_argon(project / "RUN2", forces=[zoo.spring()])
    assert "states" not in alone.add_project(project, "mixed")["runs"][0]
    adding = "project", "add", project, "--name=more"
    assert "run 0 and run 2 differ" in alone.complaint(*adding, "--reduced-potentials=on")
    assert "no force of" in alone.complaint(*adding, "--energy-groups=4")


def test_globals_are_rows_or_a_refusal_and_every_column_has_its_own_name(alone, host, argon):
    adding = "project", "add", argon, "--name=plain", "--globals-steps=10"
    assert "integrator.xml has none" in alone.complaint(*adding)

    def counting():
        integrator = zoo.counting_integrator()
        integrator.addGlobalVariable("step", 0)
        integrator.addComputeGlobal("step", "step + 2")
        return integrator

    compound = openmm.CompoundIntegrator()
    compound.addIntegrator(langevin())
    compound.addIntegrator(counting())
    compound.setCurrentIntegrator(1)
    for name, integrator, column in [
        ("custom", counting(), "step_variable"),
        ("compound", compound, "integrator1_step"),
    ]:
        alone.add_project(
            write_argon(alone.network.folder / name, integrator), name, globals_steps=40
        )
        host.complete(alone)
        table = pandas.read_csv(alone.export(name) / "RUN0/CLONE0/globals.csv")
        assert list(table[column]) == list(2 * table["step"]) == [80, 160, 240, 320, 400]
