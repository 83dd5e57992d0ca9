"""Changing a project's terms, branching it and removing it."""

import json

import mdtraj
import numpy
import openmm
import pandas
import pytest

from rig import readers, wire, zoo
from rig.host import Host
from rig.processes import DAY, HOUR, run, wait_for
from rig.systems import load_xml, write_argon


def start_of(host, ticket):
    inputs = wire.fields(ticket)["inputs"]
    return wire.State(host.inputs[next(f["sha256"] for f in inputs if f["name"] == "state")])


def test_new_terms_are_for_new_tickets(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon, gens=3, description="Before.")
    earlier = host.work(origin)
    terms = "--steps=100", "--timeout=3d", "--description=After.", "--cause=cancer"
    assert origin.staff("project", "set", "argon", *terms)["steps_total"] == 600
    assert host.deliver(origin, earlier)["points"] == 1000
    later = host.work(origin)
    ticket = wire.fields(later.ticket)
    assert (ticket["unit"]["steps"], ticket["timeout"], ticket["deadline"]) == (
        100,
        3 * DAY,
        3 * DAY,
    )
    assert host.deliver(origin, later)["points"] == 500
    wait_for(
        lambda: (
            readers.columns(readers.table(collector, "/", "projects"), "Cause", "What it is for")
            == [("cancer", "After.")]
        ),
        "the collector to show the new description",
    )
    origin.staff("project", "set", "argon", "--credit=7", "--cause", "")
    assert host.deliver(origin, host.work(origin))["points"] == 7
    changed = origin.staff("project", "set", "argon", "--credit=fair", "--unit-time=1m")
    assert changed["settings"]["steps"] * changed["step_cost_s"] == pytest.approx(60, rel=0.01)
    assert changed["settings"]["credit"] == pytest.approx(6000, rel=0.01)
    assert "cause" not in changed["settings"]
    assert "timeout <= deadline" in origin.complaint(
        "project", "set", "argon", "--timeout=2d", "--deadline=1d"
    )


def test_by_default_an_hour_pays_the_same_on_short_units_and_long(alone, argon, host):
    alone.add_project(argon, gens=10)
    for _ in range(10):
        host.complete(alone)
    rates = []
    for number, time in enumerate(("30s", "4m", "2h", "8h")):
        added = alone.staff("project", "add", argon, f"--name=p{number}", "--unit-time", time)
        request = host.work_request() | {"device": time}
        request["traits"] |= {"platform": "cuda"}
        ticket = wire.fields(host.ask(alone, request))
        seconds = added["settings"]["steps"] * added["step_cost_s"]
        bonus = min(20, (0.75 * 2 * DAY / 1000 / seconds) ** 0.5)
        assert ticket["credit"]["good_standing"]
        rates.append(ticket["credit"]["base"] * bonus * (HOUR / 1000) / seconds)
    assert rates == pytest.approx([360_000 * 18**0.5] * 4, rel=0.01)


def switching_integrator():
    integrator = zoo.counting_integrator()
    integrator.addComputeGlobal("lambda", "lambda + 0.25")
    return integrator


def test_a_branch_starts_its_variables_afresh_unless_asked(alone, host, tmp_path):
    alone.add_project(write_argon(tmp_path / "switch", switching_integrator(), [zoo.spring()]))
    host.complete(alone)
    branch = "project", "add-runs", "argon"
    alone.staff(*branch, "--from=0/0/0")
    alone.staff(*branch, "--from=0/0/0", "--variables=state")
    added = alone.staff(*branch, "--from=0/0/0", "--set=lambda=7")
    assert [each["parameters"]["lambda"] for each in added["runs"]] == [50, 100, 100, 7]
    for _ in range(3):
        host.complete(alone)
    tables = [pandas.read_csv(alone.export() / f"RUN{n}/CLONE0/globals.csv") for n in range(4)]
    assert [table["work"].iloc[-1] for table in tables] == [100, 100, 200, 100]
    assert "give --set lambda=VALUE" in alone.complaint(*branch, "--from-frame=0/0/1")


def test_a_branch_starts_at_any_frame(alone, host, tmp_path):
    barostat = openmm.MonteCarloBarostat(1, zoo.KELVIN, 2)
    project = zoo.water(tmp_path / "water", "tip4pew", [barostat], shape="dodecahedron")
    alone.add_project(project, gens=2, steps=30, frame_steps=10)
    for _ in range(2):
        host.complete(alone)
    branch = "project", "add-runs", "argon"
    parent = alone.staff(*branch, "--from-frame=0/0/3", "--gens=1")["runs"][1]["parent"]
    assert (parent["gen"], parent["frame"], parent["step"]) == (1, 3, 40)
    ticket = host.take(alone)
    clone = alone.export() / "RUN0/CLONE0"
    frame = mdtraj.load(clone / "trajectory.xtc", top=clone / "topology.pdb")[3]
    box, start = frame.unitcell_vectors[0], start_of(host, ticket)
    gaps = (start.positions - frame.xyz[0]) @ numpy.linalg.inv(box)
    assert abs((gaps - gaps.round()) @ box).max() < 0.002
    assert host.complete(alone, host.compute(ticket))["outcome"] == "used"
    assert "has not come back" in alone.complaint(*branch, "--from-frame=0/0/6")

    alone.add_project(project, "part", steps=10, frame_steps=10, frame_atoms="0-3")
    assert "only some of the atoms" in alone.complaint(*branch[:2], "part", "--from-frame=0/0/0")


