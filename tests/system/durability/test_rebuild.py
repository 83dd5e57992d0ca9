"""A server that has lost its disk, with no backup, is made again from its peers and its hosts."""

import json
import shutil

from rig import wire
from rig.host import Host
from rig.processes import DAY, error_of, run, wait_for


def all_that_staff_see(origin):
    keys = ("settings", "runs", "steps_done", "steps_total", "units_used", "units_out")
    return {
        "projects": [
            {key: origin.project(name)[key] for key in keys} for name in ("argon", "idle")
        ],
        "trajectories": origin.staff("project", "trajectories", "argon"),
        "groups": [
            (each["name"], each.get("parent"), each["shares"])
            for each in origin.budgets()["groups"]
        ],
        "drains": origin.sql("SELECT * FROM drains").stdout,
        "log": origin.staff("staff", "log"),
    }


def test_a_rebuilt_origin_has_its_projects_steering_budgets_and_results(pair, argon, host):
    origin, collector = pair
    origin.set_budget("lab", shares=3)
    origin.set_budget("lab.a", parent="lab")
    origin.set_budget("gone")
    origin.staff("budget", "remove", "gone")
    origin.add_project(argon, clones=3, gens=3, budget="lab.a")
    for server in (origin, collector, origin, origin):
        host.complete(server, host.work(origin))
    origin.staff("project", "add-runs", "argon", "--from", "0/1/0", "--clones", 1)
    origin.staff("project", "extend", "argon", "--gens", 2, "--run", 0)
    origin.staff("project", "stop", "argon", "0/1")
    origin.staff("project", "stop", "argon", "1/0")
    origin.staff("project", "restart", "argon", "0/2", "--new-velocities")
    origin.add_project(argon, "idle")
    origin.staff("project", "pause", "idle")
    drained = Host("drained")
    out = drained.work(origin)
    origin.staff("host", "drain", drained.key.public, "--reason", "too hot")
    origin.wait_for_copies()
    before = all_that_staff_see(origin)
    frames = (origin.export() / "RUN0/CLONE0/trajectory.xtc").read_bytes()
    shutil.rmtree(origin.export())

    origin.lose_disk()
    summary = origin.rebuild(collector)
    assert (summary["projects"], summary["recovering"]) == (["argon", "idle"], 0)
    origin.start()
    assert all_that_staff_see(origin) == before
    assert (origin.export() / "RUN0/CLONE0/trajectory.xtc").read_bytes() == frames
    assert "draw_velocities_at" in wire.fields(out.ticket)["unit"]
    assert drained.complete(origin, out)["outcome"] == "used"
    host.inputs.clear()
    assert host.complete(origin)["outcome"] == "used"
    assert origin.status()["lost"] == 0
    origin.network.wait_for_stats([("ada", 5000, 5, 7), ("drained", 1000, 1, 7)])
    origin.network.audit()


def test_a_result_that_no_other_server_had_comes_back_from_its_host_past_its_deadline(pair, argon):
    origin, collector = pair
    origin.wait_for_status(healthy_collectors=1)
    origin.add_project(argon, gens=2)
    client = origin.network.client()
    result = client.hold_result(origin)
    collector.stop()
    client.run(units=0)
    origin.lose_disk()
    for server in pair:
        server.clock.shift(3 * DAY)
    collector.start()
    assert collector.count_records("receipt") == 0

    origin.rebuild(collector)
    origin.start()
    client.run(units=0)
    assert "sent it again" in client.log
    assert origin.verdict(result)["outcome"] == "used"
    assert client.status()["receipts"] == 1
    origin.network.wait_for_stats([("ada", 1000, 1, 7)])


def test_a_trajectory_waits_for_the_host_that_has_the_only_copy(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon, gens=2)
    collector.restart(keep_free_mb=10**9)
    client = origin.network.client()
    client.run(units=1)
    wait_for(lambda: collector.count_records("verdict"), "the verdict to spread")
    origin.lose_disk()
    assert origin.rebuild(collector)["recovering"] == 1
    origin.start()
    assert host.ask(origin) is None

    client.run(units=0)
    assert wire.fields(host.take(origin))["unit"]["gen"] == 1
    assert (origin.status()["lost"], origin.count_records("verdict")) == (0, 1)
    origin.network.audit()


