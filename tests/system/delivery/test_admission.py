"""A server takes only what it has room for, and says when to come back."""

import contextlib
import json
import resource
import select
import socket
import struct
import subprocess
import time
from pathlib import Path

import pytest

from rig import wire
from rig.host import Host
from rig.processes import PATIENCE_S, wait_for

MIB = 1024 * 1024


def send_request(server, host, source="127.0.0.1"):
    """Gives the connection, with a request for a ticket sent on it."""
    connection = wire.connect(server.port, host.key, source)
    connection.request("POST", "/v1/tickets", json.dumps(host.work_request()))
    return connection


def answer_on(connection):
    """The status, Retry-After and the body."""
    with contextlib.closing(connection):
        reply = connection.getresponse()
        return reply.status, int(reply.getheader("Retry-After", 0)), reply.read().decode()


def rush(server, hosts, source="127.0.0.1"):
    """Every host asks for a ticket, with all the handshakes done first."""
    calls = [
        (wire.connect(server.port, each.key, source), json.dumps(each.work_request()))
        for each in hosts
    ]
    for connection, _ in calls:
        connection.connect()
    for connection, body in calls:
        connection.request("POST", "/v1/tickets", body)
    return [answer_on(connection) for connection, _ in calls]


def is_closed(connection):
    with contextlib.suppress(ConnectionResetError):
        return bool(select.select([connection], [], [], 0)[0]) and not connection.recv(1)
    return True


def test_a_busy_server_spreads_its_callers_over_the_time_that_they_need(alone, argon):
    alone.add_project(argon, clones=60)
    alone.restart(requests_per_second=1)
    answers = rush(alone, [Host() for _ in range(60)])
    waits = sorted(wait for status, wait, _ in answers if status == 503)
    served = [body for status, _, body in answers if status == 200]
    assert len(served) == len(alone.records("ticket")) == 60 - len(waits)
    assert len(waits) >= 40
    assert len(set(waits)) >= 0.8 * len(waits)
    assert waits[-1] <= len(waits) + 2
    assert alone.status()["turned_away"] == len(waits)


def test_a_dormitory_behind_one_address_is_served(alone, argon):
    alone.restart(first_tickets=300, max_newcomer_tickets=300)
    alone.add_project(argon, clones=300)
    answers = rush(alone, [Host() for _ in range(300)])
    assert [status for status, _, _ in answers] == [200] * 300
    assert len(alone.records("ticket")) == 300


def test_a_host_that_runs_wild_is_held_back_alone(alone, host):
    def is_held_back():
        connection.request("GET", "/v1/directory")
        reply = connection.getresponse()
        return b"this host is over the limit" in reply.read() and reply

    with contextlib.closing(wire.connect(alone.port, host.key)) as connection:
        reply = next(filter(None, (is_held_back() for _ in range(5000))))
    assert (reply.status, int(reply.getheader("Retry-After")) > 0) == (429, True)
    assert wire.call(alone.port, Host().key, "GET", "/v1/directory")[0] == 200


def test_a_busy_address_is_held_back_alone(alone):
    alone.restart(requests_per_second_per_address=1)
    answers = rush(alone, [Host() for _ in range(40)], "127.0.0.2")
    held_back = [wait for status, wait, body in answers if status == 429 and "address" in body]
    assert len(set(held_back)) >= 15
    assert rush(alone, [Host()], "127.0.0.3")[0][0] == 200
    assert wire.call(alone.port, alone.key, "GET", "/v1/staff/status")[0] == 200


def test_connections_are_bounded_and_silent_ones_give_way(alone, host):
    alone.restart(max_connections=12, max_connections_per_address=6)

    def crowd_in(source):
        callers = [
            stack.enter_context(
                socket.create_connection(("127.0.0.1", alone.port), None, (source, 0))
            )
            for _ in range(10)
        ]
        wait_for(lambda: sum(map(is_closed, callers)) == 4, f"four from {source} to be dropped")
        return callers

    def is_served():
        with contextlib.suppress(OSError):
            return wire.call(alone.port, host.key, "GET", "/v1/directory")[0] == 200

    with contextlib.ExitStack() as stack:
        silent = crowd_in("127.0.0.2") + crowd_in("127.0.0.3")
        wait_for(is_served, "a silent caller to give way")
        wait_for(lambda: sum(map(is_closed, silent)) == 9, "one more to be dropped")


