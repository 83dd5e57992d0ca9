"""Draining a server, and upgrading a network one server at a time."""

import json
import os
from pathlib import Path

import pytest

from rig import wire
from rig.host import Host
from rig.processes import BIN, frozen, run, wait_for
from rig.schema import UNDO_SCHEMA_12


@pytest.fixture
def three(network):
    return (
        network.add("alpha", "work"),
        network.add("beta", "work"),
        network.add("relay", "collect"),
    )


def keep_going(clients, units=5):
    for client, before in [(each, each.log.count("finished on")) for each in clients]:
        client.wait_for_log("finished on", before + units)


def finish_and_count(network, clients, others=()):
    """Every ticket must have earned its full points, and every server must show them."""
    origins = [server for server in network.servers if server.role == "work"]
    for origin in origins:
        origin.staff("project", "pause", "argon")
    for origin in origins:
        origin.wait_for_status(tickets_out=0)
    for client in clients:
        client.stop()
        client.run(units=0)
    rows = list(others)
    for client in clients:
        status = client.status()
        assert status["refused"] == 0 and "handing it back" not in client.log
        assert status["points"] == 1000 * status["receipts"]
        rows.append((client.host.name, status["points"], status["receipts"], 7))
    network.wait_for_stats(sorted(rows, key=lambda row: (-row[1], row[0])))
    network.servers[-1].wait_for_status(held=0)
    for origin in origins:
        origin.wait_for_status(awaiting_verdict=0)
    network.audit()
    return sum(row[2] for row in rows)


def test_a_work_server_is_drained_migrated_and_started_under_load(three, network, argon):
    alpha, beta, relay = three
    network.start(*three)
    for server in (alpha, beta):
        server.add_project(argon, clones=100, gens=100, steps=1000, frame_steps=500, bonus_cap=1)
    slow = Host("slow")
    during, while_down = slow.work(alpha), slow.work(alpha)
    clients = [network.client(name) for name in ("ada", "bo")]
    for client in clients:
        client.start()
    keep_going(clients)

    assert alpha.staff("drain") == {
        "server": "alpha",
        "drained": True,
        "ready": True,
        "waiting_for": [],
        "cautions": [],
    }
    issued = alpha.log.count(": issued ")
    assert slow.offer(alpha, during)["retry"]["reason"] == "it is drained for maintenance"
    slow.deliver(relay, during)
    keep_going(clients)
    assert alpha.log.count(": issued ") == issued and not alpha.holds(during)
    alpha.stop()
    with alpha.postgres_alone():
        assert alpha.sql(UNDO_SCHEMA_12).returncode == 0
    slow.deliver(relay, while_down)
    keep_going(clients)
    alpha.start()
    assert alpha.log.count("migrating the database to schema version 12") == 1
    alpha.wait_for_log(": issued ", issued + 5)
    for client in clients:
        assert "no work from beta" not in client.log

    units = finish_and_count(network, clients, [("slow", 2000, 2, 7)])
    assert alpha.project()["units_used"] + beta.project()["units_used"] == units
    assert (alpha.log + beta.log).count(": issued ") == units


def test_a_drain_waits_for_an_upload_and_for_its_receipt_to_reach_the_collector(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon)
    origin.wait_for_status(healthy_collectors=1)
    result = host.work(origin)
    host.offer(origin, result)
    upload = wire.begin_upload(origin, host, result)
    trickle = iter(result.stream[:-1])

    def is_under_way():
        upload.send(bytes([next(trickle)]))
        return origin.uploaded_bytes() > 0

    wait_for(is_under_way, "the upload to be under way")
    assert "1 upload to end" in origin.complaint("drain", "--timeout=1s")
    with frozen(collector.process.pid):
        upload.send(bytes(trickle) + result.stream[-1:])
        assert "receipt" in json.load(upload.getresponse())
        assert "collector to take its latest records" in origin.complaint("drain", "--timeout=1s")
    upload.close()
    assert origin.staff("drain")["ready"]
    assert collector.count_records("receipt") == 1


