"""What is removed, what never is, and servers that leave or change their keys."""

import json
import os

from rig import wire
from rig.host import Host
from rig.processes import DAY, HOUR, error_of, run, wait_for
from rig.schema import GIVE_NAMES_BACK, UNDO_SCHEMA_12

UNDO_SCHEMA_3 = f"""{UNDO_SCHEMA_12};
    DROP TABLE file_owners, orphans, returned_tickets;
    DROP INDEX losses_by_signer; ALTER TABLE results DROP forwarded, DROP removed_at;
    DELETE FROM schema_versions WHERE version = 3"""


def plant_orphan(server, data):
    file = server.blob(wire.sha256(data))
    file.write_bytes(data)
    return file


def test_abandoned_uploads_go_and_recent_ones_stay(alone, argon, host):
    alone.add_project(argon, clones=2)
    old, recent = host.work(alone), host.work(alone)
    for result in (old, recent):
        host.offer(alone, result)
        host.upload(alone, result, 0, result.stream[:100])
    for path in alone.folder.glob(f"uploads/{old.hash}*"):
        os.utime(path, (0, 0))
    alone.clock.shift(HOUR)
    alone.wait_for_log("removed 1 abandoned upload")
    assert [host.offer(alone, each)["send"]["offset"] for each in (old, recent)] == [0, 100]


def test_orphan_files_go_after_a_week_and_nothing_that_is_needed_does(alone, argon, host):
    alone.add_project(argon, gens=2)
    result = host.work(alone)
    alone.stop()
    adopted = plant_orphan(alone, result.files["frames"])
    orphan = plant_orphan(alone, b"left by a crash")
    stranger = orphan.with_name("notes.txt")
    stranger.write_text("not a blob")
    alone.start()
    alone.wait_for_log("found 2 files that no result or project names")
    assert orphan.exists()

    host.deliver(alone, result)
    alone.clock.shift(8 * DAY)
    alone.wait_for_log("removed 1 orphan file")
    assert (orphan.exists(), adopted.exists(), stranger.exists()) == (False, True, True)
    alone.network.audit()


def test_a_database_of_schema_2_opens_whole_and_its_files_are_kept(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon, gens=3)
    first = host.work(origin).changed(engine="a zero byte, \0, which PostgreSQL's JSON rejects")
    host.deliver(collector, first)
    collector.verdict(first)
    for server in pair:
        server.stop()
        with server.postgres_alone():
            assert server.sql(UNDO_SCHEMA_3).returncode == 0
        plant_orphan(server, b"left by a crash")
        server.start()
        server.sql(GIVE_NAMES_BACK)
        server.wait_for_log("that no result")
    assert "found 1 file" in origin.log
    origin.network.audit()
    host.deliver(collector, host.work(origin))
    origin.network.wait_for_stats([("ada", 2000, 2, 7)])


def test_a_collector_drops_a_result_of_no_use_but_not_a_file_that_another_shares(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon, clones=2)
    shared = {"log": b"the same in both"}
    used = host.work(origin).changed(shared)
    invalid = host.work(origin).changed(shared | {"frames": b"garbage"})
    assert [host.complete(collector, each)["outcome"] for each in (used, invalid)] == [
        "used",
        "invalid",
    ]
    collector.wait_for_log("removed 1 spare result")
    assert (collector.holds(used), collector.holds(invalid)) == (True, False)
    origin.network.audit()


def test_a_server_gets_a_new_key_and_its_old_receipts_still_verify(pair, argon, host):
    origin, collector = pair
    network = origin.network
    origin.add_project(argon, clones=4)
    client = network.client()
    client.run(units=1)
    client.hold_result(origin)
    relayed = host.work(origin)
    wait_for(lambda: collector.count_records("ticket") == 3, "the collector to hear of them")
    assert "stop it first" in error_of("foldpost", "server", "new-key", origin.folder)
    assert "new-key' first" in error_of(
        "foldpost", "network", "replace-key", network.root, origin.folder
    )

    origin.stop()
    host.deliver(collector, relayed)
    collector.stop()
    old_keys = [server.key for server in pair]
    for server in pair:
        run("foldpost", "server", "new-key", server.folder)
        assert "replace-key" in error_of(f"foldpost-{server.role}", server.folder)
        run("foldpost", "network", "replace-key", network.root, server.folder)
        server.key = wire.Key.load(server.folder / "server.key")
    network.start(*pair)

    client.run(units=2)
    network.wait_for_stats([("ada", 4000, 4, 7)])
    assert origin.verdict(relayed)["outcome"] == "used"
    network.audit()
    signers = {
        wire.signer(json.loads(file.read_text())["receipt"])
        for file in client.folder.glob("receipts/*")
    }
    # The client may try the origin's old key first, and so turn to the collector.
    assert signers - {collector.key.public} == {old_keys[0].public, origin.key.public}
    for key in old_keys:
        assert wire.call(origin.port, key, "POST", "/v1/journal", {})[0] == 403
        assert wire.call(origin.port, key, "GET", "/v1/staff/status")[0] == 403


def test_a_retired_server_takes_nothing_more_and_its_credit_stands(pair, argon, host):
    origin, collector = pair
    network = origin.network
    origin.add_project(argon, clones=3)
    before, after = host.work(origin), host.work(origin)
    host.deliver(collector, before)
    origin.verdict(before)

    assert "its servers are: origin, collector" in error_of(
        "foldpost", "network", "retire", network.root, "x"
    )
    run("foldpost", "network", "retire", network.root, "collector")
    run("foldpost", "network", "publish", network.root)
    assert "retired" in host.offer(collector, after)["retry"]["reason"]
    assert origin.status()["peers"] == []
    assert str(collector.port) not in network.link()
    collector.stop()
    assert "retired, for good" in error_of(
        "foldpost", "network", "add", network.root, collector.folder
    )
    host.deliver(origin, after)
    network.wait_for_stats([("ada", 2000, 2, 7)])
    network.audit()

    run("foldpost", "network", "retire", network.root, "origin")
    run("foldpost", "network", "publish", network.root)
    assert Host().ask(origin) is None