def test_a_rebuilt_collector_gets_its_copies_back_and_what_it_held_from_the_host(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon, clones=2)
    copied = host.work(origin)
    host.complete(origin, copied)
    origin.wait_for_copies()
    client = origin.network.client()
    held = client.hold_result(origin)
    origin.restart(keep_free_mb=10**9)
    client.run(units=0)
    wait_for(lambda: origin.count_records("receipt") == 2, "the origin to hear of it")

    collector.lose_disk()
    collector.rebuild(origin)
    collector.start()
    wait_for(lambda: origin.count_records("loss"), "the origin to hear of the loss")
    origin.restart(keep_free_mb=1)
    assert Host().ask(origin) is None
    client.start()
    assert origin.verdict(held)["outcome"] == "used"
    collector.wait_for_status(second_copies=2)
    assert collector.holds(copied) and collector.holds(held)
    origin.network.wait_for_stats([("ada", 2000, 2, 7)])
    origin.network.audit()


def test_a_rebuild_says_what_it_lacks_and_needs_only_a_key_and_the_directory(pair, argon):
    origin, collector = pair
    origin.add_project(argon)
    rebuild = ("foldpost", "server", "rebuild", origin.folder)
    assert "stop it first" in error_of(*rebuild, "--from=collector")
    origin.lose_disk()
    assert "has no server.key" in error_of(*rebuild, "--from=collector")
    origin.make_folder()
    shutil.copy(origin.network.root / "directory.json", origin.folder)
    assert "does not list the key" in error_of(*rebuild, "--from=collector")
    run("foldpost", "network", "replace-key", origin.network.root, origin.folder)
    assert "no other server named 'colector'" in error_of(*rebuild, "--from=colector")
    collector.stop()
    assert "cannot read the journal of collector" in error_of(*rebuild, "--from=collector")

    collector.start()
    (origin.folder / "server.toml").unlink()
    assert json.loads(run(*rebuild, "--from=collector", "--json").stdout)["projects"] == ["argon"]


def test_a_rebuild_that_is_cut_short_issues_nothing_until_its_peer_has_been_read(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon)
    collector.stop()
    (origin.folder / "rebuilding").write_text("collector")
    origin.restart()
    origin.wait_for_log("cannot follow collector", times=2)
    assert "catching up" in host.ask_with(origin)
    collector.start()
    host.take(origin)
    wait_for(lambda: not (origin.folder / "rebuilding").exists(), "the rebuild to end")


def test_a_rebuilt_origin_has_clones_own_states_and_no_removed_project(pair, argon, host, tmp_path):
    origin, collector = pair
    origin.add_project(argon, gens=2)
    host.complete(origin)
    origin.wait_for_copies()
    origin.staff("project", "remove", "argon", "--yes", "--discard")
    project = shutil.copytree(argon, tmp_path / "clones")
    for clone in range(2):
        (project / f"CLONE{clone}").mkdir()
        state = (argon / "state.xml").read_text().replace('x=".4"', f'x=".40{clone + 1}"', 1)
        (project / f"CLONE{clone}/state.xml").write_text(state)
    origin.add_project(project)
    before = origin.staff("project", "trajectories", "argon")["trajectories"]
    assert len({each["head"] for each in before}) == 2

    origin.lose_disk()
    assert origin.rebuild(collector)["projects"] == ["argon"]
    origin.start()
    assert origin.staff("project", "trajectories", "argon")["trajectories"] == before
    host.inputs.clear()
    assert [host.complete(origin)["outcome"] for _ in before] == ["used"] * 2
    origin.wait_for_copies()
    origin.wait_for_status(lost=0, recovering=0, missing_files=0)
    assert origin.stats() == [["ada", "3000", "3", "7"]]
    origin.network.audit()
