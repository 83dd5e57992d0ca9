"""Backups, and servers that come back with less than they had."""

import json
import shutil

import mdtraj
import pytest

from rig import wire
from rig.host import Host
from rig.processes import DAY, HOUR, error_of, run, wait_for


def back_up(server):
    backup = server.network.folder / f"backup-{server.name}"
    return backup, server.staff("backup", backup)


def restore(server, backup):
    server.staff("restore", backup)
    server.start()


def wait_for_put_off(origin):
    put_off = "SELECT 1 FROM returned_tickets WHERE sought_since > 0"
    wait_for(lambda: origin.sql(put_off).stdout, "a search for a result to fail")


def place_of(ticket):
    unit = wire.fields(ticket)["unit"]
    return unit["clone"], unit["gen"]


def take_all(origin):
    """The (clone, gen) of every unit that it has to give, once it has recovered."""
    origin.wait_for_status(recovering=0, awaiting_verdict=0)
    return [place_of(ticket) for ticket in iter(lambda: Host("bo").ask(origin), None)]


def relay(host, origin, server):
    """One more unit of the project, returned through `server`."""
    result = host.work(origin)
    host.deliver(server, result)
    for each in origin.network.running():
        assert each.verdict(result)["outcome"] == "used"
    return result


def test_a_backup_made_while_serving_restores_the_whole_server(alone, argon, host):
    alone.add_project(argon, gens=3)
    relay(host, alone, alone)
    backup, first = back_up(alone)
    relay(host, alone, alone)
    out = host.work(alone)
    _, second = back_up(alone)
    assert (second["files_copied"], second["files"]) == (3, first["files"] + 3)
    assert len(list(backup.glob("*.dump"))) == 1
    assert backup.stat().st_mode & 0o777 == 0o700

    journal = alone.journal()
    alone.lose_disk()
    restore(alone, backup)
    assert alone.journal() == journal
    host.deliver(alone, out)
    assert alone.verdict(out)["outcome"] == "used"
    alone.network.wait_for_stats([("ada", 3000, 3, 7)])
    alone.network.audit()


def test_a_restored_origin_gets_back_all_that_its_collector_kept(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon, gens=9)
    relay(host, origin, origin)
    backup, _ = back_up(origin)
    for _ in range(3):
        relay(host, origin, collector)
    out = host.work(origin)
    wait_for(lambda: collector.count_records("ticket") == 5, "the collector to hear of it")

    origin.lose_disk()
    restore(origin, backup)
    assert Host().ask(origin) is None
    wait_for(lambda: origin.project()["units_used"] == 4, "the results to be fetched back")
    assert take_all(origin) == []
    host.deliver(origin, out)
    assert origin.verdict(out)["outcome"] == "used"
    assert len(origin.records("verdict")) == len(origin.records("ticket")) == 5
    origin.network.wait_for_stats([("ada", 5000, 5, 7)])
    origin.network.audit()


def test_a_restored_origin_issues_again_only_what_is_gone_and_the_credit_stands(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon, gens=3)
    backup, _ = back_up(origin)
    kept, gone, after_gap = (relay(host, origin, origin) for _ in range(3))
    origin.wait_for_copies()
    collector.blob(wire.sha256(gone.files["frames"])).unlink()

    for time in (1, 2):
        origin.lose_disk()
        restore(origin, backup)
        if time == 1:
            wait_for_put_off(origin)
            origin.clock.shift(DAY + HOUR)
        wait_for(lambda: origin.status()["lost"] == 2, "the origin to take stock")
        origin.wait_for_status(recovering=0)
        outcomes = [
            origin.staff("ticket", each.id)["verdict"]["outcome"]
            for each in (kept, gone, after_gap)
        ]
        assert outcomes == ["used", "not_needed", "not_needed"]
        origin.network.wait_for_stats([("ada", 3000, 3, 7)])
        wait_for(lambda: collector.count_records("verdict") == 5, "the new verdicts to spread")

    assert collector.holds(after_gap), "staff may still want it"
    collector.blob(wire.sha256(gone.files["frames"])).write_bytes(gone.files["frames"])
    assert host.deliver(origin, gone)["points"] == 1000
    assert [place_of(relay(host, origin, collector).ticket) for _ in range(2)] == [(0, 1), (0, 2)]
    origin.network.wait_for_stats([("ada", 5000, 5, 7)])
    origin.network.audit()
    clone = origin.export() / "RUN0/CLONE0"
    frames = mdtraj.load(clone / "trajectory.xtc", top=clone / "topology.pdb")
    assert frames.time == pytest.approx([0.2 * frame for frame in range(1, 13)], rel=1e-4)