def ask_while_the_database_is_stuck(server, host):
    """Gives the answers to 40 requests, of which 32 have waited together."""
    with server.psql() as session:
        print(
            "SELECT pg_advisory_lock(hashtext('foldpost writer'));", file=session.stdin, flush=True
        )
        session.stdout.readline()
        connections = [send_request(server, host) for _ in range(40)]
        sockets = [each.sock for each in connections]
        wait_for(lambda: len(select.select(sockets, [], [], 0)[0]) == 8, "eight to be turned away")
    return [answer_on(each) for each in connections]


def test_the_queue_for_a_stuck_database_is_bounded(alone, argon, host):
    alone.add_project(argon, clones=40)
    answers = ask_while_the_database_is_stuck(alone, host)
    assert sorted(answer[0] for answer in answers) == [200] * 32 + [503] * 8


@pytest.mark.parametrize("limit", ["first_tickets", "max_newcomer_tickets"])
def test_tickets_that_share_a_commit_keep_to_the_limits(alone, argon, host, limit):
    alone.restart(**{limit: 3})
    alone.add_project(argon, clones=40)
    ask_while_the_database_is_stuck(alone, host)
    assert alone.count_records("ticket") == 3


def test_uploads_are_bounded_and_one_that_crawls_gives_way(alone, argon):
    alone.add_project(argon, clones=2)
    alone.restart(max_transfers=1, stall_seconds=3)
    slow, other = Host(), Host()
    crawling, waiting = slow.work(alone), other.work(alone)
    slow.offer(alone, crawling)
    connection = wire.begin_upload(alone, slow, crawling, source="127.0.0.2")
    retry = wait_for(lambda: other.offer(alone, waiting).get("retry"), "the place to be taken")
    assert "uploads" in retry["reason"]
    assert retry["after"] >= 1000

    for at in range(len(crawling.stream)):
        if "retry" not in other.offer(alone, waiting):
            break
        connection.send(crawling.stream[at : at + 1])
        time.sleep(0.1)  # The slow line under test.
    status, _, body = answer_on(connection)
    assert (status, "others wait" in body) == (503, True)
    assert other.deliver(alone, waiting)["points"] == 1000
    assert slow.offer(alone, crawling)["send"]["offset"] > 0


def test_a_host_cannot_fill_the_disk_with_manifests(alone, argon, host):
    alone.add_project(argon)
    result = host.work(alone)
    for seed in range(12):
        other = result.changed(seeds=[seed])
        assert "send" in host.offer(alone, other)
        assert "send" in host.upload(alone, other, 0, other.stream[:100])
    assert len(list((alone.folder / "uploads").iterdir())) == 4
    assert host.deliver(alone, result)["points"] == 1000


def test_a_collector_forwards_oldest_first_at_the_origins_pace_beside_live_hosts(pair, argon, host):
    origin, collector = pair
    origin.restart(first_tickets=40)
    origin.add_project(argon, clones=40, steps=20)
    results = [host.work(origin) for _ in range(24)]
    origin.stop()
    for result in results:
        host.deliver(collector, result)
    origin.configure(requests_per_second=4)
    origin.start()

    wait_for(lambda: collector.status()["forwarded"], "forwarding to begin")
    assert [status for status, _, _ in rush(origin, [Host(), Host()])] == [200, 200]
    collector.wait_for_status(held=0, forwarded=24)
    assert origin.status()["turned_away"] > 0
    order = [each["ticket"] for each in origin.records("receipt") if each["server"] == "origin"]
    # Up to eight travel side by side.
    assert all(order.index(result.id) > age - 8 for age, result in enumerate(results))
    assert order[0] == results[0].id


