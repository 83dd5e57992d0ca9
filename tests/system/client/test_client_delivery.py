"""The client keeps a result until it has a signed answer, and is gentle with failing servers."""

import json
import shutil

import pytest

from rig import wire
from rig.processes import DAY, error_of, frozen, run, wait_for
from rig.stand_ins import DeadEnd, Impostor
from rig.systems import write_argon

YEAR = 365 * DAY


def test_only_a_signed_receipt_or_refusal_drops_a_result(network, argon):
    origin, collector = network.add("origin", "work"), network.add("collector", "collect")
    origin.start()
    origin.add_project(argon)
    client = network.client()
    result = client.hold_result(origin)
    origin.stop()

    about = {"ticket": result.id, "manifest": result.hash, "server": "origin"}
    receipt = about | {"accepted_at": 0, "steps": 200, "points": 1}
    refusal = about | {"refused_at": 0, "code": "invalid", "reason": "no"}
    unsigned = origin.key.sign("refusal", refusal) | {
        "signatures": origin.key.sign("refusal", {})["signatures"]
    }
    replies = [
        *[(status, {"error": "dump it"}) for status in (400, 403, 404, 410, 413, 500)],
        (503, b"please wait", ("Retry-After", "100000000")),
        (302, b"", ("Location", "/login")),
        (200, b"<html>Sign in to use this network</html>"),
        (200, {}),
        (200, {"retry": {"reason": "please wait"}}),
        (200, {"send": {"offset": 0}}),
        (200, {"send": {"offset": -1}}),
        (200, {"refusal": unsigned}),
        (200, {"refusal": wire.Key().sign("refusal", refusal)}),
        (200, {"refusal": collector.key.sign("refusal", refusal | {"server": "collector"})}),
        (200, {"refusal": origin.key.sign("refusal", refusal | {"manifest": "0" * 64})}),
        (200, {"receipt": wire.Key().sign("receipt", receipt)}),
        (200, {"receipt": origin.key.sign("receipt", receipt | {"ticket": "0" * 32})}),
        (200, {"receipt": origin.key.sign("refusal", refusal)}),
    ]
    for attempt, reply in enumerate(replies, 1):
        with Impostor(origin, origin.key, reply) as impostor:
            # Each start is a day later, by when any wait has run out.
            client.clock.shift(attempt * DAY)
            kept = "to origin (the result is kept)"
            times = client.log.count(kept)
            client.start(units=0)
            client.wait_for_log(kept, times + 1)
            client.kill()
        assert "POST /v1/offers" in impostor.requests
        assert (client.status()["waiting"], client.status()["receipts"]) == (1, 0), reply

    origin.start()
    client.clock.shift(YEAR)
    client.run(units=0)
    assert (client.status()["waiting"], client.status()["points"]) == (0, 1000)
    assert list((client.folder / "units").iterdir()) == []


def test_a_signed_refusal_drops_the_result_and_is_reported(alone, argon):
    alone.add_project(argon)
    client = alone.network.client()
    client.hold_result(alone)
    alone.clock.shift(3 * DAY)
    assert "1 refused" in error_of("foldpost-client", "run", "--units", 1, "--dir", client.folder)
    status = client.status()
    assert (status["waiting"], status["refused"], status["points"]) == (0, 1, 0)
    assert (
        "refused by origin (its deadline passed"
        in run("foldpost-client", "status", "--dir", client.folder).stdout
    )


def test_results_that_cannot_be_taken_do_not_hold_a_server_against_the_rest(pair, argon):
    origin, collector = pair
    origin.add_project(argon, "brief", clones=3, deadline="1h")
    client = origin.network.client()
    for _ in range(3):
        client.hold_result(origin)
    origin.add_project(argon, clones=2)
    lost, _ = client.hold_result(origin), client.hold_result(origin)
    (client.folder / "units" / lost.id / "work/frames").unlink()
    origin.kill()
    collector.clock.shift(DAY)

    client.start(units=0)
    client.wait_for_log("receipt from collector")
    client.wait_for_log("its deadline passed", 3)
    assert client.failures(collector) == 0
    assert client.status()["waiting"] == 4


def test_results_are_returned_even_if_the_device_is_gone(alone, argon):
    alone.add_project(argon)
    client = alone.network.client()
    client.hold_result(alone)
    alone.stop()
    client.launch("foldpost-client", "run", "--device", "cuda:99", "--dir", client.folder)
    client.wait_for_log("no device cuda:99")
    alone.start()
    assert client.wait() == 1
    assert client.status()["points"] == 1000