def test_an_origin_whose_database_alone_is_rolled_back_issues_nothing_again(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon, gens=9)
    origin.stop()
    shutil.copytree(origin.folder / "postgres", origin.network.folder / "old")
    origin.start()
    for _ in range(3):
        relay(host, origin, origin)
    origin.stop()
    shutil.rmtree(origin.folder / "postgres")
    shutil.move(origin.network.folder / "old", origin.folder / "postgres")

    origin.start()
    assert place_of(host.take(origin)) == (0, 3)
    assert "our database is old" in origin.log
    assert origin.status()["lost"] == 0
    origin.network.wait_for_stats([("ada", 3000, 3, 7)])
    origin.network.audit()


def test_a_rollback_is_noticed_behind_a_long_backlog(pair, argon, host):
    origin, collector = pair
    origin.restart(first_tickets=1000, max_newcomer_tickets=1000)
    origin.add_project(argon, clones=301, gens=2)
    crowd = [Host() for _ in range(10)]
    backlog = [each.failure(each.take(origin)) for each in crowd * 30]
    wait_for(lambda: collector.count_records("ticket") == 300, "the collector to follow")
    collector.stop()
    backup, _ = back_up(origin)
    forgotten = host.work(origin)
    origin.lose_disk()
    collector.start()
    for result in [*backlog, forgotten]:
        result.host.deliver(collector, result)

    restore(origin, backup)
    assert place_of(host.take(origin)) != place_of(forgotten.ticket)
    assert origin.log.rindex(": issued ") > origin.log.index("our database is old")
    assert origin.verdict(forgotten)["outcome"] == "used"


def test_an_origin_that_ran_on_alone_after_a_rollback_does_not_fork(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon, gens=9)
    backup, _ = back_up(origin)
    forgotten = [relay(host, origin, collector) for _ in range(2)]
    collector.stop()
    origin.lose_disk()
    restore(origin, backup)
    again = relay(host, origin, origin)
    assert place_of(again.ticket) == (0, 0)

    collector.start()
    wait_for(lambda: collector.count_records("verdict") == 5, "the old verdicts to be replaced")
    outcomes = [
        collector.staff("ticket", each.id)["verdict"]["outcome"] for each in (*forgotten, again)
    ]
    assert outcomes == ["not_needed", "not_needed", "used"]
    assert take_all(origin) == [(0, 1)]
    origin.network.wait_for_stats([("ada", 3000, 3, 7)])
    origin.network.audit()


@pytest.mark.parametrize("comes_back", [True, False])
def test_a_restored_origin_waits_a_timeout_for_a_collector_that_is_down(
    pair, argon, host, comes_back
):
    origin, collector = pair
    witness = origin.network.add("witness", "work")
    witness.start()
    origin.add_project(argon, gens=9)
    run("foldpost", "network", "publish", origin.network.root)
    backup, _ = back_up(origin)
    relay(host, origin, collector)
    collector.stop()
    origin.lose_disk()
    restore(origin, backup)
    wait_for_put_off(origin)
    assert Host().ask(origin) is None

    collector.start() if comes_back else origin.clock.shift(DAY + HOUR)
    assert take_all(origin) == [(0, 1 if comes_back else 0)]
    origin.network.wait_for_stats([("ada", 1000, 1, 7)])


