"""Changing a project while its server runs."""

import json

import numpy
import pytest

from rig import wire
from rig.host import Host
from rig.processes import HOUR, run
from rig.systems import write_argon


def places(server):
    return {
        (each["run"], each["clone"]): each
        for each in server.staff("project", "trajectories", "argon")["trajectories"]
    }


def finish(server, host):
    """Gives the number of units that it took."""
    units = 0
    while ticket := host.ask(server):
        assert host.complete(server, host.compute(host.fetch(server, ticket)))["outcome"] == "used"
        units += 1
    assert server.project()["complete"]
    return units


def test_pause_lets_units_finish_and_stop_asks_them_back(alone, argon, host):
    alone.add_project(argon, clones=3)
    first, second = host.take(alone), host.take(alone)
    assert alone.staff("project", "pause", "argon")["waiting"] == "it is paused"
    alone.restart()
    assert (host.ask(alone), host.beat(alone, first, 10)) == (None, None)
    assert host.complete(alone, host.compute(first))["outcome"] == "used"
    alone.staff("project", "stop", "argon")
    assert host.beat(alone, second, 10) == "its project has been stopped"
    assert host.complete(alone, host.compute(second, 100))["outcome"] == "used"
    assert host.ask(alone) is None
    listed = run("foldpost", "project", "list", "--server", alone.folder).stdout.splitlines()
    assert listed[1].split()[:4] == ["argon", "default", "stopped", "50%"]
    alone.staff("project", "resume", "argon")
    assert finish(alone, host) == 2
    alone.network.audit()


def test_one_trajectory_is_stopped_extended_and_restarted(alone, argon, host):
    alone.add_project(argon, clones=2, gens=2)
    out = host.take(alone)
    alone.staff("project", "stop", "argon", "RUN0/CLONE0")
    assert host.beat(alone, out, 10) == "its trajectory has been stopped"
    assert host.complete(alone, host.compute(out, 50))["outcome"] == "used"
    alone.staff("project", "extend", "argon", "--gens", 1)
    assert finish(alone, host) == 3
    assert [
        (each["step"], each["last_step"], each.get("halted")) for each in places(alone).values()
    ] == [(50, 600, "stopped"), (600, 600, None)]

    alone.staff("project", "restart", "argon", "0/0", "--new-velocities")
    for draws in (True, False, False):
        result = host.work(alone)
        assert ("draw_velocities_at" in wire.fields(result.ticket)["unit"]) == draws
        host.complete(alone, result)
    assert alone.project()["steps_done"] == alone.project()["steps_total"] == 1200
    alone.staff("project", "extend", "argon", "--gens", 2)
    out = host.work(alone)
    alone.staff("project", "restart", "argon", "0/0", "--new-velocities")
    host.complete(alone, out)
    later = [wire.fields(host.take(alone))["unit"] for _ in range(2)]
    assert [(each["clone"], "draw_velocities_at" in each) for each in later] == [
        (1, False),
        (0, True),
    ]
    for only in ((), ("--run", 0)):
        assert "1000000" in alone.complaint("project", "extend", "argon", "--gens", 999_999, *only)
    assert alone.project()["steps_total"] == 2000
    assert "no trajectory 0/2" in alone.complaint("project", "stop", "argon", "0/2")
    assert "not of the form RUN/CLONE" in alone.complaint("project", "restart", "argon", "0")
    alone.network.audit()


def test_runs_are_added_from_files_and_from_any_units_end(alone, argon, host, tmp_path):
    alone.add_project(argon, gens=2, frame_atoms="0,1,2")
    first = host.work(alone)
    host.complete(alone, first)
    assert finish(alone, host) == 1
    assert "no unit has come back for 0/0/2" in alone.complaint(
        "project", "add-runs", "argon", "--from", "0/0/0,0/0/2"
    )

    alone.staff("project", "add-runs", "argon", "--from", "0/0/0", "--clones", 2, "--gens", 1)
    branch = host.take(alone)
    start = wire.State(
        host.inputs[
            next(
                each["sha256"] for each in wire.fields(branch)["inputs"] if each["name"] == "state"
            )
        ]
    )
    assert numpy.array_equal(start.positions, wire.State(first.files["state"]).positions)
    assert (start.step, start.time) == (0, 0)
    host.complete(alone, host.compute(branch))

    added = alone.staff("project", "add-runs", "argon", write_argon(tmp_path / "larger", side=5))
    assert [(each["atoms"], each["frame_atoms"]) for each in added["runs"]] == [
        (64, 3),
        (64, 3),
        (125, 3),
    ]
    alone.staff("project", "extend", "argon", "--gens", 1, "--run", 1)
    assert finish(alone, host) == 5
    assert {place: each["gens"] for place, each in places(alone).items()} == {
        (0, 0): 2,
        (1, 0): 2,
        (1, 1): 2,
        (2, 0): 2,
    }
    parent = json.loads((alone.export() / "RUN1/run.json").read_text())["parent"]
    assert parent == {"run": 0, "clone": 0, "gen": 0, "step": 200, "ticket": first.id}
    alone.network.audit()


def test_status_shows_the_time_simulated_the_pace_and_the_time_left(alone, argon, host):
    alone.clock.stop_at(1_800_000_000_000)
    assert "time_left" not in alone.add_project(argon, gens=5, steps=250)
    alone.clock.stop_at(1_800_000_000_000 + 6 * HOUR)
    host.complete(alone)
    status = alone.project()
    assert [status[key] for key in ("ns_done", "ns_total", "ns_per_day")] == pytest.approx(
        [0.001, 0.005, 0.004]
    )
    assert status["time_left"] == 24 * HOUR
    said = run("foldpost", "project", "status", "argon", "--server", alone.folder).stdout
    assert "0.001 of 0.005 ns, at 0.004 ns/day; about 24 h left" in said


def test_a_trajectory_that_fails_for_three_good_donors_is_set_aside_and_they_are_not_blamed(
    alone, argon
):
    donors = [Host(f"donor{number}") for number in range(3)]
    alone.add_project(argon, "practice", gens=30, steps=10, frame_steps=10)
    for host in donors * 10:
        host.complete(alone)
    alone.add_project(argon, gens=2)
    Host().complete(alone)

    def fail(host):
        host.complete(
            alone, host.failure(host.take(alone)).changed({"log": b"NaN at step 7\n\x1b[2J"})
        )

    for stranger in range(3):
        fail(Host(f"new{stranger}"))
    fail(donors[0])
    fail(donors[0])
    # Enough invalid results to lose a donor's standing.
    for _ in range(3):
        donors[1].complete(alone, donors[1].work(alone).changed({"frames": b""}))
    assert "halted" not in places(alone)[0, 0]
    fail(donors[2])
    assert (places(alone)[0, 0]["halted"], alone.project()["trajectories_set_aside"]) == (
        "set_aside",
        1,
    )
    assert donors[0].ask(alone) is None
    assert alone.sql("SELECT count(*) FROM failing_devices").stdout == "0\n"
    log = (alone.export() / "RUN0/CLONE0/failures.log").read_text()
    assert "from donor2: it failed on the host: it blew up\n    NaN at step 7\n    ?[2J\n" in log

    alone.staff("project", "restart", "argon", "0/0")
    fail(donors[0])
    result = donors[1].work(alone)
    assert wire.fields(result.ticket)["credit"]["good_standing"]
    assert donors[1].complete(alone, result)["outcome"] == "used"
    alone.network.audit()
