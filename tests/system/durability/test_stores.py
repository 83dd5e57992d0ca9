"""Files in an S3 store, which may be down, or the wrong one."""

import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig import wire
from rig.processes import DAY, error_of, free_port, frozen, wait_for
from rig.stand_ins import StoreProxy


@pytest.fixture
def stored_pair(network, store):
    servers = network.add("origin", "work"), network.add("collector", "collect")
    for server in servers:
        server.use_store(store)
    network.start(*servers)
    return servers


def files_in_folder(server):
    return list(server.folder.glob("blobs/*/*"))


def test_a_real_client_works_through_an_outage_with_every_file_in_the_store(stored_pair, argon):
    origin, collector = stored_pair
    origin.add_project(argon, gens=3)
    client = origin.network.client()
    held = client.hold_result(origin)
    origin.stop()
    client.run(0)
    assert collector.holds(held)
    origin.start()
    assert origin.verdict(held)["outcome"] == "used"
    client.run(2)
    origin.wait_for_status(awaiting_verdict=0)
    assert len((origin.export() / "RUN0/CLONE0/units.csv").read_text().splitlines()) == 4
    assert origin.holds(held)
    assert files_in_folder(origin) == files_in_folder(collector) == []
    origin.network.audit()


def test_a_large_file_goes_up_in_parts_and_comes_down_from_any_byte(network, store, host):
    origin = network.add("origin", "work")
    origin.use_store(store)
    origin.start()
    data = random.Random(1).randbytes(64 * 2**20 + 12_345)
    target = f"/v1/blobs/{wire.sha256(data)}"
    as_staff = f"/v1/staff/blobs/{wire.sha256(data)}"
    assert wire.call(origin.port, origin.key, "PUT", as_staff, data)[0] == 200
    assert origin.stored(wire.sha256(data)) == data
    for start in (0, 60_000_001, len(data) - 1):
        asked = {"Range": f"bytes={start}-"}
        assert wire.call(origin.port, host.key, "GET", target, None, asked)[1] == data[start:]
    assert wire.call(origin.port, host.key, "GET", f"/v1/blobs/{wire.sha256(b'none')}")[0] == 404


def test_while_the_store_is_down_nothing_is_acknowledged_or_taken_for_lost(
    network, store, argon, host
):
    origin, collector = network.add("origin", "work"), network.add("collector", "collect")
    origin.use_store(store)
    network.start(origin, collector)
    origin.add_project(argon, clones=2)
    midway, diverted = host.work(origin), host.work(origin)
    with host.midway(origin, midway) as (connection, unsent):
        store.kill()
        connection.send(unsent)
        assert b"cannot use its store" in connection.getresponse().read()
    assert wire.call(origin.port, host.key, "GET", f"/v1/blobs/{next(iter(host.inputs))}")[0] == 503
    wait_for(lambda: "its store" in str(origin.status()["warnings"]), "a warning")
    assert "cannot use its store" in host.offer(origin, diverted)["retry"]["reason"]
    assert host.deliver(collector, diverted)["points"] == 1000
    origin.stop()
    origin.launch("foldpost-work", origin.folder)
    origin.wait_for_log("is serving", times=2)
    assert origin.count_records("verdict") == origin.count_records("loss") == 0

    store.start()
    origin.wait_for_log("the store is back")
    assert "receipt" in host.offer(origin, midway), "its bytes were kept"
    assert [origin.verdict(each)["outcome"] for each in (midway, diverted)] == ["used", "used"]
    network.audit()


def test_tickets_and_heartbeats_are_answered_while_the_store_is_stalled(
    network, store, argon, host
):
    origin = network.add("origin", "work")
    origin.use_store(store)
    origin.start()
    origin.add_project(argon, clones=10)
    result = host.work(origin)
    with ThreadPoolExecutor() as pool, frozen(store.process.pid):
        stalled = pool.submit(host.send, origin, result)
        for _ in range(3):
            assert host.beat(origin, host.ask(origin), 1) is None
        assert not stalled.done()
        origin.wait_for_log("check it, and the store's settings")
        assert host.beat(origin, host.ask(origin), 1) is None
    wait_for(lambda: "receipt" in host.send(origin, result), "the store to take it")
    assert origin.verdict(result)["outcome"] == "used"


def test_a_store_that_takes_no_writes_counts_as_down(stored_pair, store, argon, host):
    origin, collector = stored_pair
    origin.add_project(argon, clones=2)
    result = host.work(origin)
    origin.restart(store_access_key="reader")
    assert "cannot use its store" in host.send(origin, result)["retry"]["reason"]
    origin.wait_for_log("Access Denied.): check it, and the store's settings")
    assert host.deliver(collector, result)["points"] == 1000
    origin.restart(**store.settings(origin.prefix))
    assert origin.verdict(result)["outcome"] == "used"


