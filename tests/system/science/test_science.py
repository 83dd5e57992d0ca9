"""What a scientist gets back is right, as MDTraj and OpenMM read it."""

import itertools
import shutil

import mdtraj
import numpy
import openmm
import pytest
from openmm import app, unit

from rig import wire
from rig.processes import BUILD, error_of, wait_for
from rig.systems import STEP_PS, TEMPERATURE_K, load_xml, write_argon

VILLIN = BUILD / "examples/villin"


def complete(server, units, name="argon"):
    server.network.client().run(units)
    wait_for(lambda: server.project(name)["complete"], "the project to complete")
    return server.export(name)


def load_trajectory(clone):
    return mdtraj.load(str(clone / "trajectory.xtc"), top=str(clone / "topology.pdb"))


def context_of(project, state_file):
    system, integrator = load_xml(project / "system.xml"), load_xml(project / "integrator.xml")
    context = openmm.Context(system, integrator, openmm.Platform.getPlatform("CPU"))
    context.setState(load_xml(state_file))
    return context


def potential(context):
    return context.getState(energy=True).getPotentialEnergy().value_in_unit(unit.kilojoule_per_mole)


def test_villin_comes_back_as_a_trajectory_and_a_state(alone):
    added = alone.add_project(VILLIN, "villin", clones=2, gens=3, steps=10, frame_steps=4)
    assert added["runs"][0]["start_energy"] == pytest.approx(
        potential(context_of(VILLIN, VILLIN / "state.xml")), abs=1
    )
    out = complete(alone, 6, "villin")

    last_energies = [each["energies"]["potential"] for each in alone.records("manifest")]
    clones = [load_trajectory(out / f"RUN0/CLONE{number}") for number in range(2)]
    for number, frames in enumerate(clones):
        assert (frames.n_frames, frames.n_atoms) == (7, 8867)
        assert frames.time == pytest.approx(0.008 * numpy.arange(1, 8))
        assert frames.unitcell_lengths[0] == pytest.approx([4.9163, 4.5981, 3.8869], abs=1e-4)
        assert frames.topology.residue(0).name == "LEU"
        bonds = [(first.index, second.index) for first, second in frames.topology.bonds]
        assert mdtraj.compute_distances(frames, bonds, periodic=False).max() < 0.2

        context = context_of(VILLIN, out / f"RUN0/CLONE{number}/state.xml")
        assert context.getStepCount() == 30
        assert min(abs(potential(context) - reported) for reported in last_energies) < 1
    assert not numpy.allclose(clones[0].xyz[0], clones[1].xyz[0], atol=0.002)


def test_a_topology_matches_the_frames_with_or_without_a_pdb(alone):
    bare = shutil.copytree(
        VILLIN, alone.network.folder / "bare", ignore=shutil.ignore_patterns("*.pdb")
    )
    heavy_hydrogens = app.ForceField("amber14-all.xml", "amber14/tip3pfb.xml").createSystem(
        app.PDBFile(str(VILLIN / "topology.pdb")).topology,
        app.PME,
        constraints=app.HBonds,
        hydrogenMass=4 * unit.amu,
    )
    (bare / "system.xml").write_text(openmm.XmlSerializer.serialize(heavy_hydrogens))
    topologies = {}
    for name, project, atoms in [("given", VILLIN, "solute"), ("guessed", bare, "all")]:
        alone.add_project(project, name, steps=2, frame_steps=1, frame_atoms=atoms)
        topologies[name] = load_trajectory(complete(alone, 1, name) / "RUN0/CLONE0").topology

    whole = mdtraj.load(str(VILLIN / "topology.pdb")).topology
    assert [str(atom) for atom in topologies["given"].atoms] == [
        str(whole.atom(at)) for at in whole.select("protein")
    ]
    assert [atom.element for atom in topologies["guessed"].atoms] == [
        atom.element for atom in whole.atoms
    ]
    assert list(topologies["guessed"].select("water")) == list(whole.select("water"))
    assert topologies["guessed"].n_bonds == whole.n_bonds


def test_clones_differ_and_no_two_units_share_a_seed(alone, argon):
    alone.add_project(argon, clones=3, gens=3)
    out = complete(alone, 9)
    seeds = [seed for manifest in alone.records("manifest") for seed in manifest["seeds"]]
    assert len(seeds) == len(set(seeds)) == 9
    first_frames = [load_trajectory(clone).xyz[0] for clone in out.glob("RUN0/CLONE*")]
    assert len(first_frames) == 3
    for one, other in itertools.combinations(first_frames, 2):
        assert not numpy.allclose(one, other, atol=0.005)


def with_fixed_seed(force):
    force.setRandomNumberSeed(1234)
    return force