def test_attempts_on_dead_servers_do_not_grow_with_the_queue(pair, argon):
    origin, collector = pair
    origin.add_project(argon, clones=12)
    client = origin.network.client()
    for _ in range(12):
        client.hold_result(origin)
    for server in pair:
        server.stop()

    with DeadEnd(origin) as at_origin, DeadEnd(collector) as at_collector:
        client.start(units=0)
        wait_for(lambda: min(map(client.failures, pair)) >= 3, "three rounds of attempts")
        client.stop()
    for server, dead_end in [(origin, at_origin), (collector, at_collector)]:
        failures = client.failures(server)
        # One more if it was stopped in the middle of an attempt.
        assert failures <= len(dead_end.calls) <= failures + 1
        assert client.waits()[server.name]["wait"]["remaining"] <= 1000 * 2 ** (failures - 1)

    collector.start()
    client.run(units=0)
    assert client.status()["receipts"] == 12


def test_waits_are_jittered_capped_and_survive_a_restart(alone, argon):
    alone.add_project(argon, clones=6)
    clients = [alone.network.client() for _ in range(6)]
    for client in clients:
        client.hold_result(alone)
        long_outage = {"wait": {"failures": 40, "saved_at": 0, "remaining": 0}, "problem": "down"}
        (client.folder / "waits.json").write_text(json.dumps({"origin": long_outage}))
    alone.stop()

    with DeadEnd(alone) as dead_end:
        for client in clients:
            client.start(units=0)
            wait_for(lambda client=client: client.failures(alone) == 41, "one more failure")
            client.kill()
        waits = [client.waits()["origin"]["wait"]["remaining"] for client in clients]
        for client in clients:
            starts = client.log.count("computing on")
            client.start()
            client.wait_for_log("computing on", starts + 1)
            client.stop()
    assert len(dead_end.calls) == len(clients)
    assert all(383_000 <= wait <= 512_000 for wait in waits)
    assert len(set(waits)) > 3


@pytest.mark.parametrize("error", [YEAR, -YEAR], ids=["ahead", "behind"])
def test_a_clock_off_by_a_year_changes_no_credit_and_deletes_nothing(alone, argon, error):
    alone.add_project(argon, clones=2, steps=30_000, frame_steps=10_000)
    client = alone.network.client()
    client.hold_result(alone)
    client.clock.shift(error)
    client.start(units=2)
    with frozen(client.core_id()):
        alone.kill()
    wait_for(
        lambda: client.status()["queued"] + client.status()["running"] == 0, "the unit to finish"
    )
    client.clock.shift(-error)
    client.wait_for_log("the result is kept")
    client.kill()
    assert int(client.log[:4]) != int(alone.log[:4])

    alone.start()
    client.clock.shift(error)
    client.run(units=0)
    assert (client.status()["receipts"], client.status()["points"]) == (2, 2000)
    assert alone.stats() == [["ada", "2000", "2", "7"]]


def test_a_client_refuses_a_server_with_the_wrong_key(pair, argon):
    origin, collector = pair
    origin.add_project(argon, clones=2)
    client = origin.network.client()
    client.hold_result(origin)
    for server in pair:
        server.stop()
    directory = json.loads((origin.folder / "directory.json").read_text())

    for days, key in enumerate([wire.Key(), collector.key]):
        # It also offers a newer directory that lists its key, but cannot sign that as the root.
        claimed = wire.fields(directory) | {"version": 99}
        claimed["servers"][0]["keys"] = [{"key": key.public, "retired": False}]
        with Impostor(origin, key, (200, key.sign("directory", claimed))) as impostor:
            client.clock.shift(days * DAY)
            client.start()
            wait_for(lambda days=days: client.failures(origin) > days, "the attempt")
            client.stop()
        assert set(impostor.requests) == {"GET /v1/directory"}
        assert "has the wrong key" in client.waits()["origin"]["problem"]
    assert client.status()["waiting"] == 1


def test_a_link_for_another_root_key_or_a_later_directory_does_not_join(idle):
    scheme, _, servers, fingerprint, version = idle.network.link().split("/")
    folder = idle.network.folder / "newcomer"
    for link, reason in [
        (f"{scheme}//{servers}/{'0' * 64}/{version}", "another network"),
        (f"{scheme}//{servers}/{fingerprint}/99", "network publish"),
        (f"{scheme}//{servers}/{fingerprint[:30]}", "not a whole join link"),
    ]:
        assert reason in error_of("foldpost-client", "join", link, "--name", "ada", "--dir", folder)
    assert not folder.exists()


def test_a_server_that_owes_inputs_does_not_idle_the_device(network, argon):
    first, second = network.add("first", "work"), network.add("second", "work")
    network.start(first, second)
    first.add_project(argon)
    second.add_project(write_argon(network.folder / "unlike", side=5))
    client = network.client()
    client.hold_unit(first)
    shutil.rmtree(client.folder / "cache")
    first.kill()

    client.start(units=2)
    wait_for(lambda: client.status()["receipts"] == 1, "the second server's unit")
    assert client.status()["queued"] == 1
    first.start()
    assert client.wait() == 0
    assert client.status()["points"] == 2000