def test_a_forward_that_no_peer_saw_judged_is_fetched_again(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon, gens=2)
    result = host.work(origin)
    backup, _ = back_up(origin)
    for server in pair:
        server.spoil_start_of(result)
    host.deliver(collector, result)
    collector.wait_for_status(forwarded=1)
    origin.lose_disk()
    restore(origin, backup)
    assert origin.verdict(result)["outcome"] == "used"


def test_a_project_added_after_the_backup_comes_back(pair, argon, host):
    origin, collector = pair
    backup, _ = back_up(origin)
    origin.add_project(argon, gens=2)
    relay(host, origin, collector)
    origin.lose_disk()
    restore(origin, backup)
    assert place_of(Host().take(origin)) == (0, 1)
    origin.network.wait_for_stats([("ada", 1000, 1, 7)])
    origin.network.audit()


def test_a_unit_that_a_collector_and_its_host_have_both_lost_is_issued_again(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon, clones=2)
    backup, _ = back_up(collector)
    relay(host, origin, collector)
    unforwarded = host.work(origin)
    origin.restart(keep_free_mb=10**9)
    host.deliver(collector, unforwarded)
    origin.network.wait_for_stats([("ada", 2000, 2, 7)])
    collector.lose_disk()
    origin.restart(keep_free_mb=1)
    assert Host().ask(origin) is None

    restore(collector, backup)
    wait_for(lambda: origin.count_records("loss"), "the origin to hear of the loss")
    for server in pair:
        server.clock.shift(3 * DAY)
    again = relay(Host("bo"), origin, collector)
    assert place_of(again.ticket) == place_of(unforwarded.ticket)
    assert collector.status()["lost"] == 1
    origin.network.wait_for_stats([("ada", 2000, 2, 7), ("bo", 1000, 1, 7)])
    origin.network.audit()


@pytest.mark.parametrize("is_followed", [True, False])
def test_a_collector_that_loses_only_its_database_forwards_what_it_held(
    network, argon, host, is_followed
):
    origin = network.add("origin", "work")
    # With no proxy at its address, the origin knows only what the collector has offered it.
    collector = network.add("collector", "collect", behind_proxy=not is_followed)
    network.start(origin, collector)
    origin.add_project(argon)
    result = host.work(origin)
    origin.restart(keep_free_mb=10**9)
    host.deliver(collector, result)
    origin.network.wait_for_stats([("ada", 1000, 1, 7)])
    collector.stop()
    shutil.rmtree(collector.folder / "postgres")
    origin.restart(keep_free_mb=1)
    collector.start()
    assert origin.verdict(result)["outcome"] == "used"
    origin.network.audit()


def test_backup_and_restore_never_write_over_what_is_worth_more(pair, argon, host):
    origin, collector = pair
    folder = origin.network.folder
    origin.add_project(argon, gens=2)
    old = shutil.copytree(back_up(origin)[0], folder / "old")
    result = relay(host, origin, origin)
    backup, _ = back_up(origin)

    def refusal(command, path, server=origin.folder):
        return error_of("foldpost", command, path, "--server", server)

    assert "holds other files" in refusal("backup", argon)
    assert "of another server (origin)" in refusal("backup", backup, collector.folder)
    assert "not a finished backup" in refusal("restore", argon)
    assert "stop it first" in refusal("restore", backup)
    collector.stop()
    origin.stop()
    assert "of another server (origin)" in refusal("restore", backup, collector.folder)
    assert "never writes over" in refusal("restore", old)

    shutil.rmtree(origin.folder / "postgres")
    start = wire.fields(result.ticket)["inputs"][0]["sha256"]
    origin.blob(start).write_bytes(b"rot")
    (origin.folder / "server.key").unlink()
    assert origin.staff("restore", old)["files_copied"] == 1
    assert wire.sha256(origin.blob(start).read_bytes()) == start
    assert "has records that the server's database lacks" in refusal("backup", backup)

    digest = wire.sha256(result.files["frames"])
    (backup / "blobs" / digest[:2] / digest).write_bytes(b"rot")
    done = run("foldpost", "restore", backup, "--server", folder / "new", "--json", check=False)
    assert (done.returncode, json.loads(done.stdout)["damaged"]) == (1, [digest])
    next(backup.glob("*.dump")).write_bytes(b"rot")
    assert "does not match its hash" in refusal("restore", backup, folder / "newer")


