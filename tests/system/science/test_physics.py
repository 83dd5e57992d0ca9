"""Cutting a trajectory into units, hand-backs and resumes does not change its physics."""

import csv
import random

import numpy
import openmm
import pytest

from rig import zoo
from rig.host import Host
from rig.systems import STEP_PS, TEMPERATURE_K, write_argon

GAS_CONSTANT = 0.00831446261815324


def run_in_pieces(server, units):
    """Each unit on a new host, which resumes it once and hands it back early. Gives units.csv."""
    chance = random.Random(1)
    for _ in range(units):
        host, steps = Host(), chance.randrange(300, 600)
        result = host.compute(host.take(server), steps, resumes_at=[chance.randrange(1, steps)])
        assert host.complete(server, result)["outcome"] == "used"
    return read_table(server.export("argon", "--states", 0) / "RUN0/CLONE0/units.csv")


def read_table(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def column(table, name):
    return numpy.array([float(row[name]) for row in table])


def test_an_nve_chain_conserves_energy_as_well_as_one_unbroken_run(alone, tmp_path):
    project = write_argon(tmp_path / "nve", openmm.VerletIntegrator(STEP_PS), smooth=True)
    alone.add_project(project, gens=100, steps=1000)
    units = run_in_pieces(alone, 30)
    chained = column(units, "potential_kj_mol") + column(units, "kinetic_kj_mol")
    assert column(units, "start_potential_kj_mol")[1:] == pytest.approx(
        column(units, "potential_kj_mol")[:-1], abs=1e-3
    )

    system, integrator, start = (
        openmm.XmlSerializer.deserialize(path.read_text())
        for path in (
            project / "system.xml",
            project / "integrator.xml",
            tmp_path / "export-argon/RUN0/CLONE0/state-gen0.xml",
        )
    )
    context = openmm.Context(
        system, integrator, openmm.Platform.getPlatform("CPU"), {"Threads": "1"}
    )
    context.setState(start)
    unbroken = []
    for end_step in column(units, "end_step"):
        integrator.step(int(end_step) - context.getStepCount())
        state = context.getState(energy=True)
        unbroken.append((state.getPotentialEnergy() + state.getKineticEnergy())._value)
    print(f"Spread, kJ/mol: chained {chained.std():.4f}, unbroken {numpy.std(unbroken):.4f}")
    assert chained[0] == pytest.approx(unbroken[0], abs=1e-3)
    assert chained.std() < 3 * numpy.std(unbroken) < 0.01 * column(units, "kinetic_kj_mol").std()


def test_a_langevin_chain_holds_its_temperature(alone, tmp_path):
    alone.add_project(write_argon(tmp_path / "nvt", side=7), gens=100, steps=1000)
    freedom = 3 * 7**3
    kelvin = 2 * column(run_in_pieces(alone, 30), "kinetic_kj_mol") / (freedom * GAS_CONSTANT)
    error = TEMPERATURE_K * (2 / freedom / len(kelvin)) ** 0.5
    print(f"{kelvin.mean():.1f} +/- {error:.1f} K")
    assert abs(kelvin.mean() - TEMPERATURE_K) < 5 * error


def test_globals_have_a_row_at_every_interval_across_hand_backs_and_resumes(alone, tmp_path):
    project = write_argon(tmp_path / "custom", zoo.counting_integrator())
    (project / "core.xml").write_text('<config><globalVarFreq v="70"/></config>')
    alone.add_project(project, gens=100, steps=1000)
    last_step = int(run_in_pieces(alone, 4)[-1]["end_step"])
    table = read_table(tmp_path / "export-argon/RUN0/CLONE0/globals.csv")
    steps = numpy.arange(70, last_step + 1, 70)
    assert list(table[0]) == ["step", "time_ps", "taken", "work"]
    assert list(column(table, "step")) == list(column(table, "taken")) == list(steps)
    assert column(table, "time_ps") == pytest.approx(steps * STEP_PS)

    host = Host()
    result = host.work(alone)
    assert (
        "its globals file has" in host.complete(alone, result.changed({"globals": b""}))["reason"]
    )