def test_a_message_that_trickles_in_is_dropped(alone, host):
    alone.restart(stall_seconds=1)
    connection = wire.connect(alone.port, host.key)
    connection.putrequest("POST", "/v1/offers")
    connection.putheader("Content-Length", 60_000)
    connection.endheaders()
    for _ in range(10 * PATIENCE_S):
        if select.select([connection.sock], [], [], 0.1)[0]:
            break
        connection.send(b" ")
    assert answer_on(connection)[0] == 408

    with socket.create_connection(("127.0.0.1", alone.web_port)) as header:
        header.send(b"GET /")
        with pytest.raises(OSError):
            for _ in range(10 * PATIENCE_S):
                header.send(b"a")
                time.sleep(0.1)  # The slow line under test.


def cap_memory(process_id, more_bytes):
    status = Path(f"/proc/{process_id}/status").read_text()
    cap = 1024 * int(status.split("VmData:")[1].split()[0]) + more_bytes
    resource.prlimit(process_id, resource.RLIMIT_DATA, (cap, resource.RLIM_INFINITY))


def state_that_unpacks_to(size, result):
    bomb = subprocess.run(
        f"head -c {size} /dev/zero | zstd -19 --stream-size={size}",
        shell=True,
        capture_output=True,
        check=True,
    ).stdout
    header = result.files["state"][: wire.State.HEADER.size]
    return header + 2 * (struct.pack("<q", len(bomb)) + bomb) + struct.pack("<q", 0)


def test_inputs_past_their_limits_are_refused_under_a_memory_cap(alone, argon, host):
    alone.add_project(argon, clones=2)
    good, spoiled = host.work(alone), host.work(alone)
    cap_memory(alone.process.pid, 160 * MIB)

    def announce(method, target, size, key=host.key, source="127.0.0.1"):
        connection = wire.connect(alone.port, key, source)
        connection.putrequest(method, target)
        connection.putheader("Content-Length", size)
        connection.endheaders()
        return connection

    def post(body, target="/v1/offers", method="POST", headers=None):
        status, reply = wire.call(alone.port, host.key, method, target, body, headers)
        return status, json.loads(reply)["error"]

    assert post("{}", headers={"X-Long": "a" * 100_000})[0] == 431
    assert post("[" * 30_000) == (400, "not valid JSON (too deep)")
    assert "commas" in post("[" + "0," * (2 * MIB - 2) + "0]", "/v1/directory", "PUT")[1]
    host.offer(alone, good)
    for method, target, limit in [
        ("POST", "/v1/offers", 64 * 1024),
        ("POST", "/v1/tickets", 64 * 1024),
        ("PUT", "/v1/directory", 4 * MIB),
        ("PUT", f"/v1/results/{good.hash}?offset=0", len(good.stream)),
    ]:
        for size in (limit + 1, 10**12):
            assert answer_on(announce(method, target, size))[0] == 413

    bomb = spoiled.changed({"state": state_that_unpacks_to(100 * MIB, spoiled)})
    assert "would unpack to" in wire.fields(host.send(alone, bomb)["refusal"])["reason"]

    # 400 MiB of bodies that never come, from 20 addresses.
    holders = [
        announce("PUT", "/v1/directory", 4 * MIB, None, f"127.0.1.{n // 5 + 1}") for n in range(100)
    ]
    sockets = [each.sock for each in holders]
    wait_for(lambda: len(select.select(sockets, [], [], 0)[0]) >= 85, "most to be turned away")
    assert host.deliver(alone, good)["points"] == 1000
    for holder in holders:
        holder.close()
    assert "bad_alloc" not in alone.log


def test_the_client_waits_as_long_as_it_is_told(alone, argon):
    alone.add_project(argon, clones=200)
    alone.restart(requests_per_second=1)
    client = alone.network.client()
    rush(alone, [Host() for _ in range(100)])
    client.start()
    wait_for(lambda: rush(alone, [Host()]) and client.waits(), "the client to be turned away")
    wait = client.waits()["origin"]
    assert wait["problem"] == "the server is busy"
    assert (wait["wait"]["failures"], wait["wait"]["remaining"] > 30_000) == (1, True)