def test_files_move_to_a_store_and_a_store_without_them_is_refused(alone, store, argon, host):
    alone.add_project(argon, gens=2)
    first = host.work(alone)
    host.complete(alone, first)
    alone.stop()
    in_folder = (alone.folder / "server.toml").read_text()
    alone.use_store(store)
    alone.start()
    assert alone.holds(first)
    assert files_in_folder(alone) == []
    host.inputs.clear()
    assert host.complete(alone)["outcome"] == "used"
    alone.network.audit()
    alone.stop()

    alone.configure(store=f"s3://foldpost/{alone.prefix}-typo")
    assert "lacks them" in error_of("foldpost-work", alone.folder)
    alone.configure(store_secret_key="wrong")
    assert "SignatureDoesNotMatch" in error_of("foldpost-work", alone.folder)
    (alone.folder / "server.toml").write_text(in_folder)
    assert "lacks them" in error_of("foldpost-work", alone.folder)


def test_two_servers_cannot_share_a_store(stored_pair, store):
    origin, collector = stored_pair
    collector.stop()
    collector.configure(**store.settings(origin.prefix))
    assert "belongs to the server origin" in error_of("foldpost-collect", collector.folder)


def test_an_emptied_store_loses_no_credit_and_a_backup_fills_it_again(
    stored_pair, store, argon, host
):
    origin, _ = stored_pair
    origin.add_project(argon, gens=2)
    first = host.work(origin)
    host.complete(origin, first)
    backup = origin.network.folder / "backup"
    origin.staff("backup", backup)
    store.remove(origin.prefix)
    origin.wait_for_log("has no owner.json")
    origin.stop()
    assert "lacks them" in error_of("foldpost-work", origin.folder)
    assert "has no owner.json" in origin.complaint("backup", backup)

    shutil.rmtree(origin.folder)
    origin.staff("restore", backup)
    origin.start()
    assert origin.holds(first)
    assert host.complete(origin)["outcome"] == "used"
    origin.network.wait_for_stats([("ada", 2000, 2, 7)])
    origin.network.audit()


def test_clean_up_takes_orphans_and_spare_results_from_the_store(stored_pair, store, argon, host):
    origin, collector = stored_pair
    origin.add_project(argon)
    result = host.work(origin)
    host.deliver(collector, result)
    collector.verdict(result)
    collector.wait_for_status(forwarded=1)
    orphan, stranger = origin.object_of(wire.sha256(b"orphan")), f"{origin.prefix}/00/notes.txt"
    origin.stop()
    finding = "found 1 file that no result"
    found_before = origin.log.count(finding)
    assert store.write(orphan, b"orphan")
    assert store.write(stranger, b"not a blob")
    origin.start()
    origin.wait_for_log(finding, found_before + 1)

    for server in stored_pair:
        server.clock.shift(8 * DAY)
    origin.wait_for_log("removed 1 orphan file")
    origin.staff("backup", origin.network.folder / "backup")
    collector.wait_for_log("removed 1 spare result")
    assert (store.read(orphan), store.read(stranger)) == (None, b"not a blob")
    assert (origin.holds(result), collector.holds(result)) == (True, False)
    origin.network.audit()


def test_a_removal_that_stalls_in_a_proxy_holds_up_no_write(network, store, argon, host):
    origin, port = network.add("origin", "work"), free_port()
    origin.use_store(store)
    origin.configure(store_endpoint=f"http://127.0.0.1:{free_port()}")
    origin.environment = {"http_proxy": f"http://127.0.0.1:{port}", "no_proxy": "elsewhere.example"}
    with StoreProxy(port, store) as proxy:
        origin.start()
        origin.add_project(argon, clones=2)
        garbage = host.work(origin).changed({"frames": b"garbage"})
        assert host.complete(origin, garbage)["outcome"] == "invalid"
        origin.clock.shift(8 * DAY)
        wait_for(lambda: proxy.removals, "clean-up to call the store")

        ticket = host.take(origin)
        assert host.beat(origin, ticket, 10) is None
        assert host.complete(origin, host.compute(ticket))["outcome"] == "used"
        sharer = host.work(origin).changed({"frames": b"garbage"})
        assert "clean-up took a file" in host.send(origin, sharer)["retry"]["reason"]
        assert origin.holds(garbage) and "cannot clean up" not in origin.log

        proxy.may_remove.set()
        origin.wait_for_log("removed 1 invalid or unneeded result")
        assert b"\r\ncontent-md5: " in proxy.removals[0] and not origin.holds(garbage)
        assert host.complete(origin, sharer)["outcome"] == "invalid"
        network.audit()
        origin.stop()


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"store": "bucket"}, "must look like s3://bucket"),
        ({"store": "s3://bucket/../up"}, "must look like s3://bucket"),
        ({"store_region": "eu-west-1"}, "needs store too"),
        ({"store": "s3://bucket", "store_endpoint": "s3.example.org"}, "must look like https://"),
        ({"store": "s3://bucket", "store_access_key": "half"}, "or neither"),
    ],
)
def test_a_wrong_setting_is_named(network, settings, complaint):
    server = network.add("origin", "work")
    server.configure(**settings)
    assert complaint in error_of("foldpost-work", server.folder)