def test_a_drain_never_leaves_a_result_with_nowhere_to_go(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon, clones=3)
    first, second = host.work(origin), host.work(origin)
    origin.wait_for_status(healthy_collectors=1)
    assert "hosts will idle" in origin.staff("drain")["cautions"][0]
    assert "drained" in host.ask_with(origin)
    collector.stop()
    origin.wait_for_status(healthy_collectors=0)
    assert host.deliver(origin, first)["points"] == 1000

    assert not origin.staff("drain", "--cancel")["drained"]
    assert "--force" in origin.complaint("drain")
    assert host.take(origin)
    assert "less bonus" in origin.staff("drain", "--force")["cautions"][0]
    origin.restart()
    assert host.complete(origin, second)["outcome"] == "used"
    assert not origin.status()["network"][0]["vitals"]["drained"]


def test_a_drained_collector_is_ready_once_it_has_forwarded(network, argon, host):
    origin = network.add("origin", "work")
    first, second = network.add("first", "collect"), network.add("second", "collect")
    network.start(origin, first, second)
    origin.add_project(argon, clones=2)
    held, later = host.work(origin), host.work(origin)
    origin.stop()
    host.deliver(first, held)
    wait_for(
        lambda: [each["up"] for each in first.status()["network"]] == [True, False, True], "news"
    )
    assert "1 held result to be forwarded" in first.complaint("drain", "--timeout=1s")
    assert "drained" in host.offer(first, later)["retry"]["reason"]
    host.deliver(second, later)
    origin.start()
    assert first.staff("drain")["ready"] and first.status()["held"] == 0
    origin.wait_for_status(healthy_collectors=1)


def test_results_of_a_retired_origin_do_not_hold_a_drain_up(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon)
    result = host.work(origin)
    origin.stop()
    host.deliver(collector, result)
    run("foldpost", "network", "retire", origin.network.root, "origin")
    origin.network.publish()
    assert collector.staff("drain")["ready"]
    status = collector.status()
    assert (status["held"], status["network"][0]["vitals"]["backlog"]) == (1, 0)


@pytest.mark.previous_release
def test_a_network_of_the_previous_release_is_upgraded_under_load(three, network, argon):
    previous = Path(os.environ["FOLDPOST_PREVIOUS"])
    alpha, beta, relay = three
    clients = []
    for server in three:
        server.bin = previous
    network.start(*three)
    for server in (alpha, beta):
        server.add_project(argon, clones=100, gens=100, steps=1000, frame_steps=500, bonus_cap=1)
    for name, programs in {"old": previous, "new": BIN}.items():
        clients.append(network.client(name))
        clients[-1].bin = programs
        clients[-1].start()
    for server in (relay, alpha, beta):
        keep_going(clients)
        run(previous / "foldpost", "status", "--server", alpha.folder)
        run("foldpost", "status", "--server", relay.folder)
        server.stop()
        keep_going(clients)
        server.bin = BIN
        server.start()
    alpha.staff("drain")
    keep_going(clients)
    alpha.restart()
    clients[0].stop()
    clients[0].bin = BIN
    clients[0].start()
    keep_going(clients)
    units = finish_and_count(network, clients)
    assert alpha.project()["units_used"] + beta.project()["units_used"] == units


@pytest.mark.previous_release
def test_results_that_the_previous_release_left_on_their_way_arrive(network, argon):
    pair = origin, collector = network.add("origin", "work"), network.add("collector", "collect")
    origin.bin = collector.bin = previous = Path(os.environ["FOLDPOST_PREVIOUS"])
    network.start(*pair)
    origin.add_project(argon, clones=2, gens=2, steps=20_000, frame_steps=5000)
    relayed = Host("bob")
    result = relayed.work(origin)
    client = network.client()
    client.bin = previous
    client.start(units=1)
    with frozen(client.core_id()):
        origin.stop()
        relayed.deliver(collector, result)
        collector.stop()
    client.wait_for_log("the result is kept")
    client.stop()

    origin.bin = collector.bin = client.bin = BIN
    assert client.status()["waiting"] == 1
    network.start(*pair)
    client.run(units=3)
    wait_for(lambda: origin.project()["complete"], "both trajectories to go on to their ends")
    network.wait_for_stats([("ada", 3000, 3, 7), ("bob", 1000, 1, 7)])
    network.audit()