def test_a_folder_of_states_alone_makes_a_run_of_each(alone, host, tmp_path):
    project = write_argon(tmp_path / "windows", forces=[zoo.spring()])
    (project / "project.toml").write_text("[run.0]\nlambda = 1\n[run.1]\nlambda = 2\n")
    alone.add_project(project)
    for _ in range(2):
        host.complete(alone)
    states = tmp_path / "states"
    states.mkdir()
    for name, number in (("pose10", 0), ("pose9", 1)):
        (alone.export() / f"RUN{number}/CLONE0/state.xml").rename(states / f"{name}.xml")
    adding = "project", "add-runs", "argon", states
    assert "say which, with --like RUN" in alone.complaint(*adding)
    assert "sets lambda to 1 but the system of run 1" in alone.complaint(*adding, "--like=1")
    added = alone.staff(*adding, "--like=1", "--parameters=system")
    assert [each["parameters"]["lambda"] for each in added["runs"]] == [1, 2, 2, 2]
    for name in ("pose9", "pose10"):
        given = load_xml(states / f"{name}.xml").getPositions(asNumpy=True)._value
        assert (start_of(host, host.take(alone)).positions == given).all()
    assert alone.sql("SELECT count(DISTINCT system) FROM runs").stdout == "1\n"

    (project / "project.toml").write_text("frame_steps = 20\n")
    assert "all runs of argon have 50" in alone.complaint(*adding[:3], project)


def blobs_of(server):
    return {file.name for file in server.folder.glob("blobs/*/*")}


def test_a_removed_project_leaves_its_credit_and_frees_its_name(pair, argon, host, tmp_path):
    origin, collector = pair
    origin.add_project(write_argon(tmp_path / "kept", side=5), "kept")
    host.complete(origin)
    collector.wait_for_status(second_copies=1)
    kept = blobs_of(origin)
    origin.add_project(argon, clones=2, gens=2)
    host.complete(origin)
    origin.export()
    host.complete(origin)
    out = host.work(origin)
    collector.wait_for_status(second_copies=3)

    removing = "project", "remove", "argon"
    told = run("foldpost", *removing, "--server", origin.folder).stdout
    assert "2 trajectories, 2 units" in told and "with all but 1 unit" in told
    assert origin.staff(*removing)["bytes"] >= sum(
        origin.blob(name).stat().st_size for name in blobs_of(origin) - kept
    )
    assert "export it first" in origin.complaint(*removing, "--yes")
    origin.export()
    assert origin.staff(*removing, "--yes")["is_removed"]
    assert origin.status()["projects"] == ["kept"] and blobs_of(origin) == kept
    wait_for(lambda: blobs_of(collector) == kept, "the collector to remove its copies")
    assert host.beat(origin, out.ticket, 1) == "its project has been stopped"
    assert host.complete(origin, out)["outcome"] == "not_needed"

    origin.add_project(argon)
    assert host.complete(origin)["outcome"] == "used"
    assert origin.stats() == [["ada", "5000", "5", "7"]]
    origin.network.audit()


def test_a_debug_project_is_on_no_public_page(pair, argon):
    origin = pair[0]
    origin.add_project(argon, "open")
    readers.earn(origin, "ada", 7)
    host = Host()
    with origin.debug_run(argon, "--description=A secret.", "--clones=2") as staff:
        try:
            result = host.work(origin)
            host.complete(origin, result)
            readers.wait_for_api(origin.network, "/user/ada", wus=2, projects=["open"])
            pages = ["/", "/donor?name=ada", f"/unit/{result.id}"]
            for server in pair:
                for page in pages + ["/budgets"] * (server is origin):
                    status, body = server.web(page)
                    assert status == 200 and b"trial" not in body and b"secret" not in body
        finally:
            staff.kill()


def test_a_large_export_looks_only_at_what_is_new(alone, argon, host):
    alone.add_project(argon, clones=3, gens=2)
    host.complete(alone)
    alone.clock.shift(HOUR)
    out = alone.export()

    def export_as_if_large(*flags):
        latest = json.loads((out / ".latest.json").read_text())
        (out / ".latest.json").write_text(json.dumps(latest | {"trajectories": 20_000}))
        summary = alone.staff("project", "export", "argon", out, *flags)
        return [each["clone"] for each in summary["added"]], summary["units"]

    (out / "RUN0/CLONE0/state.xml").unlink()
    host.complete(alone)
    assert export_as_if_large() == ([1], 2) and not (out / "RUN0/CLONE0/state.xml").exists()
    assert export_as_if_large("--recheck") == ([], 2) and (out / "RUN0/CLONE0/state.xml").exists()
    host.complete(alone)
    alone.sql("UPDATE units SET used_at = 1")
    assert export_as_if_large() == ([2], 3)
