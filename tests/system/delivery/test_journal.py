"""Every server ends up with every record, and so with the same stats."""

import bz2
import re
import shutil

from rig import wire
from rig.host import Host
from rig.processes import frozen, wait_for
from rig.stand_ins import Impostor


def test_a_record_that_reached_one_peer_reaches_all(network, argon, host):
    origin, collector = network.add("origin", "work"), network.add("collector", "collect")
    other = network.add("other", "work")
    network.start(origin, collector)
    origin.add_project(argon, clones=2)
    result = host.work(origin)
    host.take(origin)
    host.deliver(origin, result)
    collector.verdict(result)
    assert len(collector.records("ticket")) == 2
    origin.kill()

    other.start()
    network.wait_for_stats([("ada", 1000, 1, 7)])
    other.verdict(result)
    assert other.records("ticket") == collector.records("ticket")
    network.audit()


def test_a_record_gets_round_a_server_that_goes_down_while_it_is_followed(network, argon, host):
    origin, collector = network.add("origin", "work"), network.add("collector", "collect")
    other = network.add("other", "work")
    network.start(origin, collector, other)
    origin.add_project(argon, clones=3)
    host.complete(origin)
    network.wait_for_stats([("ada", 1000, 1, 7)])
    with frozen(other.process.pid):
        for _ in range(2):
            host.complete(origin, last := host.work(origin))
        collector.verdict(last)
        origin.kill()
    network.wait_for_stats([("ada", 3000, 3, 7)])
    other.verdict(last)
    network.audit()


def test_a_follower_starts_again_when_its_peer_has_been_rolled_back(pair, argon, host):
    origin, collector = pair
    origin.add_project(argon, clones=2)
    first, second = host.work(origin), host.work(origin)
    host.deliver(origin, first)
    collector.verdict(first)
    origin.stop()
    collector.stop()

    shutil.rmtree(collector.folder / "postgres")
    collector.start()
    host.deliver(collector, second)
    # Without its files the collector cannot forward, so only the journal can bring the receipt.
    collector.blob(wire.sha256(second.files["state"])).unlink()
    origin.start()
    origin.network.wait_for_stats([("ada", 2000, 2, 7)])


def test_a_cursor_whose_hash_does_not_match_reads_from_zero(alone, argon, host):
    alone.add_project(argon, clones=2)
    wait_for(lambda: alone.count_records("project-note"), "the project's note")
    tickets = [host.take(alone), host.take(alone)]

    def page(query):
        return wire.call_json(alone.port, alone.key, "POST", "/v1/journal", query)

    end = page({})["next"]
    assert page({"after": end})["records"] == []
    assert page({"after": end | {"hash": "0" * 64}})["records"][3:] == tickets
    filtered = page({"only": {tickets[0]["payloadType"]: [host.key.public]}})
    assert (filtered["records"][3:], filtered["next"], filtered["at_end"]) == ([], end, True)


def test_unknown_types_and_fields_are_kept_as_signed(network):
    origin, newer = network.add("origin", "work"), network.add("newer", "collect")
    record = newer.key.sign("from-the-future", {"ticket": 5, "anything": [1, 2]})
    page = {
        "records": [record],
        "next": {"position": 1, "hash": "1" * 64},
        "at_end": True,
        "extra": 1,
    }
    with Impostor(newer, newer.key, (200, page)):
        origin.start()
        assert wait_for(origin.journal, "the record") == [record]
    network.audit()


def test_a_peer_cannot_pass_on_a_receipt_that_no_server_signed(network, argon, host):
    origin, peer = network.add("origin", "work"), network.add("peer", "collect")
    origin.start()
    origin.add_project(argon)
    terms = {"ticket": wire.fields(host.take(origin))["id"], "manifest": "0" * 64, "server": "peer"}
    forged = host.key.sign("receipt", terms | {"accepted_at": 0, "steps": 200, "points": 10**9})
    page = {"records": [forged], "next": {"position": 1, "hash": "1" * 64}, "at_end": True}
    with Impostor(peer, peer.key, (200, page)):
        wait_for(
            lambda: "not signed by a key" in origin.status()["peers"][0]["problem"], "the complaint"
        )
    assert origin.stats() == []


def test_the_stats_files_have_the_form_that_tools_read(pair, argon):
    origin, collector = pair
    origin.add_project(argon, clones=5, credit=1_000_000_000)
    for name, team in [("李雷", 0), ("O'Brien [FR]", 9), ("ada", 9), ("Ada", 9), ("ada", 9)]:
        host = Host(name, team)
        host.deliver(origin, host.work(origin))
    billion = 10**9
    origin.network.wait_for_stats(
        [
            ("ada", 2 * billion, 2, 9),
            ("Ada", billion, 1, 9),
            ("O'Brien [FR]", billion, 1, 9),
            ("李雷", billion, 1, 0),
        ]
    )
    assert collector.stats("team") == [
        ["9", "Team 9", "4000000000", "4"],
        ["0", "Default", "1000000000", "1"],
    ]

    collector.clock.stop_at(1_785_706_145_000)
    for kind, columns in [
        ("user", b"name\tscore\twu\tteam"),
        ("team", b"team\tteamname\tscore\twu"),
    ]:
        _, text = collector.web(f"/daily_{kind}_summary.txt")
        assert text.split(b"\n")[:2] == [b"Sun Aug 02 21:29:05 GMT 2026", columns]
        assert bz2.decompress(collector.web(f"/daily_{kind}_summary.txt.bz2")[1]) == text
    listed = re.findall(r'href="(/daily_.*?)"', collector.web("/")[1].decode())
    assert [collector.web(target)[0] for target in listed] == [200] * 4
