"""Files that rot or vanish are fetched from whoever has them, and nobody is blamed."""

import pytest

from rig import wire
from rig.processes import DAY, wait_for


def flip_a_bit(file):
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data)


def file_of(server, result, name):
    return server.blob(wire.sha256(result.files[name]))


@pytest.fixture
def first(pair, argon, host):
    """The first result of a trajectory, which both servers have."""
    origin, _ = pair
    origin.add_project(argon, gens=2)
    result = host.work(origin)
    host.complete(origin, result)
    origin.wait_for_copies()
    return result


def test_a_download_and_an_export_heal_what_they_find(pair, first):
    origin, _ = pair
    flip_a_bit(file_of(origin, first, "state"))
    file_of(origin, first, "frames").unlink()
    origin.network.client().run(units=1)
    origin.wait_for_status(awaiting_verdict=0)
    frames = (origin.export() / "RUN0/CLONE0/trajectory.xtc").read_bytes()
    assert frames.startswith(first.files["frames"])
    assert (origin.project()["complete"], origin.project()["units_failed"]) == (True, 0)
    assert origin.log.count("fetched the file") == 2
    origin.network.audit()


def test_a_check_heals_a_starting_state_that_has_gone(pair, first, host):
    origin, _ = pair
    second = host.work(origin)
    file_of(origin, first, "state").unlink()
    host.deliver(origin, second)
    origin.wait_for_log("fetched the file")
    assert origin.verdict(second)["outcome"] == "used"


def test_the_scrub_heals_both_servers(pair, first):
    origin, collector = pair
    system = wire.fields(first.ticket)["inputs"][0]["sha256"]
    flip_a_bit(file_of(origin, first, "frames"))
    flip_a_bit(file_of(collector, first, "state"))
    collector.blob(system).unlink()
    for server, healed in ((origin, 1), (collector, 2)):
        before = server.log.count("fetched the file")
        server.clock.shift(31 * DAY)
        server.wait_for_log("fetched the file", before + healed)
    origin.network.audit()


def test_a_file_that_rots_before_it_is_copied_comes_from_its_host(pair, argon):
    origin, collector = pair
    origin.add_project(argon)
    collector.stop()
    client = origin.network.client()
    result = client.hold_result(origin)
    client.run(units=0)
    origin.verdict(result)
    flip_a_bit(file_of(origin, result, "frames"))
    collector.start()
    origin.wait_for_status(missing_files=1)
    client.run(units=0)
    origin.wait_for_copies()
    origin.network.audit()


def test_a_state_that_nobody_has_holds_its_trajectory_alone_and_no_host_is_blamed(
    alone, argon, host
):
    alone.add_project(argon, clones=3, gens=2)
    firsts = [host.work(alone) for _ in range(3)]
    for result in firsts:
        host.complete(alone, result)
    flip_a_bit(rotten := file_of(alone, firsts[0], "state"))
    verdict = host.complete(alone, host.failure(host.ask(alone)))
    assert verdict["reason"] == "the server had lost or damaged one of its inputs"
    assert (alone.project()["units_failed"], alone.sql("TABLE failing_devices").stdout) == (0, "")
    assert [host.ask_with(alone)["clone"] for _ in range(2)] == [1, 2]
    assert host.ask(alone) is None
    wait_for(lambda: rotten.name in str(alone.status()["warnings"]), "a warning")

    rotten.write_bytes(firsts[0].files["state"])
    assert wire.fields(host.take(alone))["unit"]["clone"] == 0