@pytest.mark.usefixtures("full_postgres")
def test_a_database_that_a_server_is_given_is_backed_up_and_restored(alone, argon, host):
    alone.sql("CREATE DATABASE given")
    tenant = alone.network.add("tenant", "work")
    tenant.configure(
        database=f"host=/proc/{alone.postgres_id()}/cwd user=foldpost dbname=given password='a b'"
    )
    tenant.start()
    tenant.add_project(argon, gens=2)
    host.deliver(tenant, host.work(tenant))
    backup, _ = back_up(tenant)
    tenant.stop()
    shutil.rmtree(tenant.folder)
    assert "set 'database' to an empty one" in error_of(
        "foldpost", "restore", backup, "--server", tenant.folder
    )
    alone.sql("DROP DATABASE given")
    alone.sql("CREATE DATABASE given")
    restore(tenant, backup)
    assert place_of(host.take(tenant)) == (0, 1)
    assert tenant.audit()["problems"] == []
    tenant.stop()


def test_a_restore_that_is_cut_short_can_be_run_again(alone, argon, host):
    alone.add_project(argon, gens=2)
    digest = wire.sha256(relay(host, alone, alone).files["state"])
    backup, _ = back_up(alone)
    copy = backup / "blobs" / digest[:2] / digest
    copy.write_bytes(b"rot")
    assert alone.staff("backup", backup, "--verify")["files_copied"] == 1
    alone.lose_disk()

    copy.rename(backup / "aside")
    copy.mkdir()
    assert "Is a directory" in error_of("foldpost", "restore", backup, "--server", alone.folder)
    assert "run 'foldpost restore' again" in error_of("foldpost-work", alone.folder)
    copy.rmdir()
    (backup / "aside").rename(copy)
    restore(alone, backup)
    alone.network.audit()


def test_an_origin_restored_after_the_retention_and_the_deadline_still_gets_all_back(
    pair, argon, host
):
    origin, collector = pair
    origin.add_project(argon, gens=9)
    backup, _ = back_up(origin)
    for _ in range(3):
        relay(host, origin, collector)
    last = host.work(origin)
    origin.lose_disk()
    host.deliver(collector, last)
    for server in pair:
        server.clock.shift(9 * DAY)
    restore(origin, backup)
    assert origin.verdict(last)["outcome"] == "used"
    assert take_all(origin) == [(0, 4)]
    origin.network.audit()


def test_a_restored_origin_with_a_new_key_refuses_nothing_that_a_peer_may_know(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon)
    backup, _ = back_up(origin)
    result = host.work(origin)
    wait_for(lambda: collector.count_records("ticket"), "the collector to hear of it")
    collector.stop()
    origin.lose_disk()
    origin.staff("restore", backup)
    run("foldpost", "server", "new-key", origin.folder)
    run("foldpost", "network", "replace-key", origin.network.root, origin.folder)
    origin.key = wire.Key.load(origin.folder / "server.key")
    origin.start()
    assert "not on record" in host.send(origin, result)["retry"]["reason"]
    collector.start()
    wait_for(lambda: "receipt" in host.send(origin, result), "the ticket to come back")
    assert origin.verdict(result)["outcome"] == "used"