@pytest.mark.parametrize(
    "make_parts, replays",
    [
        (lambda: {}, False),
        (lambda: {"integrator": openmm.VerletIntegrator(STEP_PS)}, True),
        (
            lambda: {
                "integrator": openmm.VerletIntegrator(STEP_PS),
                "forces": [with_fixed_seed(openmm.AndersenThermostat(TEMPERATURE_K, 5))],
            },
            False,
        ),
        (
            lambda: {
                "integrator": openmm.VerletIntegrator(STEP_PS),
                "forces": [with_fixed_seed(openmm.MonteCarloBarostat(1, TEMPERATURE_K, 5))],
            },
            False,
        ),
    ],
    ids=["integrator", "nothing random", "thermostat", "barostat"],
)
def test_a_seed_in_the_xml_does_not_replay_its_noise(alone, host, make_parts, replays):
    alone.add_project(write_argon(alone.network.folder / "project", **make_parts()), gens=2)
    host.deliver(alone, host.work(alone))
    later_gen = host.take(alone)
    one, other = (wire.State(host.compute(later_gen).files["state"]) for _ in range(2))
    assert numpy.allclose(one.positions, other.positions, atol=1e-5, rtol=0) == replays


def test_clones_draw_velocities_at_the_states_temperature_without_a_thermostat(alone, host):
    project = write_argon(alone.network.folder / "nve", openmm.VerletIntegrator(STEP_PS), side=12)
    added = alone.add_project(project, clones=2, steps=1, frame_steps=1)
    assert added["runs"][0]["temperature"] == pytest.approx(TEMPERATURE_K, rel=0.1)
    one, other = (wire.State(host.work(alone).files["state"]).velocities for _ in range(2))
    assert abs(numpy.corrcoef(one.ravel(), other.ravel())[0, 1]) < 0.1
    assert 39.948 * (one**2).mean() / 0.0083145 == pytest.approx(
        added["runs"][0]["temperature"], rel=0.15
    )


def test_the_exported_state_is_the_returned_one_bit_for_bit(alone, argon, host):
    alone.add_project(argon)
    result = host.work(alone)
    host.deliver(alone, result)
    alone.verdict(result)
    returned = wire.State(result.files["state"])
    exported = load_xml(alone.export() / "RUN0/CLONE0/state.xml")
    assert (exported.getPositions(asNumpy=True)._value == returned.positions).all()
    assert (exported.getVelocities(asNumpy=True)._value == returned.velocities).all()
    assert exported.getTime()._value == returned.time


def test_a_custom_integrators_variables_carry_across_gens_within_a_limit(alone, host):
    integrator = openmm.CustomIntegrator(STEP_PS)
    integrator.addGlobalVariable("taken", 0)
    integrator.addPerDofVariable("travelled", 0)
    integrator.addComputeGlobal("taken", "taken + 1")
    integrator.addComputePerDof("travelled", "travelled + 0.5")
    integrator.addComputePerDof("v", "v + dt * f / m")
    integrator.addComputePerDof("x", "x + dt * v")
    project = write_argon(alone.network.folder / "custom", integrator)
    alone.add_project(project, gens=3)
    carried = context_of(project, complete(alone, 3) / "RUN0/CLONE0/state.xml")
    assert carried.getIntegrator().getGlobalVariableByName("taken") == 600
    assert carried.getIntegrator().getPerDofVariableByName("travelled")[63] == (300, 300, 300)

    alone.add_project(project, "bombed")
    bomb = wire.pack(b"[" + b"0," * 10**7 + b"0]")
    result = host.work(alone).with_state(lambda state: setattr(state, "integrator", bomb))
    host.deliver(alone, result)
    assert "over the limit" in alone.verdict(result)["reason"]


def test_an_export_is_brought_up_to_date_but_never_written_over_another(alone, argon):
    alone.add_project(argon, gens=2)
    client = alone.network.client()
    for gens in (1, 2):
        client.run(units=1)
        wait_for(lambda gens=gens: alone.project()["units_used"] == gens, "the unit to be used")
        out = alone.export()
        assert load_trajectory(out / "RUN0/CLONE0").n_frames == 4 * gens
    alone.add_project(argon, "neon")
    assert "another project, argon" in error_of(
        "foldpost", "project", "export", "neon", out, "--server", alone.folder
    )


def test_a_stale_default_box_does_not_change_the_energy(alone):
    stale = shutil.copytree(VILLIN, alone.network.folder / "stale")
    system = load_xml(stale / "system.xml")
    system.setDefaultPeriodicBoxVectors((2, 0, 0), (0, 2, 0), (0, 0, 2))
    (stale / "system.xml").write_text(openmm.XmlSerializer.serialize(system))
    right = potential(context_of(VILLIN, VILLIN / "state.xml"))
    assert abs(potential(context_of(stale, stale / "state.xml")) - right) > 10
    assert alone.add_project(stale)["runs"][0]["start_energy"] == pytest.approx(right, abs=1)
