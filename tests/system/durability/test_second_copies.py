"""Every result is on two servers, or on its host, until a backup or an archive has it."""

from rig import wire
from rig.processes import DAY, HOUR, run, wait_for


def kept_by(client):
    return [each.name for each in client.folder.glob("kept/*")]


def test_a_result_that_goes_straight_to_its_origin_is_copied_to_one_collector(pair, argon, host):
    origin, collector = pair
    network = origin.network
    other = network.add("other", "collect")
    other.start()
    network.publish()
    origin.wait_for_status(healthy_collectors=2)
    origin.add_project(argon, gens=8)
    results = [host.work(origin)]
    while host.complete(origin, results[-1]) and len(results) < 8:
        results.append(host.work(origin))
    origin.wait_for_copies()
    assert [collector.holds(each) + other.holds(each) for each in results] == [1] * 8
    for server in (collector, other):
        assert all(
            server.stored(each["sha256"]) for each in wire.fields(results[0].ticket)["inputs"]
        )
        assert (server.status()["accepted"], server.status()["forwarded"]) == (0, 0)
    keeper, spare = (collector, other) if collector.holds(results[0]) else (other, collector)
    report = origin.staff("ticket", results[0].id)
    assert [each["server"] for each in report["receipts"] + report["copies"]] == [
        "origin",
        keeper.name,
    ]
    assert f"Copied to {keeper.name}".encode() in origin.web(f"/unit/{results[0].id}")[1]
    network.wait_for_stats([("ada", 8000, 8, 7)])

    keeper.stop()
    run("foldpost", "network", "retire", network.root, keeper.name)
    network.publish()
    spare.wait_for_status(second_copies=8)
    assert all(map(spare.holds, results))
    network.audit()


def test_a_ticket_is_on_a_collector_before_its_host_has_it(pair, argon, host):
    origin, collector = pair
    origin.wait_for_status(healthy_collectors=1)
    collector.wait_for_log("following origin")
    origin.add_project(argon, clones=10)
    for _ in range(10):
        ticket = wire.fields(host.ask(origin))["id"]
        assert (
            wire.call(collector.port, collector.key, "GET", f"/v1/staff/tickets/{ticket}")[0] == 200
        )


def test_a_host_keeps_its_result_while_it_has_one_copy_and_staff_are_told(pair, argon):
    origin, collector = pair
    origin.add_project(argon, gens=2)
    client = origin.network.client()
    client.run(units=1)
    assert kept_by(client) == [], "it waited for the copy before it ended"

    collector.stop()
    client.run(units=1)
    assert len(kept_by(client)) == origin.status()["one_copy"]["results"] == 1
    origin.clock.shift(HOUR)
    wait_for(lambda: "only one copy since" in str(origin.status()["warnings"]), "a warning")

    collector.start()
    origin.wait_for_copies()
    client.run(units=0)
    assert kept_by(client) == [] and "sent it again" not in client.log


def test_a_kept_result_gives_way_to_the_owners_disk_cap(pair, argon):
    origin, collector = pair
    origin.add_project(argon)
    collector.stop()
    client = origin.network.client()
    client.run(units=1)
    assert len(kept_by(client)) == 1
    client.set(keep_free="900TB")
    client.start()
    wait_for(lambda: not kept_by(client), "the copy to go")


def test_a_collector_drops_what_a_backup_or_an_archive_has_and_nothing_else(
    pair, argon, host, other_disk
):
    origin, collector = pair
    network = origin.network
    origin.add_project(argon, gens=4)
    backed_up = host.work(origin)
    host.complete(collector, backed_up)
    origin.wait_for_copies()
    assert "replaces_second_copies" not in origin.staff("backup", network.folder / "same-disk")
    sam = network.person("sam")
    assert "replaces_second_copies" not in sam.ask(origin, "backup", network.folder / "by-name")
    for server in pair:
        server.clock.shift(30 * DAY)
    collector.restart()
    collector.wait_for_status(second_copies=1)

    assert sam.ask(origin, "backup", other_disk / "far")["replaces_second_copies"]
    assert "staff sam: finished a backup" in origin.log
    wait_for(lambda: not collector.holds(backed_up), "the copy to go")
    archived, latest = [host.work(origin)], None
    host.complete(origin, archived[0])
    host.complete(origin, latest := host.work(origin))
    origin.wait_for_copies()
    origin.staff("project", "archive", "argon", origin.export(), "--drop-states")

    def files_of(result):
        return [name for name, data in result.files.items() if collector.stored(wire.sha256(data))]

    left = ["series"], ["state", "series"]
    wait_for(lambda: (files_of(archived[0]), files_of(latest)) == left, "them to go")
    network.audit()

    origin.lose_disk()
    origin.replace()
    refused = run("foldpost", "server", "rebuild", origin.folder, "--from=collector", check=False)
    assert "are in a backup" in refused.stderr and "foldpost restore" in refused.stderr
    origin.staff("restore", other_disk / "far")
    origin.start()
    wait_for(lambda: origin.project()["units_used"] == 3, "the rest to come from the collector")
    assert host.complete(origin)["outcome"] == "used"
    network.audit()


def test_second_copies_make_room_but_never_while_they_may_be_the_only_ones(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon)
    result = host.work(origin)
    host.complete(origin, result)
    origin.wait_for_copies()
    origin.stop()
    collector.stop()
    (collector.folder / "uploads/abandoned").mkdir()
    collector.clock.shift(2 * DAY)
    collector.configure(keep_free_mb=10**9)
    collector.start()
    collector.wait_for_log("abandoned upload")
    assert collector.holds(result), "clean-up has been by, and the origin may have lost its disk"

    origin.start()
    collector.wait_for_log("room is short")
    assert not collector.holds(result) and collector.status()["one_copy"]["results"] == 1
    collector.restart(keep_free_mb=1)
    collector.wait_for_status(second_copies=1, one_copy={"results": 0})
    assert collector.holds(result)
    origin.network.audit()


def test_a_second_manifest_on_the_collector_does_not_keep_the_copy_of_the_first_away(
    pair, argon, host
):
    origin, collector = pair
    origin.add_project(argon)
    first = host.work(origin)
    collector.stop()
    host.complete(origin, first)
    origin.stop()
    collector.start()
    host.deliver(collector, first.changed({"log": b"another"}))
    origin.start()
    origin.wait_for_copies()
    origin.network.audit()
