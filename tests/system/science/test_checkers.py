"""Whose result is checked next, and by which process."""

import re

from rig import wire
from rig.forgeries import FORGERIES
from rig.host import Host
from rig.processes import HOUR, error_of, find_child, find_children, frozen, wait_for


def start_checks_only(server):
    machine = server.twin()
    machine.configure(checkers=1)
    machine.launch("foldpost-work", machine.folder, "--checks-only")
    machine.wait_for_log("checking results for")
    return machine


def test_projects_take_turns_and_a_result_that_a_trajectory_waits_for_goes_first(alone, argon):
    alone.add_project(argon, "flood", clones=6, gens=1, timeout="1h")
    late = Host().work(alone)
    alone.clock.shift(2 * HOUR)
    wait_for(lambda: "timed out" in alone.log, "the unit to time out")
    again = Host().work(alone)
    assert again.host.complete(alone, again)["outcome"] == "used"
    flood = [Host().work(alone) for _ in range(5)]
    alone.add_project(argon, "small")
    small = Host().work(alone)
    alone.restart(checkers=0)
    for result in (late, *flood, small):
        result.host.deliver(alone, result)
    assert alone.status()["awaiting_verdict"] == 7

    alone.restart(checkers=1)
    alone.wait_for_log(": verdict on", 8)
    order = re.findall(r"ticket (\w+): verdict on", alone.log)[1:]
    assert small.id in order[:2] and order[-1] == late.id


def test_checks_run_side_by_side_within_one_project(alone, argon, host):
    alone.restart(checkers=2)
    alone.add_project(argon, clones=4)
    host.complete(alone)
    stuck, *others = [host.work(alone) for _ in range(3)]
    with frozen(find_child(alone.process.pid, "checker")):
        host.deliver(alone, stuck)
        assert [host.complete(alone, each)["outcome"] for each in others] == ["used"] * 2
    assert alone.verdict(stuck)["outcome"] == "used"


def test_a_machine_that_only_checks_gives_verdicts_and_another_takes_over_from_it(
    alone, argon, host
):
    alone.restart(checkers=0)
    alone.add_project(argon, clones=3)
    assert "checkers = 0" in error_of("foldpost-work", alone.twin().folder, "--checks-only")
    first = start_checks_only(alone)
    assert host.complete(alone)["outcome"] == "used"
    forged = FORGERIES["a false energy"](host.work(alone), None)
    assert "potential energy" in host.complete(alone, forged)["reason"]
    assert find_children(alone.process.pid, "checker") == []
    assert wire.call(alone.port, host.key, "POST", "/v1/checks", {"is_spare": False})[0] == 403

    result = host.work(alone)
    with frozen(find_child(first.process.pid, "checker")):
        host.deliver(alone, result)
        frames = wire.sha256(result.files["frames"])
        wait_for(lambda: list(first.folder.glob(f"scratch/*/{frames}")), "the check to begin")
        first.process.kill()
    first.wait()
    start_checks_only(alone)
    wait_for(lambda: alone.project()["units_used"] == 2, "the other machine's verdict")
    assert f"{result.id}: its checker has gone silent" in alone.log


def test_a_replica_checks_results_for_its_leader(network, store, argon, host):
    leader = network.add("origin", "work")
    leader.use_store(store)
    leader.use_database()
    replica = leader.twin()
    leader.configure(checkers=0)
    leader.start()
    replica.start()
    leader.add_project(argon)
    assert host.complete(leader)["outcome"] == "used"
    assert [len(find_children(each.process.pid, "checker")) for each in (leader, replica)] == [0, 1]


def test_a_false_starting_energy_is_caught_after_an_honest_unit(alone, argon, host):
    alone.add_project(argon, gens=2)
    host.complete(alone)
    cheat = Host("cheat")
    forged = FORGERIES["a false starting energy"](cheat.work(alone), None)
    assert "its starting energy" in cheat.complete(alone, forged)["reason"]
    assert host.complete(alone)["outcome"] == "used"
