"""Telling a broken project from a failing device."""

from rig import wire
from rig.host import Host
from rig.processes import HOUR, wait_for
from rig.systems import BLOW_UP, write_blow_up

SHORT = {"steps": 10, "frame_steps": 10}


def fail(server, host, times=1):
    for _ in range(times):
        host.complete(server, host.failure(host.take(server)))


def has_standing(server, host):
    return wire.fields(host.take(server))["credit"]["good_standing"]


def test_a_client_does_all_of_a_good_project_beside_one_that_blows_up(alone, argon, tmp_path):
    alone.add_project(write_blow_up(tmp_path / "broken"), "broken", **BLOW_UP)
    client = alone.network.client()
    client.start()
    client.wait_for_log("giving it up")
    alone.add_project(argon, gens=10)
    wait_for(lambda: alone.project()["units_used"] == 10, "the good units", 180)
    client.wait_for_device("waiting", "holds back 1 project that this device keeps failing")
    broken = alone.project("broken")
    # The device may take a fourth unit before the third has its verdict.
    assert broken["units_failed"] in (3, 4) and "held back from 1 device" in broken["waiting"]
    assert "over the limit" in broken["last_failure"] and "set aside" not in client.log
    alone.add_project(argon, "next")
    client.command("resume")
    wait_for(lambda: alone.project("next")["complete"], "another unit")
    assert alone.records("ticket")[-1]["credit"]["good_standing"]


def test_invalid_results_count_against_a_donor_once_their_project_has_worked(alone, argon, host):
    alone.add_project(argon, "practice", gens=10, **SHORT)
    for _ in range(10):
        host.complete(alone)
    alone.add_project(argon, "doubtful", **SHORT)
    for _ in range(3):
        spoiled = host.work(alone).changed({"frames": b""})
        assert host.complete(alone, spoiled)["outcome"] == "invalid"
    assert "holds back 1 project" in host.ask_with(alone)
    assert "held back from 1 device" in alone.project("doubtful")["waiting"]

    other = Host("other")
    proof = other.work(alone)
    alone.add_project(argon, clones=2)
    assert has_standing(alone, host)
    assert other.complete(alone, proof)["outcome"] == "used"
    assert not has_standing(alone, host)


def test_a_project_that_fails_for_several_donors_is_held_until_it_is_resumed_or_passes(
    alone, argon, host
):
    alone.add_project(argon, clones=20)
    slow = host.work(alone)
    for _ in range(2):
        for _ in range(3):
            fail(alone, Host(), 3)
        assert "it is held, as it has failed on several devices" in alone.project()["waiting"]
        alone.restart()
        assert Host().ask(alone) is None
        if alone.log.count("the project argon is held") == 1:
            assert "held" not in alone.staff("project", "resume", "argon")["waiting"]
    assert host.complete(alone, slow)["outcome"] == "used"
    assert Host().ask(alone)


def test_trusted_donors_have_a_broken_project_held_and_keep_their_standing_once_it_is_mended(
    alone, argon
):
    donors = [Host(f"donor{number}") for number in range(3)]
    alone.add_project(argon, "practice", gens=30, **SHORT)
    for host in donors * 10:
        host.complete(alone)
    alone.add_project(argon, clones=20, **SHORT)
    for host in donors * 3:
        host.complete(alone, host.work(alone).changed({"frames": b""}))
    assert alone.project()["trajectories_set_aside"] == 3
    assert Host().ask(alone) is None

    alone.staff("project", "resume", "argon")
    for _ in range(3):
        donors[0].complete(alone, donors[0].work(alone).changed({"frames": b""}))
    alone.staff("project", "set", "argon", "--skip-checks", "box")
    assert donors[1].complete(alone)["outcome"] == "used"
    assert all(has_standing(alone, host) for host in donors)


def test_a_few_bad_devices_do_not_hold_a_project_that_many_are_running(alone, argon, host):
    alone.add_project(argon, clones=20)
    assert all(host.take(alone) for _ in range(10))
    for _ in range(3):
        fail(alone, Host(), 3)
    assert Host().ask(alone)
    assert "is held" not in alone.log


def test_a_device_that_fails_what_others_pass_is_rested_but_not_its_neighbour(alone, argon, host):
    for name in "abcd":
        alone.add_project(argon, name, gens=9, clones=2, **SHORT)
        Host().complete(alone)
        alone.staff("project", "pause", name)
    for name in "abcd":
        alone.staff("project", "resume", name)
    fail(alone, host, 10)
    assert host.ask_with(alone) == "this device's last 10 units failed"
    states = {each["host"]: each["state"] for each in alone.staff("host", "list")["devices"]}
    assert states[host.key.public] == "drained"
    assert host.ask(alone, host.work_request() | {"device": "other"})
    alone.restart()
    alone.clock.shift(HOUR // 20)
    assert host.ask(alone) is None

    alone.clock.shift(HOUR)
    fail(alone, host)
    assert host.ask_with(alone) == "this device's last 11 units failed"
    alone.staff("host", "resume", host.key.public)
    fail(alone, host, 9)
    host.complete(alone)
    fail(alone, host, 2)
    assert host.ask(alone)
