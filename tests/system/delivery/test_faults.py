"""Full disks, dead databases, silent peers and wrong clocks."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile

import pytest

from rig import wire
from rig.host import Host
from rig.processes import DAY, HOUR, error_of, free_port, frozen, run, wait_for
from rig.stand_ins import Line, Sinkhole

MORE_THAN_ANY_DISK_MB = 10**9


def test_a_full_server_says_retry_before_the_body_and_the_client_tries_the_next(pair, argon):
    origin, collector = pair
    origin.add_project(argon, clones=2)
    client = origin.network.client()
    result = client.hold_result(origin)
    origin.restart(keep_free_mb=MORE_THAN_ANY_DISK_MB)

    assert client.host.offer(origin, result) == {"retry": {"reason": "the server's disk is full"}}
    assert Host().ask(origin) is None
    client.run(units=1)
    assert "receipt from collector" in client.log
    collector.wait_for_log("holding it for origin: the server's disk is full")
    assert list((origin.folder / "uploads").iterdir()) == []
    origin.restart(keep_free_mb=1)
    assert origin.verdict(result)["outcome"] == "used"


@contextlib.contextmanager
def small_disk(server, megabytes):
    """Moves the server to a file system of its own. Gives its folder, as seen from outside."""
    script = f'cp -a "$1" "$1.copy" && mount -t tmpfs -o size={megabytes}m none "$1"'
    script += ' && cp -a "$1.copy/." "$1" && echo && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", server.folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        server.launcher = [
            "nsenter",
            f"--target={holder.pid}",
            "--user",
            "--mount",
            "--preserve-credentials",
        ]
        yield f"/proc/{holder.pid}/root{server.folder}"


@pytest.mark.parametrize("when", ["before the offer", "during the upload"])
def test_a_server_outlives_a_disk_that_is_really_full(network, argon, host, when):
    origin = network.add("origin", "work")
    origin.configure(keep_free_mb=0)
    with small_disk(origin, 120) as folder:
        origin.start()
        origin.add_project(argon, clones=2)
        result = host.work(origin)
        if when == "during the upload":
            host.offer(origin, result)
            upload = wire.begin_upload(origin, host, result)
        with pytest.raises(OSError, match="No space"), open(f"{folder}/filler", "wb", 0) as filler:
            while filler.write(bytes(65536)):
                pass

        if when == "during the upload":
            upload.send(result.stream)
            reply = upload.getresponse()
            status, body = reply.status, reply.read()
            upload.close()
        else:
            offer = {"ticket": result.ticket, "manifest": result.manifest}
            status, body = wire.call(origin.port, host.key, "POST", "/v1/offers", offer)
        assert status == 503 or "disk is full" in json.loads(body)["retry"]["reason"]
        origin.wait_for_log("its disk is full")

        os.remove(f"{folder}/filler")
        wait_for(origin.is_healthy, "the server to recover")
        assert host.deliver(origin, result)["points"] == 1000
        assert origin.verdict(result)["outcome"] == "used"
        network.audit()


@pytest.mark.usefixtures("full_postgres")
def test_a_server_says_retry_while_its_database_is_away_and_then_recovers(alone, argon):
    network = alone.network
    alone.sql("CREATE DATABASE given")
    tenant = network.add("tenant", "work")
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as short:
        os.symlink(alone.folder / "postgres", f"{short}/socket")
        tenant.configure(database=f"host={short}/socket user=foldpost dbname=given")
        tenant.start()
        tenant.add_project(argon)
        client = network.client()
        result = client.hold_result(tenant)

        alone.stop()
        assert tenant.web("/healthz")[0] == 503
        client.start(units=1)
        wait_for(lambda: client.failures(tenant), "the client to be told to retry")
        assert "try later" in client.waits()["tenant"]["problem"]
        alone.start()
        assert client.wait() == 0
        assert tenant.verdict(result)["outcome"] == "used"
        tenant.stop()


def test_a_server_waits_for_a_database_that_is_restarting(alone):
    alone.stop()
    with alone.postgres_alone() as connection, alone.psql() as session:
        alone.configure(database=connection)
        print("SELECT 1;", file=session.stdin, flush=True)
        session.stdout.readline()
        # It now takes no connection, but waits for that session to end.
        os.kill(alone.postgres_id(), signal.SIGTERM)
        wait_for(lambda: alone.sql("SELECT 1").returncode, "PostgreSQL to turn callers away")
        alone.launch("foldpost-work", alone.folder)
        alone.wait_for_log("waiting for PostgreSQL")
        alone.process.terminate()
        assert alone.wait() == 1
    assert "stopped before PostgreSQL was ready" in alone.log


def test_a_server_carries_on_when_its_private_database_is_killed(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon, gens=3)
    for server in pair:
        result = host.work(origin)
        os.kill(server.postgres_id(), signal.SIGKILL)
        server.wait_for_log("starting it again")
        wait_for(server.is_healthy, "the database to be back")
        assert host.deliver(server, result)["points"] == 1000
        assert collector.verdict(result)["outcome"] == "used"
    origin.network.audit()


def test_a_server_warns_of_fsync_off_and_commits_synchronously(alone, argon, host):
    alone.add_project(argon)
    alone.sql("ALTER SYSTEM SET synchronous_commit = off")
    alone.sql(
        "ALTER TABLE journal ADD commit_mode text DEFAULT current_setting('synchronous_commit')"
    )
    alone.restart()
    assert alone.sql("SHOW synchronous_commit").stdout == "off\n"
    host.deliver(alone, host.work(alone))
    assert alone.sql("SELECT DISTINCT commit_mode FROM journal").stdout == "on\n"
    assert "fsync off" not in alone.log

    alone.stop()
    with alone.postgres_alone("-c", "fsync=off") as connection:
        alone.configure(database=connection)
        alone.start()
        assert "PostgreSQL has fsync off" in alone.log
        alone.stop()


def test_an_upload_that_hangs_is_dropped_and_goes_to_a_collector(network, argon):
    origin = network.add("origin", "work", behind_proxy=True)
    collector = network.add("collector", "collect")
    network.start(origin, collector)
    origin.add_project(argon, steps=2000, frame_steps=10)
    with Line(origin):
        client = network.client()
    client.configure(stall_seconds=2)
    result = client.hold_result(origin)
    with Sinkhole(origin, limit=len(result.stream) // 2):
        client.run(units=1)
        assert "nothing has come from" in client.log
        assert "receipt from collector" in client.log
    wait_for(origin.uploaded_bytes, "the origin to keep the part that it got")


def test_a_dead_server_never_delays_another(network, argon):
    dead, healthy = network.add("dead", "work"), network.add("healthy", "work")
    network.start(dead, healthy)
    for server in (dead, healthy):
        server.add_project(argon, clones=9)
    run("foldpost", "network", "add", network.root, healthy.folder, "--share", "0.000001")
    run("foldpost", "network", "publish", network.root)
    client = network.client()
    client.configure(stall_seconds=3600)
    for server in (dead, dead, dead, healthy, healthy):
        client.hold_result(server)

    # Its port answers, and nothing more: only the client's own limits can end a call to it.
    with frozen(dead.process.pid):
        client.start(units=7)
        wait_for(lambda: client.status()["receipts"] == 4, "all that the healthy server can take")
        assert client.status()["waiting"] == 3
        assert (
            f"get work from dead: nothing has come from https://127.0.0.1:{dead.port}" in client.log
        )
    assert client.wait() == 0
    network.wait_for_stats([("ada", 7000, 7, 7)])


def test_start_up_rebuilds_the_queues_from_disk(network, argon):
    origin = network.add("origin", "work", behind_proxy=True)
    origin.start()
    origin.add_project(argon, clones=4, steps=2000, frame_steps=10)
    with Line(origin):
        client = network.client()
    results = [client.hold_result(origin) for _ in range(3)]
    client.hold_unit(origin)
    with Sinkhole(origin, limit=len(results[0].stream) // 2) as line:
        client.start(units=4)
        wait_for(lambda: line.silenced, "an upload to be under way")
        client.kill()
    # What a power cut may make of the files that are not synced.
    (client.folder / "activity.json").write_bytes(bytes(40))
    (client.folder / "waits.json").write_bytes(b"")
    shutil.rmtree(client.folder / "requests", ignore_errors=True)

    with Line(origin):
        client.run(units=4)
    status = client.status()
    assert (status["running"], status["waiting"], status["receipts"]) == (0, 0, 4)
    assert len(origin.records("ticket")) == 4


def test_every_receipt_can_be_looked_up_and_the_audit_names_a_gap(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon, clones=3)
    direct, relayed, out = host.work(origin), host.work(origin), host.work(origin)
    host.deliver(origin, direct)
    host.deliver(collector, relayed)
    for server in pair:
        for result, takers in [(direct, ["origin"]), (relayed, ["collector", "origin"])]:
            server.verdict(result)
            report = server.staff("ticket", result.id)
            assert [receipt["server"] for receipt in report["receipts"]] == takers
            assert (report["points"], report["verdict"]["outcome"]) == (1000, "used")
    assert "points" not in origin.staff("ticket", out.id)
    story = run("foldpost", "ticket", relayed.id, "--server", origin.folder).stdout
    assert "collector gave a receipt for 1,000 points" in story
    assert "knows no ticket" in error_of("foldpost", "ticket", "0" * 32, "--server", origin.folder)

    collector.sql(f"DELETE FROM ledger WHERE ticket = '\\x{direct.id}'")
    assert f"ticket {direct.id}: its ledger entry is not" in collector.audit()["problems"][0]


def test_status_metrics_and_the_log_say_when_no_collector_is_healthy(network):
    origin, collector = network.add("origin", "work"), network.add("collector", "collect")
    port = free_port()
    origin.configure(metrics=f"127.0.0.1:{port}")
    network.start(collector)
    network.start(origin)

    def wait_until_healthy(count):
        origin.wait_for_status(healthy_collectors=count)
        assert (
            f"\nfoldpost_healthy_collectors {count}\n" in origin.web("/metrics", port)[1].decode()
        )
        text = run("foldpost", "status", "--server", origin.folder).stdout
        assert ("WARNING: no collector is healthy" in text) == (count == 0)

    wait_until_healthy(1)
    assert "no collector is healthy" not in origin.log
    assert origin.web("/metrics")[0] == 404
    collector.stop()
    wait_until_healthy(0)
    origin.wait_for_log("no collector is healthy")
    collector.start()
    wait_until_healthy(1)
    origin.wait_for_log("no warnings any more")

    collector.restart(keep_free_mb=MORE_THAN_ANY_DISK_MB)
    wait_for(lambda: "disk is full" in origin.status()["peers"][0].get("problem", ""), "the news")
    wait_until_healthy(0)


@pytest.mark.parametrize("days", [-3, 3])
def test_a_collector_whose_clock_is_days_off_credits_by_the_origins(network, argon, host, days):
    origin, collector = network.add("origin", "work"), network.add("collector", "collect")
    collector.clock.shift(days * DAY)
    network.start(origin, collector)
    origin.add_project(argon, clones=2)
    first, second = host.work(origin), host.work(origin)
    collector.wait_for_log(f"3 days {'ahead of' if days > 0 else 'behind'} that of origin")
    origin.kill()
    receipt = host.deliver(collector, first)
    assert 0 <= receipt["accepted_at"] - wire.fields(first.ticket)["issued_at"] < HOUR
    assert "timeout" not in receipt["no_bonus"]

    # Started again, it remembers how its clock stood.
    collector.restart()
    receipt = host.deliver(collector, second)
    assert 0 <= receipt["accepted_at"] - wire.fields(second.ticket)["issued_at"] < HOUR
    assert "3 days" in str(collector.status()["warnings"])
    origin.start()
    network.wait_for_stats([("ada", 2000, 2, 7)])
    assert {origin.verdict(each)["outcome"] for each in (first, second)} == {"used"}
